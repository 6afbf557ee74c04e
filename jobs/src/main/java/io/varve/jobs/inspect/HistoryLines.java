package io.varve.jobs.inspect;

import io.varve.error.VersionExpiredException;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Commit;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.jobs.output.RowWriter;
import java.util.ArrayList;
import java.util.List;

/** A table's commits, as {@code varve history} and the server list them. */
public final class HistoryLines {
    public static final List<String> FIELDS =
            List.of("version", "time", "kind", "messages", "files_added", "files_removed", "rows_added", "bytes_added");

    private static final int PAGE_COMMITS = 100;

    private HistoryLines() {}

    /** Writes the commits from {@code first} to {@code last}, leaving out those that have expired. */
    public static void write(Log log, long first, long last, RowWriter rows) {
        long next = Math.max(log.oldestVersion(), first);
        while (next <= last) {
            List<Commit> page = new ArrayList<>();
            try {
                log.read(next, Math.min(last, next + PAGE_COMMITS - 1), page::add);
            } catch (VersionExpiredException overtaken) {
                next = overtaken.oldestVersion();
                continue;
            }
            page.forEach(commit -> write(commit, rows));
            next += PAGE_COMMITS;
        }
    }

    private static void write(Commit commit, RowWriter rows) {
        Edit edit = commit.edit();
        rows.writeValues(
                commit.version(),
                commit.time(),
                edit.kind().label(),
                edit.messages(),
                edit.added().size(),
                edit.removed().size(),
                BucketFiles.rows(edit.added()),
                BucketFiles.bytes(edit.added()));
    }
}
