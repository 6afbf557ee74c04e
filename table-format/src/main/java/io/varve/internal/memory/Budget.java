package io.varve.internal.memory;

import io.varve.error.StorageException;
import java.util.concurrent.Semaphore;

/**
 * A share of the heap that pieces of work lease, in the order in which they ask. There is no deadlock as long as work that
 * holds a lease asks for no other of the same budget, and all work takes budgets in the same order. Thread-safe.
 */
public final class Budget {
    public static final Lease NOTHING = () -> {};

    private static final int UNIT_BYTES = 1 << 10;

    private final Semaphore units;
    private final int mostUnits;

    /** Gives memory back. Close it once. */
    public interface Lease extends AutoCloseable {
        @Override
        void close();
    }

    private Budget(long bytes, int leastLeases) {
        mostUnits = Math.toIntExact(Math.max(1, bytes / leastLeases / UNIT_BYTES));
        units = new Semaphore(leastLeases * mostUnits, true);
    }

    /** Work that asks for more than all of it runs alone. */
    static Budget of(long bytes) {
        return new Budget(bytes, 1);
    }

    /** No lease counts for more than half, so one long piece of work does not shut out all the others. */
    static Budget forTwoAtLeast(long bytes) {
        return new Budget(bytes, 2);
    }

    /** Waits for room. */
    public Lease lease(long bytes) {
        int count = (int) Math.min(mostUnits, Math.max(1, bytes / UNIT_BYTES));
        try {
            units.acquire(count);
        } catch (InterruptedException cause) {
            throw cancelled(cause);
        }
        return () -> units.release(count);
    }

    static StorageException cancelled(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new StorageException("The work was cancelled while it waited for memory.", cause);
    }
}
