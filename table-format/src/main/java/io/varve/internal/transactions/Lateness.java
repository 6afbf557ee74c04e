package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds snapshot rows and truncates that come too late: a {@link Cut} has already been called whole at a state that
 * should have included them. No END event counts such changes, so only their source times can show it.
 *
 * <p>The rows of a new snapshot are dated after those of the last one, and an incremental snapshot only repeats rows,
 * so neither is ever late.
 */
final class Lateness {
    /** The time of the newest snapshot row, and of the newest that ended its snapshot. Negative if there is none. */
    private long rowMillis = -1;

    private long lastRowMillis = -1;

    /** The snapshots up to this time have been taken to be complete. */
    private long wholeSnapshotMillis = -1;

    /** The time of the newest transaction in a whole cut. */
    private long wholeTransactionMillis = -1;

    /** By table, the time of its newest truncate. One that is no newer is a repeat, or has been superseded. */
    private final Map<String, Long> truncates = new HashMap<>();

    /** Takes a change without a transaction, and returns whether it is late. */
    boolean take(Stamp stamp) {
        long millis = stamp.millis();
        if (stamp.kind() == Stamp.Kind.INCREMENTAL || millis == 0) {
            return false;
        }
        if (stamp.kind() == Stamp.Kind.TRUNCATE) {
            boolean isNew = millis > truncates.getOrDefault(stamp.table(), -1L);
            truncates.merge(stamp.table(), millis, Math::max);
            return isNew && millis < wholeTransactionMillis;
        }
        rowMillis = Math.max(rowMillis, millis);
        if (stamp.kind() == Stamp.Kind.LAST_LOOSE) {
            lastRowMillis = Math.max(lastRowMillis, millis);
        }
        return millis <= wholeSnapshotMillis;
    }

    /** Says that the cut is whole, with the transactions up to this time. */
    void noteWhole(long transactionMillis) {
        wholeTransactionMillis = transactionMillis;
        if (rowMillis > wholeSnapshotMillis) {
            // Each table of a snapshot may have its own time. If the snapshot's last row has not come, the rows of
            // another table may still follow, and any that are dated up to the newest transaction are late.
            wholeSnapshotMillis = lastRowMillis < rowMillis ? Math.max(rowMillis, transactionMillis) : rowMillis;
        }
    }

    Json toJson() {
        return new Json()
                .put("rowMillis", rowMillis)
                .put("lastRowMillis", lastRowMillis)
                .put("wholeSnapshotMillis", wholeSnapshotMillis)
                .put("wholeTransactionMillis", wholeTransactionMillis)
                .put("truncates", truncates);
    }

    static Lateness fromJson(Json json) {
        Lateness lateness = new Lateness();
        lateness.rowMillis = json.number("rowMillis");
        lateness.lastRowMillis = json.number("lastRowMillis");
        lateness.wholeSnapshotMillis = json.number("wholeSnapshotMillis");
        lateness.wholeTransactionMillis = json.number("wholeTransactionMillis");
        lateness.truncates.putAll(json.map("truncates", Json::number));
        return lateness;
    }
}
