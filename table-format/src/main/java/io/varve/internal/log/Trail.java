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

    /** Where a table that stands at {@code own} must read on from, if the mark of this trail stands at {@code mark}. */
    public long resumeAt(long own, long mark) {
        if (own < taken) {
            return Math.max(own, first);
        }
        return Math.max(own, through < end && own < end ? through : mark);
    }

    /**
     * This trail with what a reader has seen since. The reader may have gone over old ground. If it dealt with any
     * message, it began where the table needed it to, and so it answers for all the earlier ones too.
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
