package io.varve.internal.transactions;

/**
 * The last two answers that Kafka gave about where one partition ends.
 *
 * <p>A connector writes to several partitions at once, and the messages arrive at slightly different times. The two
 * answers are a moment apart. So if a message lay below its partition's earlier end, everything that was sent together
 * with it lies below the later end of its own partition.
 */
final class EndOffsets {
    private long earlier = -1;
    private long later = -1;
    private long neededBelow;

    void note(long end) {
        earlier = later;
        later = end;
    }

    /** Makes {@link #isRecent} false until the earlier of the two answers lies past the message at this offset. */
    void awaitWhatWasSentWith(long offset) {
        neededBelow = Math.max(neededBelow, offset + 1);
    }

    /** Whether the answers are recent enough to cover all that was sent together with the awaited messages. */
    boolean isRecent() {
        return neededBelow <= earlier;
    }

    boolean isReachedAt(long offset) {
        return offset >= later;
    }
}
