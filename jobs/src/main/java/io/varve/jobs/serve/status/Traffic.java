package io.varve.jobs.serve.status;

import io.varve.error.VarveException;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Commit;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.status.Status;
import io.varve.jobs.serve.tables.ServedTables;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts what the tables' commits have written since the server started, whichever job made them. Not thread-safe. */
final class Traffic {
    /**
     * The first reading of a table goes back at most this many commits. A Prometheus counter may start from any value.
     */
    private static final int MOST_FIRST_COMMITS = 100;

    private final ServedTables tables;
    private final long startMillis = Instant.now().toEpochMilli();
    private Map<String, Totals> totals = Map.of();

    /** @param version the last version that is counted */
    record Totals(String tableId, long version, long messages, long writtenBytes, long compactedBytes) {
        Totals plus(Edit edit) {
            long bytes = BucketFiles.bytes(edit.added());
            // A restore adds files that were written before.
            boolean write = edit.kind() == Edit.Kind.WRITE || edit.kind() == Edit.Kind.OVERWRITE;
            boolean rewrite = edit.kind() == Edit.Kind.COMPACT || edit.kind() == Edit.Kind.ALTER;
            return new Totals(
                    tableId,
                    version,
                    messages + edit.messages(),
                    writtenBytes + (write ? bytes : 0),
                    compactedBytes + (rewrite ? bytes : 0));
        }
    }

    Traffic(ServedTables tables) {
        this.tables = tables;
    }

    /** By the tables' names. */
    Map<String, Totals> count(List<Status> statuses) {
        Map<String, Totals> next = new HashMap<>();
        for (Status status : statuses) {
            Snapshot snapshot = status.snapshot();
            Totals before = totals.get(status.table());
            if (snapshot != null) {
                if (before == null || !before.tableId.equals(snapshot.tableId())) {
                    before = new Totals(
                            snapshot.tableId(), Math.max(0, snapshot.version() - MOST_FIRST_COMMITS), 0, 0, 0);
                }
                next.put(status.table(), onwards(status.table(), before, snapshot));
            } else if (before != null) {
                next.put(status.table(), before);
            }
        }
        totals = next;
        return next;
    }

    private Totals onwards(String table, Totals before, Snapshot snapshot) {
        Totals sum = new Totals(
                before.tableId, snapshot.version(), before.messages, before.writtenBytes, before.compactedBytes);
        if (snapshot.version() == before.version || snapshot.time().toEpochMilli() < startMillis) {
            return sum;
        }
        try {
            Log log = tables.reread(table);
            long first = Math.max(before.version, log.oldestVersion());
            for (long version = snapshot.version(); version > first; version--) {
                Commit commit = log.read(version);
                if (commit.time().toEpochMilli() < startMillis) {
                    break;
                }
                sum = sum.plus(commit.edit());
            }
            return sum;
        } catch (VarveException unreadable) {
            // The next reading tries again, and the table's state shows a fault that lasts.
            return before;
        }
    }
}
