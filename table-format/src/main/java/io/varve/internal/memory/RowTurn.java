package io.varve.internal.memory;

/**
 * One thread's lease for the copies of the largest row that it has met. It can be used again once it is closed. The thread must
 * hold no other lease of the same budget, and must not be one that a write buffer belongs to.
 */
public final class RowTurn implements Budget.Lease {
    private final Budget rows;
    private Budget.Lease lease = Budget.NOTHING;
    private long coveredBytes;

    RowTurn(Budget rows) {
        this.rows = rows;
    }

    /** Waits until there is room to work on a row of this size. */
    public void cover(long bytes) {
        LargeRows.squeezeFor(bytes);
        if (bytes > coveredBytes) {
            // Two threads that each kept a part of the budget could wait for each other. One that has all of it never
            // asks again.
            close();
            if (LargeRows.isHuge(bytes)) {
                Heap.WRITE_BUFFERS.awaitShrunk();
            }
            lease = LargeRows.lease(rows, bytes);
            coveredBytes = LargeRows.isHuge(bytes) ? Long.MAX_VALUE : bytes + bytes / 4;
        }
    }

    @Override
    public void close() {
        lease.close();
        lease = Budget.NOTHING;
        coveredBytes = 0;
    }
}
