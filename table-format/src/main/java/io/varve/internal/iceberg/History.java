package io.varve.internal.iceberg;

import static java.util.Objects.requireNonNull;

import io.varve.internal.encoding.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshots that a metadata file lists.
 *
 * @param main those of the main branch, oldest first; the last is the current one
 * @param tags by their names in Iceberg
 */
record History(List<ViewSnapshot> main, Map<String, ViewSnapshot> tags) {
    static final History EMPTY = new History(List.of(), Map.of());

    /** This many of the newest snapshots are all listed. */
    private static final int RECENT = 20;

    /** Older ones are thinned to this many each time that their age doubles, which leaves about a hundred for a day. */
    private static final int PER_DOUBLING = 8;

    @Nullable
    ViewSnapshot current() {
        return main.isEmpty() ? null : main.get(main.size() - 1);
    }

    /** Every snapshot once, by id. */
    List<ViewSnapshot> all() {
        return Stream.concat(main.stream(), tags.values().stream())
                .distinct()
                .sorted(Comparator.comparingLong(ViewSnapshot::id))
                .toList();
    }

    /**
     * Adds a current snapshot, drops those of versions below {@code floor}, and thins out the older ones.
     *
     * <p>Time is cut into spans whose length doubles with age, so that each is made of two younger ones. The last
     * snapshot of each span stays, and so does the oldest of all. A reader that travels to a time therefore gets a
     * version that was current within one span of it.
     */
    History then(ViewSnapshot current, long floor) {
        List<ViewSnapshot> kept = new ArrayList<>();
        for (int i = 0; i < main.size(); i++) {
            ViewSnapshot snapshot = main.get(i);
            long nextMillis = (i + 1 < main.size() ? main.get(i + 1) : current).millis();
            long span = Long.highestOneBit(Math.max(1, (current.millis() - nextMillis) / PER_DOUBLING));
            boolean endsSpan = snapshot.millis() / span < nextMillis / span;
            if (snapshot.version() >= floor && (kept.isEmpty() || endsSpan || main.size() - i < RECENT)) {
                kept.add(snapshot);
            }
        }
        kept.add(current);
        return new History(kept, tags);
    }

    static History fromJson(Json table) {
        Map<Long, ViewSnapshot> byId = new HashMap<>();
        table.list("snapshots", Json.class).stream()
                .map(ViewSnapshot::fromJson)
                .filter(Objects::nonNull)
                .forEach(snapshot -> byId.put(snapshot.id(), snapshot));
        List<ViewSnapshot> main = table.objects("snapshot-log", entry -> entry.number("snapshot-id")).stream()
                .filter(byId::containsKey)
                .map(id -> requireNonNull(byId.get(id)))
                .toList();
        Map<String, ViewSnapshot> tags = new TreeMap<>();
        table.map("refs", Json::object).forEach((name, ref) -> {
            ViewSnapshot tagged = byId.get(ref.number("snapshot-id"));
            if (tagged != null && ref.text("type").equals("tag")) {
                tags.put(name, tagged);
            }
        });
        return new History(main, tags);
    }

    /** A snapshot's parent is the one listed before it, so that readers find an unbroken line of ancestors. */
    Json addTo(Json table, String location) {
        long currentId = requireNonNull(current()).id();
        Map<Long, Long> parents = new HashMap<>();
        for (int i = 1; i < main.size(); i++) {
            parents.put(main.get(i).id(), main.get(i - 1).id());
        }
        Json refs = new Json().put("main", ref(currentId, "branch"));
        tags.forEach((name, tagged) -> refs.put(name, ref(tagged.id(), "tag")));
        return table.put("current-snapshot-id", currentId)
                .put("refs", refs)
                .put(
                        "snapshots",
                        all().stream()
                                .map(each -> each.toJson(location, parents.get(each.id())))
                                .toList())
                .put(
                        "snapshot-log",
                        main.stream()
                                .map(each ->
                                        new Json().put("snapshot-id", each.id()).put("timestamp-ms", each.millis()))
                                .toList());
    }

    private static Json ref(long snapshotId, String type) {
        return new Json().put("snapshot-id", snapshotId).put("type", type);
    }
}
