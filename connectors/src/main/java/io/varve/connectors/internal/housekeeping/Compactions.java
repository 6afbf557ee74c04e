package io.varve.connectors.internal.housekeeping;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.StorageException;
import io.varve.internal.compaction.Compaction;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.compaction.CompactionResult;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.log.Log;
import java.util.List;

/** Runs compactions so that a failure is noted with the table, for {@code describe}, until the work is done. */
final class Compactions {
    private Compactions() {}

    static CompactionResult run(Log log, Compaction compaction) {
        try {
            return Compactor.run(log, compaction);
        } catch (RuntimeException failure) {
            if (!Thread.currentThread().isInterrupted()) {
                try {
                    new CompactionFailure(log.clock().instant(), subject(compaction) + TaskFailures.reason(failure))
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
        if (!committed.isEmpty()
                && CompactionFailure.read(log.storage())
                        .filter(failure ->
                                failure.isOvercome(log.cached(), log.clock().instant()))
                        .isPresent()) {
            CompactionFailure.clear(log.storage());
        }
        return committed.size();
    }

    private static String subject(Compaction compaction) {
        return compaction.bucket().folder() + (compaction.kind() == Compaction.Kind.MINOR ? ": (minor) " : ": ");
    }
}
