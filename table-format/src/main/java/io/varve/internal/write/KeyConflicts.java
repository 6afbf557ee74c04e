package io.varve.internal.write;

import io.varve.error.ConflictException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.change.Change;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.memory.Heap;
import io.varve.internal.merge.Merge;
import io.varve.internal.merge.Runs;
import io.varve.internal.storage.PageCache;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Finds the writes since a version that touched the keys which some uncommitted deltas hold. It runs in each try of a
 * commit, so it reads only the writes that are new, and of our deltas only the blocks that may hold their keys.
 */
public final class KeyConflicts {
    /** The filters of our blocks take two bytes for each key. */
    private static final long FILTER_BYTES = 64 << 20;

    private final Log log;
    private Map<Bucket, List<DataFile>> ours;
    private final long readVersion;
    private final PageCache filters = new PageCache(Math.min(FILTER_BYTES, Heap.BYTES / 32));
    private long checkedThrough;

    public KeyConflicts(Log log, List<DataFile> files, long readVersion) {
        this.log = log;
        this.readVersion = readVersion;
        ours = BucketFiles.deltasByBucket(Write.placed(files, 1, 0));
        checkedThrough = readVersion;
    }

    /** Goes on with other deltas, which hold none of the keys that were visited so far. */
    public void replaceOurs(List<DataFile> files) {
        ours = BucketFiles.deltasByBucket(Write.placed(files, 1, 0));
    }

    /** @param readBasesOnly whether the writer's reading left out the deltas that were not yet compacted */
    void requireNone(Snapshot base, boolean readBasesOnly) {
        if (base.horizon().replacedAt() > readVersion) {
            throw conflict("the table was restored or overwritten");
        }
        BiConsumer<Bucket, Change> refuse = (bucket, change) -> {
            throw conflict("another write changed the row with key "
                    + new KeyCodec(base.schema().key()).toValues(change.key.toArray()));
        };
        try {
            if (readBasesOnly && checkedThrough == readVersion) {
                visitShared(base, log.at(readVersion).files(), refuse);
            }
            visitUpTo(base, refuse);
        } catch (VersionExpiredException expired) {
            throw conflict("the history that would show its conflicts has expired");
        }
    }

    /** Visits each change to one of our keys that was written since the last call. Its stamp is its version. */
    public void visitUpTo(Snapshot base, BiConsumer<Bucket, Change> visitor) {
        visitShared(base, Write.deltasWritten(log, checkedThrough, base.version()), visitor);
        checkedThrough = base.version();
    }

    private void visitShared(Snapshot base, List<DataFile> written, BiConsumer<Bucket, Change> visitor) {
        ReadContext context = ReadContext.of(log.storage(), base);
        BucketFiles.deltasByBucket(written).forEach((bucket, theirs) -> {
            List<DataFile> own = ours.getOrDefault(bucket, List.of());
            List<DataFile> near = theirs.stream()
                    .filter(file -> own.stream().anyMatch(file::overlaps))
                    .toList();
            if (!near.isEmpty()) {
                visitShared(context, own, near, change -> visitor.accept(bucket, change));
            }
        });
    }

    private void visitShared(ReadContext context, List<DataFile> own, List<DataFile> theirs, Consumer<Change> visitor) {
        try (Runs left = new Runs(context.caching(filters), BucketFiles.of(own, 0), KeyRange.ALL);
                Runs right = new Runs(context, BucketFiles.of(theirs, 0), KeyRange.ALL)) {
            for (Merge others = right.merge(); others.valid(); others.next()) {
                byte[] key = others.change().key.toArray();
                if (left.holds(key)) {
                    visitor.accept(others.change());
                }
            }
        }
    }

    private ConflictException conflict(String what) {
        return new ConflictException(
                "This write read version %s of %s, and since then %s. Nothing was changed: run it again."
                        .formatted(readVersion, log.storage().location(), what));
    }
}
