package io.varve.internal.read;

import io.varve.error.InvalidInputException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** Plans a pull. */
public final class Pulls {
    private Pulls() {}

    /**
     * The splits for the versions after {@code from}, up to and including {@code to}; read them in the schema of
     * {@code to}, or a later one. Version 0 is the empty table, and never expires.
     *
     * @throws VersionExpiredException if {@code from} is no longer kept
     */
    public static List<PullSplit> plan(Log log, long from, long to, boolean withBefore) {
        if (from > to) {
            log.at(from);
            throw new InvalidInputException("A pull cannot go backwards, from version %s to %s.".formatted(from, to));
        }
        if (from == 0 && to == 0) {
            return List.of();
        }
        if (from == 0) {
            Snapshot whole = log.at(to);
            return compare(Map.of(), whole.schema().id(), whole.visible(), withBefore, from);
        }
        return plan(log, log.at(from), log.at(to), withBefore);
    }

    /** The same, between two snapshots that the caller has. */
    public static List<PullSplit> plan(Log log, Snapshot earlier, Snapshot later, boolean withBefore) {
        long from = earlier.version();
        long to = later.version();
        if (later.migrationFrom(earlier.schema().id()).reorders()) {
            throw new InvalidInputException(
                    ("%s was written anew after version %s, when its key or its order-by column changed type."
                                    + " No changes lead across that. Read the table whole, by pulling from version 0, and go on from there.")
                            .formatted(log.storage().location(), from));
        }
        if (later.changedWithoutDeltasSince(earlier)) {
            return compare(earlier.visible().buckets(), earlier.schema().id(), later.visible(), withBefore, from);
        }
        Snapshot visible = earlier.visible();
        List<PullSplit> splits = new ArrayList<>();
        BucketFiles.deltasByBucket(deltasBetween(log, from, later)).forEach((bucket, files) -> {
            boolean consults = withBefore
                    || later.schema().orderBy().isPresent()
                    || files.stream().anyMatch(file -> file.partialRows() > 0);
            splits.add(new PullSplit(
                    bucket,
                    consults ? visible.files(bucket) : BucketFiles.EMPTY,
                    BucketFiles.of(files, 0),
                    null,
                    withBefore,
                    from,
                    to,
                    earlier.schema().id()));
        });
        return splits;
    }

    /** The deltas whose changes became visible after version {@code from}, as they were written. */
    private static List<DataFile> deltasBetween(Log log, long from, Snapshot later) {
        boolean copyOnWrite = later.options().copyOnWrite();
        List<DataFile> live = later.buckets().values().stream()
                .flatMap(files -> files.deltas().stream())
                .filter(file -> file.run().lastVersion() > from)
                .toList();
        // Until a compaction has folded or merged some of them, the snapshot has them all, and no commit need be read.
        if (!copyOnWrite
                && later.buckets().values().stream().allMatch(files -> files.foldedThrough() <= from)
                && live.stream()
                        .allMatch(
                                file -> file.run().firstVersion() == file.run().lastVersion())) {
            return live;
        }
        List<DataFile> deltas = new ArrayList<>();
        // Readers of a copy-on-write table see a delta's changes when a compaction folds it.
        Edit.Kind source = copyOnWrite ? Edit.Kind.COMPACT : Edit.Kind.WRITE;
        log.recall(from + 1, later.version(), commit -> {
            Edit edit = commit.edit();
            if (edit.kind() == source) {
                (copyOnWrite ? edit.removed() : edit.added())
                        .stream()
                                .filter(file -> file.kind() == DataFile.Kind.DELTA)
                                .forEach(deltas::add);
            }
        });
        return deltas;
    }

    private static List<PullSplit> compare(
            Map<Bucket, BucketFiles> earlier, int schemaId, Snapshot later, boolean withBefore, long from) {
        boolean migrated = later.migrationFrom(schemaId).changesRows();
        List<PullSplit> splits = new ArrayList<>();
        SortedSet<Bucket> buckets = new TreeSet<>(later.buckets().keySet());
        buckets.addAll(earlier.keySet());
        buckets.forEach(bucket -> {
            BucketFiles before = earlier.getOrDefault(bucket, BucketFiles.EMPTY);
            BucketFiles after = later.files(bucket);
            if (migrated || !before.equals(after)) {
                splits.add(new PullSplit(
                        bucket, before, BucketFiles.EMPTY, after, withBefore, from, later.version(), schemaId));
            }
        });
        return splits;
    }
}
