package io.varve.internal.log;

import java.io.Serializable;

/**
 * Where one source table's messages lie in one partition of a topic that carries many tables. A table whose offset is at
 * least {@code taken} lacks none of them below {@code through}. If that is also {@code end}, it lacks none at all.
 *
 * @param first the offset of the source's first message
 * @param taken the offset after the last message that was committed to the table, or {@link #NONE}
 * @param through the offset below which every message has been dealt with
 * @param end the offset after the source's last message
 */
public record Trail(long first, long taken, long through, long end) implements Serializable {
    /** Stands for an offset where there is none. It is below all others. */
    public static final long NONE = -1;

    /**
     * The offset from which a table must be read on, given its own offset and that of the topic's mark. A table below
     * {@code taken} has lost messages that it once had. One below {@code end} may have messages that were passed over.
     * Any other lacks nothing below the mark.
     */
    public long resumeAt(long own, long mark) {
        if (own < taken) {
            return Math.max(own, first);
        }
        return Math.max(own, through < end && own < end ? through : mark);
    }

    /**
     * Extends this trail by what a reader has seen since, which may overlap it. A reader starts no later than its table
     * needs it to. So if it has dealt with any message of the source, all the earlier ones have been dealt with too.
     */
    public Trail then(Trail seen) {
        long lowest = Math.min(first, seen.first);
        boolean nothingBetween = through >= end && seen.end > end;
        long unchanged = through == first ? lowest : through;
        return new Trail(
                lowest,
                Math.max(taken, seen.taken),
                seen.through > seen.first || nothingBetween ? Math.max(through, seen.through) : unchanged,
                Math.max(end, seen.end));
    }
}
