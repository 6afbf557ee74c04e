package io.varve.internal.compaction;

import io.varve.error.DamagedFileException;
import io.varve.error.UnknownOutcomeException;
import io.varve.error.VarveException;
import io.varve.internal.change.Bucket;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.memory.Budget;
import io.varve.internal.storage.SideBySide;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs and commits compactions. Any number of compactors may work on one table: those that lose a race change nothing. */
public final class Compactor {
    private Compactor() {}

    /** Writes the new files. A failure deletes them again, or retries would fill the disk. */
    public static CompactionResult run(Log log, Compaction compaction) {
        // A small compaction does not reread the log. Running it in vain costs less than that request, and there may be
        // thousands of them.
        Snapshot current =
                compaction.isSmall() && log.cached().version() >= compaction.version() ? log.cached() : log.latest();
        log.requireWritable();
        if (!compaction.appliesTo(current)) {
            return CompactionResult.unfinished(compaction);
        }
        ReadContext context = ReadContext.of(log.storage(), current);
        NewFiles target = NewFiles.in(log, current.version());
        try (Budget.Lease unused = compaction.leaseMemory()) {
            return compaction.kind() == Compaction.Kind.MINOR
                    ? MinorCompaction.run(compaction, context, target)
                    : MajorCompaction.run(
                            compaction,
                            context,
                            target,
                            current.options(),
                            log.clock().instant());
        } catch (IOException failure) {
            target.abandon(failure);
            throw log.storage().failure("compact " + compaction.bucket().folder(), failure);
        } catch (DamagedFileException missing) {
            target.abandon(missing);
            // Its inputs expire once another compaction has replaced them.
            if (Set.copyOf(log.latest().files(compaction.bucket()).all())
                    .containsAll(compaction.files().all())) {
                throw missing;
            }
            return CompactionResult.unfinished(compaction);
        } catch (RuntimeException failure) {
            target.abandon(failure);
            throw failure;
        }
    }

    /** Folds deltas that no commit names, as if the table held nothing else, and returns the bases and tombstones. */
    public static List<DataFile> foldApart(Log log, Map<Bucket, List<DataFile>> deltas) {
        return foldApart(log, log.latest(), deltas);
    }

    /** The same, in the schema of {@code current}, which need not be committed yet. */
    public static List<DataFile> foldApart(Log log, Snapshot current, Map<Bucket, List<DataFile>> deltas) {
        ReadContext context = ReadContext.of(log.storage(), current);
        NewFiles target = NewFiles.in(log, current.version());
        List<DataFile> written = new ArrayList<>();
        try {
            for (Map.Entry<Bucket, List<DataFile>> bucket : deltas.entrySet()) {
                Compaction compaction = new Compaction(
                        Compaction.Kind.MAJOR,
                        bucket.getKey(),
                        current.version(),
                        BucketFiles.of(bucket.getValue(), 0));
                written.addAll(MajorCompaction.run(
                                compaction,
                                context,
                                target,
                                current.options(),
                                log.clock().instant())
                        .written());
            }
        } catch (IOException failure) {
            target.abandon(failure);
            throw log.storage().failure("compact the new rows", failure);
        } catch (RuntimeException failure) {
            target.abandon(failure);
            throw failure;
        }
        return written;
    }

    /**
     * Commits, in one commit, the results that still apply, and deletes the files of the others, or of all if the commit
     * is known to have failed. So offer a result only once. A copy-on-write table takes all or none. The
     * {@link Parts} of a compaction are committed as one result, if all of them are offered.
     *
     * @return the results that were committed
     */
    public static List<CompactionResult> commit(Log log, List<CompactionResult> offered) {
        List<CompactionResult> results = Parts.join(offered);
        Acceptance[] last = {Acceptance.NONE};
        try {
            log.commit(base -> {
                last[0] = Acceptance.of(base, results);
                return last[0].edit();
            });
        } catch (VarveException failure) {
            abandon(log, written(results), failure);
            throw failure;
        }
        List<CompactionResult> accepted = last[0].accepted();
        Set<DataFile> committed = Set.copyOf(written(accepted));
        NewFiles.discard(
                log,
                written(results).stream()
                        .filter(file -> !committed.contains(file))
                        .toList());
        return accepted;
    }

    /** Runs and commits, and returns when it has. */
    public static List<CompactionResult> runAndCommit(Log log, List<Compaction> compactions) {
        return commit(log, runAll(log, compactions));
    }

    /** If one fails, the files of the others are deleted too. */
    private static List<CompactionResult> runAll(Log log, List<Compaction> compactions) {
        List<CompactionResult> results = Collections.synchronizedList(new ArrayList<>());
        try {
            for (List<Compaction> group : Compaction.inGroups(compactions)) {
                SideBySide.forEach(group, log.storage().parallelism(), compaction -> results.add(run(log, compaction)));
            }
        } catch (RuntimeException failure) {
            abandon(log, written(List.copyOf(results)), failure);
            throw failure;
        }
        return results;
    }

    /**
     * Compacts until the bases hold every write up to {@code version} and no value that has yet to be
     * converted, and returns that snapshot.
     */
    public static Snapshot foldThrough(Log log, long version) {
        Snapshot snapshot = log.latest();
        while (!isFoldedThrough(snapshot, version)) {
            runAndCommit(log, Planner.major(snapshot));
            snapshot = log.cached();
        }
        return snapshot;
    }

    private static boolean isFoldedThrough(Snapshot snapshot, long version) {
        return snapshot.buckets().values().stream()
                .noneMatch(files -> files.bases().stream().anyMatch(snapshot::needsRewrite)
                        || (files.foldedThrough() < version
                                && !files.deltas().isEmpty()
                                && files.deltas().get(0).run().firstVersion() <= version));
    }

    private static List<DataFile> written(List<CompactionResult> results) {
        return results.stream().flatMap(result -> result.written().stream()).toList();
    }

    /** Deletes what compactions wrote for work that then failed, unless a commit that names it may have landed. */
    public static void abandon(Log log, List<DataFile> written, RuntimeException failure) {
        try {
            if (!(failure instanceof UnknownOutcomeException)) {
                NewFiles.discard(log, written);
            }
        } catch (VarveException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
    }
}
