package io.varve.connectors.internal.decode;

import io.varve.internal.compaction.Audit;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceTable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports new keys that come without a value which the source left unchanged: the first, the second, the fourth and so on. */
final class MissingValues {
    private static final Logger LOG = LoggerFactory.getLogger(MissingValues.class);

    private final SourceTable source;
    private long count;

    MissingValues(SourceTable source) {
        this.source = source;
    }

    /** @param noticeIn the table to leave a notice in; null if the warning is enough */
    void report(Message message, @Nullable EvolvingTable noticeIn) {
        if (Long.bitCount(++count) != 1) {
            return;
        }
        LOG.warn(
                "A new key of {} came without a value that the source left unchanged, so that column is null"
                        + " (topic {}, partition {}, offset {}; {} so far). To prevent this, have the source"
                        + " log every column of an update (REPLICA IDENTITY FULL in PostgreSQL).",
                source,
                message.topic(),
                message.partition(),
                message.offset(),
                count);
        if (noticeIn != null) {
            noticeIn.note(notice(message));
        }
    }

    /**
     * An insert into a soft-delete table is written with nulls, so the audit cannot see that it lacked values. The notice is
     * left only as often as the warning is logged, and counts the changes since the last.
     */
    private Notice notice(Message message) {
        return Notice.of(
                Audit.MISSING_VALUES,
                (count + 1) / 2,
                Instant.now(),
                "An insert left some columns unchanged, so they were stored as null. One such is at topic %s, partition %s, offset %s."
                        .formatted(message.topic(), message.partition(), message.offset()),
                "Have the source send these rows again in full, for example with a snapshot. To prevent it, have"
                        + " updates carry every column (REPLICA IDENTITY FULL in PostgreSQL).");
    }
}
