package io.varve.jobs.serve.status;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value that is slow to read, shared by all who ask for it. It is read only on demand, by one thread at a time, and with
 * a rest after each reading. So any number of callers cost as much as one. Thread-safe.
 */
final class Refreshed<T> {
    /**
     * The pause after a reading is this many times as long as the reading took, which keeps the work to a small share
     * of a core.
     */
    private static final int REST_FACTOR = 4;

    private static final long MOST_REST = TimeUnit.SECONDS.toNanos(10);

    /** Callers wait at least this long for a new reading, so a value that is quick to read is always fresh. */
    private static final long QUICK = TimeUnit.MILLISECONDS.toNanos(200);

    /** If a slow value is asked for this soon after its rest, callers get the last reading and do not wait for the next. */
    private static final long GRACE = TimeUnit.SECONDS.toNanos(5);

    /** An older reading is never given out. */
    private static final long MOST_AGE = TimeUnit.MINUTES.toNanos(5);

    private final Supplier<T> read;
    private final Executor threads;
    private @Nullable Reading<T> last;
    private @Nullable Attempt running;

    /** The times are those of {@link System#nanoTime}. */
    private record Reading<T>(CompletableFuture<T> value, long start, long end) {}

    /** @param needed whether callers wait for it, because the last reading was quick or is now old */
    private record Attempt(CountDownLatch done, long start, boolean needed) {}

    Refreshed(Supplier<T> read, Executor threads) {
        this.read = read;
        this.threads = threads;
    }

    /**
     * Empty if no reading is recent enough. A reading that failed is thrown, inside a {@code CompletionException}.
     *
     * @param patience how long to wait for a new reading, counted from its start, before taking the last one
     */
    Optional<T> get(Duration patience) {
        Attempt awaited = refresh();
        if (awaited != null) {
            try {
                long wait = awaited.needed ? patience.toNanos() : QUICK;
                awaited.done.await(awaited.start + wait - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        }
        synchronized (this) {
            return last == null || System.nanoTime() - last.end > MOST_AGE
                    ? Optional.empty()
                    : Optional.of(last.value.join());
        }
    }

    /** Starts a reading if one is due, and returns the one that is under way. */
    private synchronized @Nullable Attempt refresh() {
        long now = System.nanoTime();
        long cost = last == null ? 0 : last.end - last.start;
        long overdue = last == null ? 0 : now - last.end - Math.min(REST_FACTOR * cost, MOST_REST);
        if (running == null && overdue >= 0) {
            Attempt next = new Attempt(new CountDownLatch(1), now, cost <= QUICK || overdue > GRACE + cost);
            threads.execute(() -> complete(next));
            running = next;
        }
        return running;
    }

    private void complete(Attempt attempt) {
        CompletableFuture<T> value = CompletableFuture.supplyAsync(read, Runnable::run);
        synchronized (this) {
            last = new Reading<>(value, attempt.start, System.nanoTime());
            running = null;
        }
        attempt.done.countDown();
    }
}
