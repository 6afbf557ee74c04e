package io.varve.connectors.internal.ingest;

import io.varve.internal.log.Bookmark;
import io.varve.internal.warehouse.Ledger;
import java.util.List;

/**
 * Follows one reader's progress through one partition. It makes the bookmarks that are stored with the offsets, and
 * notices when a compacted topic may have dropped deletes that the table has not read.
 *
 * <p>Kafka may drop a delete once it is older than {@code delete.retention.ms}, which leaves a gap in the offsets. So a
 * gap is harmless only if the messages that were in it are younger than that. Two times bound their age: that of the
 * message before the gap, and the last moment at which the reader had read all there was.
 */
final class PartitionWatch {
    /** The retention of deletes in a topic that is not compacted. */
    static final long FOR_EVER = Long.MAX_VALUE;

    /** Kafka's cleaner needs two passes to drop a delete, so a reader that was up to date this recently has missed none. */
    private static final long GRACE_MILLIS = 60_000;

    private final long retentionMillis;

    /** Gaps below this offset concern no table that has rows. */
    private long watchedFrom = Long.MAX_VALUE;

    private long sinceMillis;
    private long graceEndMillis;
    private long expected;

    /** Starts at the lowest of some needs. */
    PartitionWatch(List<Ledger.Need> needs, long retentionMillis, long nowMillis) {
        this.retentionMillis = retentionMillis;
        expected = lowest(needs);
        upToDate(nowMillis);
        for (Ledger.Need need : needs) {
            if (need.bookmark().sinceMillis() < nowMillis) {
                watchedFrom = Math.min(watchedFrom, need.offset());
                sinceMillis = Math.min(sinceMillis, need.bookmark().sinceMillis());
                graceEndMillis = 0;
            }
        }
        watchedFrom = graceEndMillis == 0 ? watchedFrom : expected;
    }

    static long lowest(List<Ledger.Need> needs) {
        return needs.stream().mapToLong(Ledger.Need::offset).min().orElseThrow();
    }

    /** The offset that should come next. */
    long expected() {
        return expected;
    }

    long retentionMillis() {
        return retentionMillis;
    }

    /** Whether deletes may have been dropped between the expected offset and the one that has come. */
    boolean missesDeletes(long offset) {
        if (offset <= expected || offset <= watchedFrom || retentionMillis == FOR_EVER) {
            return false;
        }
        long now = System.currentTimeMillis();
        return now > graceEndMillis && now - sinceMillis > retentionMillis;
    }

    void pass(long offset, long timestampMillis) {
        expected = offset + 1;
        sinceMillis = Math.max(sinceMillis, timestampMillis);
    }

    void skipTo(long offset) {
        expected = offset;
    }

    /** Says that the reader has read all that Kafka held at this time. */
    void upToDate(long nowMillis) {
        sinceMillis = nowMillis;
        graceEndMillis = nowMillis + GRACE_MILLIS;
    }

    Bookmark bookmark(int epoch) {
        return new Bookmark(epoch, Math.min(sinceMillis, System.currentTimeMillis()));
    }
}
