package io.varve.internal.transactions;

/**
 * The last two sightings of where a partition ends. They are a moment apart, so whatever the connector sent together with
 * a message below the earlier end, to any partition, lies below that partition's later end.
 */
final class EndOffsets {
    private long earlier = -1;
    private long later = -1;
    private long neededBelow;

    void note(long end) {
        earlier = later;
        later = end;
    }

    /** Asks for what was sent together with the message at this offset. */
    void awaitWhatWasSentWith(long offset) {
        neededBelow = Math.max(neededBelow, offset + 1);
    }

    /** Whether the sightings are recent enough for every doubt. */
    boolean isRecent() {
        return neededBelow <= earlier;
    }

    boolean isReachedAt(long offset) {
        return offset >= later;
    }
}
