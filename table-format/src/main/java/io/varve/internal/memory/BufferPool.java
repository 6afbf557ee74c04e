package io.varve.internal.memory;

import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * A share of the heap for buffers that only their own threads can empty. Any buffer may grow while the pool has room. When
 * it has none, the buffer that wants to grow must shrink instead, unless it is among the small ones. Thread-safe.
 */
public final class BufferPool {
    /** A buffer may always hold this part of an equal share, so an idle neighbour cannot force it into tiny files. */
    private static final int ASSURED_PART = 4;

    /** While it is squeezed, the pool has this part of its size. */
    private static final int SQUEEZED_PART = 6;

    private static final long SQUEEZE_NANOS = Duration.ofMinutes(1).toNanos();

    /** A buffer's thread may be held up by its store or its job, and a large row does not wait for ever. */
    private static final long SHRINK_WAIT_SECONDS = 20;

    private static final Cleaner CLEANER = Cleaner.create();

    private final long bytes;
    private final AtomicLong usedBytes = new AtomicLong();
    private final AtomicInteger holders = new AtomicInteger();
    private final Map<Account, Supplier<CompletableFuture<?>>> shrinkers = new ConcurrentHashMap<>();
    private volatile long squeezedUntilNanos = System.nanoTime();
    private volatile CompletableFuture<?> shrunk = CompletableFuture.completedFuture(null);

    public BufferPool(long bytes) {
        this.bytes = bytes;
    }

    /** The account of a buffer. What it holds is given back at the latest when {@code buffer} is collected. */
    public Account open(Object buffer) {
        Account account = new Account();
        CLEANER.register(buffer, () -> account.hold(0));
        return account;
    }

    /**
     * Gives most of the share up for a while. The buffers that {@linkplain Account#shrinkWith can be asked} start to shrink now,
     * and the others when they next grow or are flushed.
     */
    public synchronized void squeeze() {
        boolean begins = !isSqueezed();
        squeezedUntilNanos = System.nanoTime() + SQUEEZE_NANOS;
        if (begins) {
            shrunk = CompletableFuture.allOf(
                            shrinkers.values().stream().map(Supplier::get).toArray(CompletableFuture[]::new))
                    .completeOnTimeout(null, SHRINK_WAIT_SECONDS, TimeUnit.SECONDS);
        }
    }

    /** Waits for the buffers that the last squeeze has asked to shrink. */
    public void awaitShrunk() {
        try {
            shrunk.get();
        } catch (InterruptedException cancelled) {
            throw Budget.cancelled(cancelled);
        } catch (ExecutionException failed) {
            // That buffer's own thread reports the failure, and drops the buffer.
        }
    }

    private boolean isSqueezed() {
        return System.nanoTime() - squeezedUntilNanos < 0;
    }

    private long bytes() {
        return isSqueezed() ? bytes / SQUEEZED_PART : bytes;
    }

    /** What one buffer holds. */
    public final class Account {
        private final AtomicLong heldBytes = new AtomicLong();

        private Account() {}

        /** Records that the buffer now holds this much in all. */
        public void hold(long total) {
            long before = heldBytes.getAndSet(total);
            usedBytes.addAndGet(total - before);
            holders.addAndGet(Long.signum(total) - Long.signum(before));
        }

        /** Until the account is closed, each squeeze calls {@code shrinker}, which must start the work and not wait for it. */
        public void shrinkWith(Supplier<CompletableFuture<?>> shrinker) {
            shrinkers.put(this, shrinker);
        }

        public void close() {
            shrinkers.remove(this);
        }

        /** The most that the buffer may hold for now. */
        public long limitBytes() {
            return Math.max(bytes() - usedBytes.get() + heldBytes.get(), equalShareBytes() / ASSURED_PART);
        }

        public long equalShareBytes() {
            return bytes() / Math.max(1, holders.get());
        }
    }
}
