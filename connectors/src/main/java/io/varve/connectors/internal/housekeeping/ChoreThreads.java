package io.varve.connectors.internal.housekeeping;

import io.varve.internal.storage.DaemonThreads;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Threads that do one chore for one table after another: for a table when it is woken, and for all of them on a timer.
 * Tables take turns in the order in which they became due, and no two threads have the same table at once. A table whose
 * chore fails is left alone for a while, and holds up no other.
 */
final class ChoreThreads {
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);
    private static final Duration INTERRUPT_WAIT = Duration.ofSeconds(10);

    private final Duration period;
    private final Supplier<Collection<String>> tables;
    private final Chore chore;
    private final List<Thread> threads;
    private final Set<String> due = new LinkedHashSet<>();
    private final Set<String> running = new HashSet<>();
    private final Map<String, Pause> pauses = new ConcurrentHashMap<>();
    private long sweepAtNanos = System.nanoTime();
    private volatile boolean stopped;

    /** It reports its own failures, and says whether it succeeded. */
    interface Chore {
        boolean run(String table);
    }

    private record Pause(Duration length, long untilNanos) {}

    ChoreThreads(String name, int count, Duration period, Supplier<Collection<String>> tables, Chore chore) {
        this.period = period;
        this.tables = tables;
        this.chore = chore;
        threads = Stream.generate(() -> DaemonThreads.named("varve-" + name).newThread(this::work))
                .limit(count)
                .toList();
    }

    void start() {
        threads.forEach(Thread::start);
    }

    synchronized void wake(String table) {
        due.add(table);
        notifyAll();
    }

    private void work() {
        try {
            while (!stopped) {
                if (takeSweep()) {
                    tables.get().forEach(this::wake);
                }
                String table = next();
                if (table != null) {
                    attempt(table);
                    release(table);
                }
            }
        } catch (InterruptedException abandoned) {
            Thread.currentThread().interrupt();
        }
    }

    /** Whether a sweep is due, which is then the caller's to do. */
    private synchronized boolean takeSweep() {
        boolean isDue = System.nanoTime() - sweepAtNanos >= 0;
        if (isDue) {
            sweepAtNanos = System.nanoTime() + period.toNanos();
        }
        return isDue;
    }

    /** Waits for a table, and gives null at the next sweep or at the end. */
    private synchronized @Nullable String next() throws InterruptedException {
        while (!stopped) {
            for (Iterator<String> waiting = due.iterator(); waiting.hasNext(); ) {
                String table = waiting.next();
                if (running.add(table)) {
                    waiting.remove();
                    return table;
                }
            }
            long left = sweepAtNanos - System.nanoTime();
            if (left <= 0) {
                break;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return null;
    }

    private synchronized void release(String table) {
        running.remove(table);
    }

    private void attempt(String table) {
        Pause pause = pauses.get(table);
        if (pause != null && pause.untilNanos() - System.nanoTime() > 0) {
            return;
        }
        if (chore.run(table)) {
            pauses.remove(table);
        } else {
            Duration length = pause == null
                    ? period.dividedBy(2)
                    : Collections.min(List.of(pause.length().multipliedBy(2), LONGEST_PAUSE));
            pauses.put(table, new Pause(length, System.nanoTime() + length.toNanos()));
        }
    }

    /** Starts nothing more. */
    synchronized void stop() {
        stopped = true;
        notifyAll();
    }

    /** Whether the chores that were running have ended, after a wait of up to {@code wait} for each. */
    boolean awaitEnd(Duration wait) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join(wait.toMillis());
        }
        return threads.stream().noneMatch(Thread::isAlive);
    }

    void abandon() throws InterruptedException {
        stop();
        threads.forEach(Thread::interrupt);
        awaitEnd(INTERRUPT_WAIT);
    }
}
