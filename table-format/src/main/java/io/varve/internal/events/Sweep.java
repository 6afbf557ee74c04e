package io.varve.internal.events;

import io.varve.error.ConflictException;
import io.varve.internal.change.Bucket;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.delta.RunWriter;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableRules;
import io.varve.internal.merge.Merge;
import io.varve.internal.merge.Runs;
import io.varve.internal.read.PullCursor;
import io.varve.internal.read.PullSplit;
import io.varve.internal.read.TableReader;
import io.varve.internal.write.KeyConflicts;
import io.varve.internal.write.Write;
import io.varve.schema.Column;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes out of a table the rows whose keys are in none of some deltas. A soft-delete table marks them instead. Both sides
 * are sorted, so it is one merge for each bucket, in bounded memory. A key that is written meanwhile keeps its row.
 */
final class Sweep {
    private static final String DELETED = TableRules.MODE_METADATA + "deleted";
    private static final String DELETED_AT = TableRules.MODE_METADATA + "deleted_ts_ms";

    /**
     * A file of removals that has to be written again is cut into this many, unless they would be tiny. So each further try
     * has less to write, and the commit fits between two writes even if every write has some of its keys.
     */
    private static final int PIECES = 8;

    private static final int LEAST_PIECE_ROWS = 1000;

    /** The writes up to a version hold keys that some files were to remove. */
    private static final class Overtaken extends RuntimeException {
        final long version;
        final transient Set<DataFile> files;

        Overtaken(long version, Set<DataFile> files) {
            super(null, null, false, false);
            this.version = version;
            this.files = files;
        }
    }

    private final Log log;
    private final Snapshot snapshot;
    private final Map<Bucket, List<DataFile>> sent;
    private final Instant time;
    private final ReadContext context;
    private final ChangeLayout layout;
    private final boolean marks;
    private final ByteSource in = new ByteSource();
    private final ByteSink bytes = new ByteSink();
    private final Change removal = new Change();

    /**
     * @param sent deltas, placed in runs, that hold the keys to keep
     * @param time what a soft-delete table gives as the time of the deletes
     */
    Sweep(Log log, Snapshot snapshot, List<DataFile> sent, Instant time) {
        this.log = log;
        this.snapshot = snapshot;
        this.sent = BucketFiles.deltasByBucket(sent);
        this.time = time.truncatedTo(ChronoUnit.MILLIS);
        context = ReadContext.of(log.storage(), snapshot);
        layout = context.layout();
        marks = snapshot.rules().mode() == TableRules.Mode.SOFT_DELETE;
    }

    /** The rows that would go. It writes nothing. */
    long count() {
        long[] rows = {0};
        snapshot.buckets().keySet().forEach(bucket -> visitRemovals(bucket, change -> rows[0]++));
        return rows[0];
    }

    /**
     * Makes one commit, and returns the rows that went.
     *
     * @param write gives the write for the files and their count of rows, which may be 0; if it gives null, nothing is
     *     committed
     * @throws ConflictException if the table was restored or overwritten meanwhile
     */
    long commit(BiFunction<List<DataFile>, Long, @Nullable Write> write) {
        List<DataFile> files = new ArrayList<>();
        for (Bucket bucket : snapshot.buckets().keySet()) {
            RunWriter writer = writer(bucket);
            visitRemovals(bucket, writer::append);
            files.addAll(writer.finish());
        }
        long checked = snapshot.version();
        KeyConflicts conflicts = new KeyConflicts(log, files, checked);
        while (true) {
            long rows = BucketFiles.rows(files);
            Map<Bucket, List<DataFile>> removals = BucketFiles.deltasByBucket(files);
            Write planned = write.apply(files, rows);
            try {
                if (planned != null) {
                    planned.provided(base -> requireUntouched(base, conflicts, removals))
                            .commit(log);
                }
                return rows;
            } catch (Overtaken overtaken) {
                Map<Bucket, List<DataFile>> later =
                        BucketFiles.deltasByBucket(Write.deltasWritten(log, checked, overtaken.version));
                files = files.stream()
                        .flatMap(file -> overtaken.files.contains(file)
                                ? without(file, later.getOrDefault(file.bucket(), List.of())).stream()
                                : Stream.of(file))
                        .toList();
                conflicts.replaceOurs(files);
                checked = overtaken.version;
            }
        }
    }

