package io.varve.internal.compaction;

import io.varve.error.ConflictException;
import io.varve.internal.change.Bucket;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes every base, delta and tombstone file of a version again, so that no live file holds a row or a column which
 * that version lacks. Run and commit the compactions of {@link #plan}, and then call {@link #finish}.
 */
public final class Rewrite {
    /** If another compactor wins this many races, it is faster than the rewrite and will go on winning. */
    private static final int ATTEMPTS = 10;

    private Rewrite() {}

    /** Buckets that have been emptied count too, since the newest commit may still name their last files. */
    public static List<Compaction> plan(Snapshot snapshot) {
        return plan(snapshot, snapshot.version());
    }

    private static List<Compaction> plan(Snapshot snapshot, long version) {
        return snapshot.buckets().keySet().stream()
                .map(bucket -> new Compaction(
                        Compaction.Kind.MAJOR, bucket, snapshot.version(), snapshot.files(bucket), version))
                .toList();
    }

    /**
     * Does, on the calling thread, what is left of the rewrite that was planned at {@code version}. It ends with an empty
     * commit, because expiry keeps the newest commit, and one that removes files quotes their keys and bounds.
     *
     * @throws ConflictException if other compactions keep coming first
     */
    public static void finish(Log log, long version) {
        Set<Bucket> merged = new HashSet<>();
        for (int attempt = 0; ; attempt++) {
            Snapshot snapshot = log.latest();
            List<Compaction> left = unfinished(snapshot, version);
            if (left.isEmpty()) {
                // Another's minor compaction, landed or still running, can carry folded changes into a newer run.
                // Merging the runs once more drops those changes, and voids a compaction that is still running.
                left = Planner.minor(snapshot, 1).stream()
                        .filter(minor -> !merged.contains(minor.bucket()))
                        .toList();
            }
            if (left.isEmpty()) {
                log.commit(base -> Edit.of(Edit.Kind.COMPACT).build());
                return;
            }
            if (attempt == ATTEMPTS) {
                throw new ConflictException(("Other compactions of %s kept coming first, so old files may still be live"
                                + " in %s. The table is whole. Stop its compactor, or run its job with"
                                + " --no-compaction, and rewrite it again.")
                        .formatted(
                                log.storage().location(), left.get(0).bucket().folder()));
            }
            for (CompactionResult result : Compactor.runAndCommit(log, left)) {
                if (result.compaction().kind() == Compaction.Kind.MINOR) {
                    merged.add(result.compaction().bucket());
                }
            }
        }
    }

    /** A copy-on-write table's buckets move together, so there every bucket with deltas joins those that are old. */
    private static List<Compaction> unfinished(Snapshot snapshot, long version) {
        boolean together = snapshot.options().copyOnWrite()
                && snapshot.buckets().values().stream().anyMatch(files -> isOld(files, version));
        return plan(snapshot, version).stream()
                .filter(major -> isOld(major.files(), version)
                        || (together && !major.files().deltas().isEmpty()))
                .toList();
    }

    private static boolean isOld(BucketFiles files, long version) {
        return files.all().stream()
                .anyMatch(file -> file.kind() == DataFile.Kind.DELTA
                        ? files.foldedThrough() < version && file.run().firstVersion() <= version
                        : begunBefore(file, version));
    }

    /** A file that was begun later is in the version's schema or a newer one, and folding removes its deleted rows. */
    static boolean begunBefore(DataFile file, long version) {
        return DataFile.versionSeen(file.path()).orElse(0) < version;
    }
}
