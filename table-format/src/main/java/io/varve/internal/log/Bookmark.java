package io.varve.internal.log;

import java.io.Serializable;

/**
 * What a reader knew of a Kafka partition when it reached an offset. With it, a later reader can tell whether Kafka has
 * lost messages in the meantime.
 *
 * @param epoch the leader epoch of the last message read, or {@link #NO_EPOCH}
 * @param sinceMillis no unread delete that concerns the table was written to Kafka before this time
 */
public record Bookmark(int epoch, long sinceMillis) implements Serializable {
    public static final int NO_EPOCH = -1;

    /** The bookmark of a table that has read nothing yet, or whose offset a person chose: nothing can be missed. */
    public static final Bookmark FRESH = new Bookmark(NO_EPOCH, Long.MAX_VALUE);

    /** Stands in for the bookmark of an offset that was committed without one. */
    public static final Bookmark UNKNOWN = new Bookmark(NO_EPOCH, 0);
}