    private void requireUntouched(Snapshot base, KeyConflicts conflicts, Map<Bucket, List<DataFile>> removals) {
        if (base.horizon().replacedAt() > snapshot.version()) {
            throw new ConflictException(
                    "%s was restored or overwritten while its rows were compared. Nothing was removed: try again."
                            .formatted(log.storage().location()));
        }
        Set<DataFile> touched = new HashSet<>();
        conflicts.visitUpTo(base, (bucket, change) -> {
            byte[] key = change.key.toArray();
            KeyRange only = KeyRange.closed(key, key);
            removals.getOrDefault(bucket, List.of()).stream()
                    .filter(file -> only.overlaps(file.firstKey(), file.lastKey()))
                    .forEach(touched::add);
        });
        if (!touched.isEmpty()) {
            throw new Overtaken(base.version(), touched);
        }
    }

    private void visitRemovals(Bucket bucket, Consumer<Change> visitor) {
        PullSplit whole = new PullSplit(
                bucket,
                BucketFiles.EMPTY,
                BucketFiles.EMPTY,
                snapshot.files(bucket),
                false,
                0,
                snapshot.version(),
                snapshot.schema().id());
        try (PullCursor rows = new TableReader(log.storage(), snapshot).pull(whole);
                Runs kept = runs(context, sent.getOrDefault(bucket, List.of()))) {
            Merge keys = kept.merge();
            while (rows.next()) {
                if (!reaches(keys, rows.after()) && encodeRemoval(rows.after())) {
                    visitor.accept(removal);
                }
            }
        }
    }

    /** Replaces a file of removals by those of the keys that {@code later} does not hold. */
    private List<DataFile> without(DataFile removals, List<DataFile> later) {
        RunWriter writer = writer(removals.bucket());
        long pieceRows = Math.max(LEAST_PIECE_ROWS, (removals.rows() + PIECES - 1) / PIECES);
        try (Runs own = runs(context, Write.placed(List.of(removals), 1, 0));
                Runs theirs = new Runs(
                        ReadContext.of(log.storage(), log.cached()),
                        BucketFiles.of(later, 0),
                        KeyRange.closed(removals.firstKey(), removals.lastKey()))) {
            Merge keys = theirs.merge();
            long rows = 0;
            for (Merge changes = own.merge(); changes.valid(); changes.next()) {
                if (!reaches(keys, changes.change())) {
                    changes.change().stamp = 0;
                    writer.append(changes.change());
                    if (++rows % pieceRows == 0) {
                        writer.endFile();
                    }
                }
            }
        }
        List<DataFile> left = writer.finish();
        NewFiles.discard(log, List.of(removals));
        return left;
    }

    /** Moves {@code keys} up to the row's key, and returns whether it has that key. */
    private static boolean reaches(Merge keys, Change row) {
        while (keys.valid() && keys.change().key.compare(row.key) < 0) {
            keys.next();
        }
        return keys.isAt(row.key);
    }

    /** The removal has the row's own order-by value, so it wins the tie. Returns false if the row is marked already. */
    private boolean encodeRemoval(Change row) {
        bytes.clear().writeRaw(row.bytes, row.start, row.body - row.start);
        bytes.writeByte(marks ? ChangeLayout.UPSERT : ChangeLayout.DELETE);
        ChangeLayout.writeUnchanged(List.of(), bytes);
        ChangeLayout.skipHeader(in.reset(row.bytes, row.body));
        int orderId = layout.schema().orderBy().map(Column::id).orElse(-1);
        for (Column column : layout.values()) {
            String metadata = marks && column.origin() == Column.Origin.METADATA ? column.feedName() : "";
            if (metadata.equals(DELETED)) {
                if (Objects.equals(Values.readNullable(column.type(), in), true)) {
                    return false;
                }
                Values.writeNullable(column, true, bytes);
                continue;
            }
            int start = in.position();
            in.skipNullable(column.type());
            if (metadata.equals(DELETED_AT)) {
                Values.writeNullable(column, time, bytes);
            } else if (marks || column.id() == orderId) {
                bytes.writeRaw(row.bytes, start, in.position() - start);
            } else {
                bytes.writeByte(Values.NULL);
            }
        }
        removal.pointAt(bytes, row.body - row.start);
        removal.key.clear().writeRaw(row.key);
        return true;
    }

    private RunWriter writer(Bucket bucket) {
        return new RunWriter(NewFiles.in(log, log.cached().version()), DataFile.Kind.DELTA, bucket, layout);
    }

    private static Runs runs(ReadContext context, List<DataFile> deltas) {
        return new Runs(context, BucketFiles.of(deltas, 0), KeyRange.ALL);
    }
}
