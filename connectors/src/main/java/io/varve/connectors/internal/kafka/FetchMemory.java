package io.varve.connectors.internal.kafka;

import io.varve.internal.memory.Heap;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.memory.RowTurn;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One reader's part in the JVM's memory for fetches. A broker sends a large message whole, whatever the size of the fetch,
 * and nothing tells of it beforehand. So a reader that has had one waits for its turn before it polls, until its messages
 * are small again. Only the readers of a job take turns.
 */
final class FetchMemory implements AutoCloseable {
    private static final long LEAST_FETCH_BYTES = 1 << 20;
    private static final long MOST_FETCH_BYTES = 16 << 20;

    /** A reader holds the fetch that it reads, the next one, and what a poll has unpacked. */
    private static final int FETCHES_HELD = 3;

    /** After a large message, a reader expects another until this many small ones have come, or this long has passed. */
    private static final int WARY_MESSAGES = 1000;

    private static final Duration WARY_TIME = Duration.ofMinutes(1);

    private static final AtomicInteger READERS = new AtomicInteger();

    private final boolean takesTurns;
    private final long fetchBytes;
    private final RowTurn turn = LargeRows.toDecode();
    private long expectedBytes;
    private int smallMessages;
    private long waryUntilNanos;

    /** {@code jobReaders} is the parallelism of the reader's job, or 0 if it is no job's. */
    FetchMemory(int jobReaders) {
        takesTurns = jobReaders > 0;
        // The job's other readers may not have started yet. At most one for each core is likely to be in this JVM.
        int sharers = Math.max(
                READERS.incrementAndGet(),
                Math.min(jobReaders, Runtime.getRuntime().availableProcessors()));
        fetchBytes = Math.max(LEAST_FETCH_BYTES, Math.min(Heap.FETCH_BYTES / sharers / FETCHES_HELD, MOST_FETCH_BYTES));
    }

    long fetchBytes() {
        return fetchBytes;
    }

    /** Ends the last turn. If a large message is to be expected, it waits for a new one and returns true. */
    boolean startPoll() {
        endTurn();
        boolean wary = expectedBytes > 0 && smallMessages < WARY_MESSAGES && System.nanoTime() - waryUntilNanos < 0;
        if (wary) {
            turn.cover(expectedBytes);
        }
        return wary;
    }

    void gotSmall(int messages) {
        smallMessages = Math.min(WARY_MESSAGES, smallMessages + messages);
        endTurn();
    }

    /** Waits for a turn to decode it, unless the reader has one. */
    void gotLarge(long bytes) {
        if (takesTurns) {
            expectedBytes = bytes;
            smallMessages = 0;
            waryUntilNanos = System.nanoTime() + WARY_TIME.toNanos();
            turn.cover(bytes);
        }
    }

    void endTurn() {
        turn.close();
    }

    @Override
    public void close() {
        endTurn();
        READERS.decrementAndGet();
    }
}
