package io.varve.internal.compaction;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.Fold;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Commit;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.memory.Budget;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.merge.KeyProbe;
import io.varve.internal.merge.Merge;
import io.varve.internal.merge.Runs;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Counts the changes that did not do what their source meant: partial ones that found no row, and those that lost under
 * order-by. A writer cannot know either, since it never reads the table. So a commit that may hold such changes marks
 * an audit as due, and the audit later folds the deltas as they were written over the version before them.
 *
 * <p>The notices and the note of how far the audit got are one commit, so each write is counted once, however many audits run or
 * crash. Compactions play no part. Writes that expire before an audit reads them are not counted.
 */
public final class Audit {
    public static final String MISSING_VALUES = "missing-values";
    public static final String LATE_CHANGES = "late-changes";

    private static final long NOT_DUE = 0;

    /** A key can be of any length, and every state file repeats the notice that quotes it. */
    private static final int QUOTED_KEY_CHARS = 200;

    private final Log log;
    private final ReadContext context;
    private final Tally missing = new Tally();
    private final Tally late = new Tally();

    /** A count of changes, with the key of the one that was written last. */
    private static final class Tally {
        long count;
        long version;
        byte[] key = new byte[0];

        void add(Change change) {
            count++;
            if (change.stamp > version) {
                version = change.stamp;
                key = change.key.toArray();
            }
        }
    }

    private Audit(Log log, Snapshot newest) {
        this.log = log;
        context = ReadContext.of(log.storage(), newest);
    }

    /** Marks an audit as due in {@code edit}, if the files that it adds on top of {@code base} need one. */
    public static Edit.Builder schedule(Snapshot base, List<DataFile> added, Edit.Builder edit) {
        return !isDue(base) && needsAudit(base.schema(), added)
                ? edit.stream(Snapshot.AUDIT_STREAM, base.version() + 1)
                : edit;
    }

    private static boolean needsAudit(Schema schema, List<DataFile> files) {
        return files.stream()
                .anyMatch(file -> file.kind() == DataFile.Kind.DELTA
                        && (file.partialRows() > 0 || schema.orderBy().isPresent()));
    }

    public static boolean isDue(Snapshot snapshot) {
        return dueFrom(snapshot) != NOT_DUE;
    }

    private static long dueFrom(Snapshot snapshot) {
        return snapshot.streams().getOrDefault(Snapshot.AUDIT_STREAM, NOT_DUE);
    }

    /** Audits the writes up to the version that {@code log} has seen last. If none is due, it makes no request. */
    public static void run(Log log) {
        long last = log.cached().version();
        while (isDue(log.cached()) && dueFrom(log.cached()) <= last) {
            Snapshot newest = log.latest();
            if (isDue(newest)) {
                try (Budget.Lease unused = LargeRows.watch()) {
                    new Audit(log, newest).advance(newest);
                }
            }
        }
    }

    /**
     * Audits the writes from the first version that waits. It stops at a restore or an overwrite, since the writes
     * after that must be compared with the rows that it left.
     */
    private void advance(Snapshot newest) {
        Snapshot before = log.at(Math.max(dueFrom(newest) - 1, log.oldestVersion()));
        List<Commit> commits = new ArrayList<>();
        log.read(before.version() + 1, newest.version(), commits::add);
        Map<Bucket, List<DataFile>> written = new TreeMap<>();
        long through = before.version();
        for (Commit commit : commits) {
            Edit edit = commit.edit();
            through = commit.version();
            if (edit.kind() == Edit.Kind.RESTORE || edit.kind() == Edit.Kind.OVERWRITE) {
                break;
            }
            for (DataFile file : edit.added()) {
                if (edit.kind() == Edit.Kind.WRITE && file.kind() == DataFile.Kind.DELTA) {
                    written.computeIfAbsent(file.bucket(), unused -> new ArrayList<>())
                            .add(file);
                }
            }
        }
        written.forEach((bucket, deltas) -> {
            if (needsAudit(newest.schema(), deltas)) {
                count(before.files(bucket), BucketFiles.of(deltas, 0));
            }
        });
        commit(dueFrom(newest), through);
    }

    private void count(BucketFiles before, BucketFiles written) {
        ChangeLayout layout = context.layout();
        List<Column> deciding = Stream.concat(layout.key().stream(), layout.schema().orderColumns().stream())
                .toList();
        Fold fold = new Fold(layout);
        try (Runs runs = new Runs(context, written, KeyRange.ALL);
                KeyProbe past = new KeyProbe(context, before, KeyRange.ALL, deciding)) {
            Merge changes = runs.merge();
            while (changes.valid()) {
                if (Thread.currentThread().isInterrupted()) {
                    throw log.storage().failure("audit the writes", new InterruptedIOException("it was cancelled"));
                }
                fold.reset(changes.change().key);
                if (layout.ordered() || changes.change().isPartial()) {
                    past.foldInto(fold);
                }
                do {
                    Change change = changes.change();
                    boolean hadRow = fold.hasRow();
                    if (!fold.apply(change)) {
                        late.add(change);
                    } else if (!hadRow && change.isPartial()) {
                        missing.add(change);
                    }
                    changes.next();
                } while (changes.isAt(fold.result().key));
            }
        }
    }

    /** Commits nothing if another audit has come first. */
    private void commit(long from, long through) {
        log.commit(base -> {
            if (dueFrom(base) != from) {
                return null;
            }
            Edit.Builder edit = Edit.of(Edit.Kind.COMPACT).stream(
                    Snapshot.AUDIT_STREAM, through == base.version() ? NOT_DUE : through + 1);
            if (missing.count > 0) {
                edit.notice(notice(
                        MISSING_VALUES,
                        missing,
                        "A change left some columns unchanged, but its key had no row, so they were stored as null.",
                        "Have the source send these rows again in full, for example with a snapshot. To prevent it,"
                                + " load a table's rows before its updates, and have updates carry every column"
                                + " (REPLICA IDENTITY FULL in PostgreSQL; all columns logged for GoldenGate)."));
            }
            if (late.count > 0) {
                edit.notice(notice(
                        LATE_CHANGES,
                        late,
                        "A change was ignored, because its row or that row's delete has a higher order-by value.",
                        ""));
            }
            return edit.build();
        });
    }

    private Notice notice(String kind, Tally tally, String message, String advice) {
        List<Column> columns = context.layout().key();
        List<Object> values = new KeyCodec(columns).toValues(tally.key);
        StringJoiner key = new StringJoiner(", ");
        for (int i = 0; i < values.size(); i++) {
            Object value = values.get(i);
            key.add(columns.get(i).name() + "="
                    + (value instanceof byte[] bytes ? Base64.getEncoder().encodeToString(bytes) : value));
        }
        StringBuilder quoted = new StringBuilder();
        key.toString()
                .codePoints()
                .limit(QUOTED_KEY_CHARS)
                .forEach(point -> quoted.appendCodePoint(Character.isISOControl(point) ? '\uFFFD' : point));
        return Notice.of(
                kind,
                tally.count,
                log.clock().instant(),
                "%s One such key is %s, in version %s.".formatted(message, quoted, tally.version),
                advice);
    }
}
