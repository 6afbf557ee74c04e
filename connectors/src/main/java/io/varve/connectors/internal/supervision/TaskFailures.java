package io.varve.connectors.internal.supervision;

import io.varve.error.ConflictException;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import java.util.function.Supplier;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells Flink which failures a restart can mend. */
public final class TaskFailures {
    private static final Logger LOG = LoggerFactory.getLogger(TaskFailures.class);

    private TaskFailures() {}

    /** As {@link #classifyQuietly}, and logs the cause of a restart, since the command line hides Flink's own log. */
    public static RuntimeException classify(Throwable failure) {
        if (mayPass(failure) && !Thread.currentThread().isInterrupted()) {
            LOG.warn("The job goes back to its last commit. {}", reason(failure));
        }
        return classifyQuietly(failure);
    }

    /** What a task is to throw: an exception that Flink restarts for only if the failure may pass. */
    public static RuntimeException classifyQuietly(Throwable failure) {
        if (!mayPass(failure)) {
            return new SuppressRestartsException(failure);
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(failure);
    }

    /** Does {@code work}, and classifies Varve's errors quietly. */
    public static <T> T guard(Supplier<T> work) {
        try {
            return work.get();
        } catch (VarveException failure) {
            throw classifyQuietly(failure);
        }
    }

    /** Varve's errors would only come again, except for a failing store and a lost race, and so would a missing class. */
    public static boolean mayPass(Throwable failure) {
        return ExceptionUtils.findThrowable(failure, LinkageError.class).isEmpty()
                && (!(failure instanceof VarveException)
                        || failure instanceof StorageException
                        || failure instanceof ConflictException);
    }

    /** Varve's messages speak for themselves, and any other needs its class. */
    public static String reason(Throwable failure) {
        return failure instanceof VarveException ? String.valueOf(failure.getMessage()) : failure.toString();
    }

    /** Ends the job, whatever its restart strategy. */
    public static RuntimeException forGood(VarveException failure) {
        return new SuppressRestartsException(failure);
    }
}
