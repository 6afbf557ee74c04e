package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.kafka.MessageBatch;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Keeps the messages that wait for their transaction to be whole, so that they need not be fetched twice. What does not
 * fit is dropped, and fetched again when its turn comes.
 */
final class MessageCache {
    /** Some messages of a partition, which are all that it has from {@code start} to the batch's end. */
    record Piece(long start, MessageBatch batch) {}

    private static final class Held {
        Deque<Piece> pieces = new ArrayDeque<>();
        long bytes;

        /**
         * The messages below this offset have been copied out of Kafka's replies. Those below {@link #oldBelow} were
         * already here at the last sweep, and are copied at the next.
         */
        long copiedBelow;

        long oldBelow;
    }

    private final long budgetBytes;
    private final Map<TopicPartition, Held> partitions = new HashMap<>();
    private long bytes;
    private long bytesSinceSweep;

    MessageCache(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    void add(long start, MessageBatch batch) {
        Held held = partitions.computeIfAbsent(batch.partition(), unseen -> new Held());
        held.pieces.add(new Piece(start, batch));
        count(held, batch.bytes());
        while (bytes > budgetBytes) {
            Held largest = Collections.max(partitions.values(), Comparator.comparingLong(one -> one.bytes));
            count(largest, -largest.pieces.removeLast().batch().bytes());
        }
        bytesSinceSweep += batch.bytes();
        if (bytesSinceSweep > budgetBytes) {
            bytesSinceSweep = 0;
            partitions.values().forEach(MessageCache::copyOldPieces);
        }
    }

    /**
     * Copies the messages that have waited since the last sweep. A message points into the buffer of a whole reply from
     * Kafka, so a few that wait for long would otherwise keep much memory from being freed.
     */
    private static void copyOldPieces(Held held) {
        Deque<Piece> swept = new ArrayDeque<>();
        for (Piece piece : held.pieces) {
            boolean old = piece.batch.end() > held.copiedBelow && piece.batch.end() <= held.oldBelow;
            swept.add(old ? new Piece(piece.start, piece.batch.copy()) : piece);
        }
        held.pieces = swept;
        held.copiedBelow = held.oldBelow;
        held.oldBelow = swept.isEmpty() ? held.oldBelow : swept.getLast().batch.end();
    }

    private void count(Held held, long added) {
        held.bytes += added;
        bytes += added;
    }

    /** Removes and returns what it has of a partition below an offset. */
    Deque<Piece> takeBelow(TopicPartition partition, long offset) {
        Deque<Piece> taken = new ArrayDeque<>();
        Held held = partitions.get(partition);
        while (held != null && !held.pieces.isEmpty() && held.pieces.getFirst().start < offset) {
            Piece piece = held.pieces.removeFirst();
            if (piece.batch.end() > offset) {
                held.pieces.addFirst(new Piece(offset, piece.batch.slice(offset, piece.batch.end())));
                piece = new Piece(piece.start, piece.batch.slice(piece.start, offset));
            }
            count(held, -piece.batch.bytes());
            taken.add(piece);
        }
        return taken;
    }

    /** Whether a partition has more than its share of half the budget. */
    boolean hasEnoughOf(TopicPartition partition, int sharers) {
        Held held = partitions.get(partition);
        return held != null && held.bytes > budgetBytes / 2 / sharers;
    }

    boolean isNearlyFull() {
        return bytes > budgetBytes / 4 * 3;
    }
}
