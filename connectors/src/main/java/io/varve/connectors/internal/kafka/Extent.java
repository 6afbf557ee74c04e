package io.varve.connectors.internal.kafka;

import io.varve.internal.log.Bookmark;

/**
 * The offsets that Kafka holds of one partition.
 *
 * @param end where the partition ends, or where its oldest open transaction starts
 * @param epoch the leader's epoch, which grows whenever a broker takes the partition over
 */
public record Extent(long first, long end, int epoch) {
    public boolean reaches(long offset) {
        return offset >= first && offset <= end;
    }

    /** Whether a leader has changed since the bookmark was made, and so may have cut the log short. */
    public boolean mayHaveParted(Bookmark bookmark) {
        return bookmark.epoch() != Bookmark.NO_EPOCH && epoch > bookmark.epoch();
    }
}
