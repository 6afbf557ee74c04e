package io.varve.internal.log;

import io.varve.internal.storage.DaemonThreads;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells those who wait for a table's next commit. One poll serves all who wait on a log, and it runs only while somebody
 * waits. A commit that is made in this process starts a poll at once.
 */
public final class CommitWatch {
    /** A table that has had no commit for this long is polled less often. */
    private static final Duration IDLE = Duration.ofMinutes(1);

    private static final int THREADS = 4;
    private static final ScheduledThreadPoolExecutor POLLS = pollThreads();

    /** It guards the fields of all watches too. */
    private static final Map<Log, CommitWatch> WATCHES = new HashMap<>();

    private final Log log;

    /** Each with the version that it has seen. */
    private final Map<CompletableFuture<Snapshot>, Long> waiters = new HashMap<>();

    /** Null while a poll runs. */
    private @Nullable ScheduledFuture<?> nextPoll;

    private boolean pollAgain;

    private CommitWatch(Log log) {
        this.log = log;
    }

    private static ScheduledThreadPoolExecutor pollThreads() {
        ScheduledThreadPoolExecutor threads =
                new ScheduledThreadPoolExecutor(THREADS, DaemonThreads.named("varve-commit-watch"));
        threads.setKeepAliveTime(10, TimeUnit.SECONDS);
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    /**
     * Completes with a snapshot later than {@code version}, or with the failure to read the log. To stop waiting, complete
     * or cancel it. Its dependents run on a thread that polls, so they must hand any slow work to another.
     */
    public static CompletableFuture<Snapshot> after(Log log, long version) {
        CompletableFuture<Snapshot> waiter = new CompletableFuture<>();
        synchronized (WATCHES) {
            CommitWatch watch = WATCHES.get(log);
            if (watch == null) {
                watch = new CommitWatch(log);
                WATCHES.put(log, watch);
                watch.schedule(0);
            } else if (log.cached().version() > version) {
                watch.hurry();
            }
            watch.waiters.put(waiter, version);
        }
        return waiter;
    }

    static void landed(Snapshot commit) {
        synchronized (WATCHES) {
            for (CommitWatch watch : WATCHES.values()) {
                if (watch.log.cached().tableId().equals(commit.tableId())) {
                    watch.hurry();
                }
            }
        }
    }

    private void hurry() {
        pollAgain = true;
        if (nextPoll != null && nextPoll.cancel(false)) {
            schedule(0);
        }
    }

    private void schedule(long millis) {
        nextPoll = POLLS.schedule(this::poll, millis, TimeUnit.MILLISECONDS);
    }

    private void poll() {
        Map<CompletableFuture<Snapshot>, Long> waiting;
        synchronized (WATCHES) {
            // A poll that was cancelled just as it began has been scheduled a second time. Only the first of the two to
            // get here goes on.
            if (nextPoll == null) {
                return;
            }
            nextPoll.cancel(false);
            nextPoll = null;
            pollAgain = false;
            waiting = Map.copyOf(waiters);
        }
        try {
            Snapshot newest = log.poll();
            waiting.forEach((waiter, seen) -> {
                if (newest.version() > seen) {
                    waiter.complete(newest);
                }
            });
        } catch (RuntimeException failure) {
            waiting.keySet().forEach(waiter -> waiter.completeExceptionally(failure));
        } finally {
            scheduleNext();
        }
    }

    private void scheduleNext() {
        synchronized (WATCHES) {
            waiters.keySet().removeIf(CompletableFuture::isDone);
            if (waiters.isEmpty()) {
                WATCHES.remove(log);
            } else {
                schedule(pollAgain ? 0 : intervalMillis());
            }
        }
    }

    /** A poll of a local disk takes microseconds. One of an object store is a request that is paid for. */
    private long intervalMillis() {
        boolean idle = log.cached().time().plus(IDLE).isBefore(log.clock().instant());
        if (log.storage().isLocal()) {
            return idle ? 100 : 20;
        }
        return idle ? 1000 : 100;
    }
}
