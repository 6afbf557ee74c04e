package io.varve.connectors.internal.housekeeping;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.StorageException;
import io.varve.internal.compaction.Compaction;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.compaction.CompactionResult;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.log.Log;
import java.util.List;

/** Runs compactions so that a failure is noted with the table, for {@code describe}, until its bucket is compacted. */
final class Compactions {
    private Compactions() {}

    static CompactionResult run(Log log, Compaction compaction) {
        try {
            return Compactor.run(log, compaction);
        } catch (RuntimeException failure) {
            if (!Thread.currentThread().isInterrupted()) {
                try {
                    new CompactionFailure(log.clock().instant(), prefix(compaction) + TaskFailures.reason(failure))
                            .record(log.storage());
                } catch (StorageException alsoFailed) {
                    failure.addSuppressed(alsoFailed);
                }
            }
            throw failure;
        }
    }

    /** Returns how many of the results still applied. */
    static int commit(Log log, List<CompactionResult> results) {
        List<CompactionResult> committed = Compactor.commit(log, results);
        String noted = CompactionFailure.read(log.storage())
                .map(CompactionFailure::message)
                .orElse("");
        if (committed.stream().anyMatch(result -> noted.startsWith(prefix(result.compaction())))) {
            CompactionFailure.clear(log.storage());
        }
        return committed.size();
    }

    /** A major compaction also does the work of a minor one that failed, but not the other way round. */
    private static String prefix(Compaction compaction) {
        return compaction.bucket().folder() + (compaction.kind() == Compaction.Kind.MINOR ? ": (minor) " : ": ");
    }
}
