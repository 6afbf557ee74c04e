package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a {@link Cut} has taken that no END event counts, such as a snapshot's rows. Each shows the source at its own time,
 * so the cut is no state of the source until the rest of them, and the transactions up to that time, have come too.
 */
final class LooseChanges {
    /** The time of the newest, and of the newest that no more need follow. Negative if there is none. */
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

    /** Says that no more need follow the changes up to this time. */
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
