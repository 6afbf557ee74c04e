package io.varve.connectors.internal.housekeeping;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.internal.storage.DaemonThreads;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link Service} running for as long as its subtask does. If it cannot start with the job, the settings are wrong
 * and the job fails. After a failover it is tried again and again instead, since ingestion matters more, and the machine
 * that the subtask has moved to may free the port at any time.
 */
final class ServiceThread {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceThread.class);
    private static final Duration PAUSE = Duration.ofMillis(500);

    /** A job that has just been cancelled, or that has lost its JobManager, takes a moment to let go of its port. */
    private static final int FIRST_TRIES = 10;

    private static final int TRIES_BETWEEN_WARNINGS = 120;
    private static final Duration STOP_WAIT = Duration.ofSeconds(10);

    private final CountDownLatch stop = new CountDownLatch(1);
    private final Thread thread;

    /** @param attempt how often the subtask has run before */
    ServiceThread(Service service, int attempt, Consumer<Throwable> failJob) {
        thread = DaemonThreads.named("varve-service").newThread(() -> keep(service, attempt, failJob));
        thread.start();
    }

    private void keep(Service service, int attempt, Consumer<Throwable> failJob) {
        try {
            for (int tries = 1; ; tries++) {
                try (Service.Running unused = service.start()) {
                    stop.await();
                    return;
                } catch (RuntimeException | LinkageError failure) {
                    if (attempt == 0 && tries == FIRST_TRIES) {
                        failJob.accept(TaskFailures.classifyQuietly(failure));
                        return;
                    }
                    if (tries % TRIES_BETWEEN_WARNINGS == FIRST_TRIES) {
                        LOG.warn("The job goes on, and keeps trying to serve. {}", TaskFailures.reason(failure));
                    }
                }
                if (stop.await(PAUSE.toMillis(), TimeUnit.MILLISECONDS)) {
                    return;
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the service to end, so that the next attempt finds its port free. */
    void stop() {
        stop.countDown();
        // Flink interrupts a task that it cancels, and the wait is short.
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(STOP_WAIT.toMillis());
        } catch (InterruptedException again) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
