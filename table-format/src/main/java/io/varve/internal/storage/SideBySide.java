package io.varve.internal.storage;

import io.varve.error.StorageException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Does one thing for many items at once, for work that mostly waits for a store. Each call has its own threads, the
 * caller's among them, so calls may be nested and none waits for another.
 */
public final class SideBySide {
    /** At 25 ms a request, this many at once make about a thousand requests a second. */
    public static final int REQUESTS = 32;

    private static final ExecutorService THREADS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            30,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            DaemonThreads.named("varve-side-by-side"));

    public interface Work<T, R, E extends Exception> {
        R on(T item) throws E;
    }

    public interface Action<T, E extends Exception> {
        void on(T item) throws E;
    }

    private SideBySide() {}

    /** As {@link #map}, for work that has no result. */
    public static <T, E extends Exception> void forEach(Collection<T> items, int width, Action<T, E> action) throws E {
        map(items, width, item -> {
            action.on(item);
            return true;
        });
    }

    /** As {@link #map}, but returns the items that pass a test. */
    public static <T> List<T> filter(List<T> items, int width, Predicate<T> test) {
        List<Boolean> passed = map(items, width, test::test);
        return IntStream.range(0, items.size())
                .filter(passed::get)
                .mapToObj(items::get)
                .toList();
    }

    /**
     * Works on at most {@code width} items at once, and returns the results in the items' order. After a failure it starts
     * no more, lets those that have started end, and throws the first failure. If the caller is interrupted, so is the
     * work, and it is not waited for.
     */
    @SuppressWarnings("unchecked") // The work throws no checked exception but E.
    public static <T, R, E extends Exception> List<R> map(Collection<T> items, int width, Work<T, R, E> work) throws E {
        List<T> all = List.copyOf(items);
        AtomicReferenceArray<R> results = new AtomicReferenceArray<>(all.size());
        AtomicInteger next = new AtomicInteger();
        AtomicReference<Throwable> failure = new AtomicReference<>();
        Runnable worker = () -> {
            try {
                for (int i; failure.get() == null && (i = next.getAndIncrement()) < all.size(); ) {
                    results.set(i, work.on(all.get(i)));
                }
            } catch (Throwable thrown) {
                failure.compareAndSet(null, thrown);
            }
        };
        List<Future<?>> others = new ArrayList<>();
        while (others.size() + 1 < Math.min(width, all.size())) {
            others.add(THREADS.submit(worker));
        }
        worker.run();
        try {
            for (Future<?> other : others) {
                other.get();
            }
        } catch (InterruptedException cancelled) {
            failure.compareAndSet(null, new StorageException("The work was cancelled.", cancelled));
            others.forEach(other -> other.cancel(true));
            Thread.currentThread().interrupt();
        } catch (ExecutionException impossible) {
            throw new IllegalStateException(impossible);
        }
        Throwable thrown = failure.get();
        if (thrown instanceof Error error) {
            throw error;
        } else if (thrown != null) {
            throw (E) thrown;
        }
        return IntStream.range(0, all.size()).mapToObj(results::get).toList();
    }
}
