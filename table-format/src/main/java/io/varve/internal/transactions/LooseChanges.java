package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Keeps track of the <em>loose</em> changes below a {@link Cut}: those that no END event counts, such as a snapshot's
 * rows. Each shows the source as it was at the change's own time. So the cut is not a state that the source had until
 * the rest of the snapshot has come, and all the transactions up to that time too.
 */
final class LooseChanges {
    /**
     * The source time of the newest loose change, and of the newest that completes something, as a snapshot's last row
     * or a truncate does. Negative if there is none.
     */
    private long newestMillis = -1;

    private long finishedMillis = -1;

    /** By table, the times of the first and of the last row of its snapshot. They may come in either order. */
    private final Map<String, Long> firstRows = new HashMap<>();

    private final Map<String, Long> lastRows = new HashMap<>();

    /** The tables that are known to have more than one row in their snapshots. */
    private final Set<String> severalRows = new TreeSet<>();

    void add(Stamp stamp) {
        awaitTime(stamp.millis());
        if (stamp.kind() == Stamp.Kind.FIRST_OF_TABLE || stamp.kind() == Stamp.Kind.LOOSE) {
            severalRows.add(stamp.table());
        }
        if (stamp.kind() == Stamp.Kind.FIRST_OF_TABLE || stamp.kind() == Stamp.Kind.FIRST_OF_SNAPSHOT) {
            firstRows.merge(stamp.table(), stamp.millis(), Math::max);
        } else if (stamp.kind() != Stamp.Kind.LOOSE) {
            lastRows.merge(stamp.table(), stamp.millis(), Math::max);
        }
        if (stamp.kind() == Stamp.Kind.LAST_LOOSE
                || stamp.kind() == Stamp.Kind.INCREMENTAL
                || stamp.kind() == Stamp.Kind.TRUNCATE) {
            finish(stamp.millis());
        }
    }

    /** Records that the loose changes up to this time are complete. */
    void finish(long millis) {
        finishedMillis = Math.max(finishedMillis, millis);
    }

    void awaitTime(long millis) {
        newestMillis = Math.max(newestMillis, millis);
    }

    /** A later change shows that a table's snapshot is over, even if compaction has dropped its last row. */
    void noteChanges(Set<String> tables, long millis) {
        if (!firstRows.isEmpty()) {
            firstRows.entrySet().removeIf(first -> first.getValue() <= millis && tables.contains(first.getKey()));
        }
    }

    /**
     * Whether the loose changes no longer keep the cut from being whole. Each table's snapshot must have its last row.
     * And either a transaction at least as new as the loose changes has closed, or they are complete and no END event
     * is left to read.
     */
    boolean arePassedBy(EndEventQueue ends) {
        return firstRows.entrySet().stream()
                        .filter(first -> severalRows.contains(first.getKey()))
                        .allMatch(first -> lastRows.getOrDefault(first.getKey(), -1L) >= first.getValue())
                && (newestMillis < 0
                        || ends.hasClosedSince(newestMillis)
                        || (finishedMillis >= newestMillis
                                && ends.size() == 0
                                && ends.endOffsets.isReachedAt(ends.next)));
    }

    Json toJson() {
        return new Json()
                .put("newestMillis", newestMillis)
                .put("finishedMillis", finishedMillis)
                .put("firstRows", firstRows)
                .put("lastRows", lastRows)
                .put("severalRows", severalRows);
    }

    static LooseChanges fromJson(Json json) {
        LooseChanges loose = new LooseChanges();
        loose.newestMillis = json.number("newestMillis");
        loose.finishedMillis = json.number("finishedMillis");
        loose.firstRows.putAll(json.map("firstRows", Json::number));
        loose.lastRows.putAll(json.map("lastRows", Json::number));
        loose.severalRows.addAll(json.list("severalRows", String.class));
        return loose;
    }
}
