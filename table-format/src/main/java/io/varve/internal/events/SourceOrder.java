package io.varve.internal.events;

import io.varve.internal.log.SourceEvent;

/** Says on which side of an event a message of another partition lies. Kafka itself has no order between partitions. */
final class SourceOrder {
    /**
     * If the database's clock and the connector's both put two messages further apart than this, the times decide their
     * order. The log positions do not, since they start again when a database is moved.
     */
    private static final long CLEARLY_APART_MILLIS = 60_000;

    enum Side {
        BEFORE,
        AFTER,
        UNKNOWN
    }

    private SourceOrder() {}

    /** {@code event} is a truncate, or the row at which a snapshot begins. */
    static Side of(SourceEvent message, SourceEvent event) {
        if (event.kind().isSnapshot()) {
            return precedesSnapshot(message, event.stamp()) ? Side.BEFORE : Side.AFTER;
        }
        // A change that overlapped a snapshot may have a lower position than its rows, so for those the clocks need no
        // margin.
        int order = compare(message.stamp(), event.stamp(), message.kind().isSnapshot() ? 0 : CLEARLY_APART_MILLIS);
        if (order != 0) {
            return order < 0 ? Side.BEFORE : Side.AFTER;
        }
        // Some connectors send a truncate to every partition, and any may send it twice.
        boolean copy = message.kind() == SourceEvent.Kind.TRUNCATE
                && (havePositions(message.stamp(), event.stamp())
                        || event.stamp().sourceMillis() > 0);
        return copy ? Side.BEFORE : Side.UNKNOWN;
    }

    /** Whether one truncate came before another. Of two copies of one truncate, the one that was sent again counts. */
    static boolean precedes(SourceEvent one, SourceEvent other) {
        if (one.partition() == other.partition()) {
            return one.offset() < other.offset();
        }
        int order = compare(one.stamp(), other.stamp(), CLEARLY_APART_MILLIS);
        order = order != 0
                ? order
                : Long.compare(one.stamp().sentMillis(), other.stamp().sentMillis());
        return order != 0 ? order < 0 : one.partition() < other.partition();
    }

    /** Whether a first row of a snapshot was sent before another row. */
    static boolean startsSnapshotOf(SourceEvent first, SourceEvent row) {
        if (first.partition() == row.partition()) {
            return first.offset() < row.offset();
        }
        int order = Long.compare(first.stamp().sentMillis(), row.stamp().sentMillis());
        return order != 0
                ? order < 0
                : first.stamp().position().compareTo(row.stamp().position()) <= 0;
    }

    static boolean havePositions(SourceEvent.Stamp one, SourceEvent.Stamp other) {
        return !one.position().isEmpty() && !other.position().isEmpty();
    }

    /** By position, unless the source's clock and the connector's both put the two more than a margin apart. */
    private static int compare(SourceEvent.Stamp one, SourceEvent.Stamp other, long marginMillis) {
        long made = one.sourceMillis() > 0 && other.sourceMillis() > 0 ? one.sourceMillis() - other.sourceMillis() : 0;
        long sent = one.sentMillis() - other.sentMillis();
        boolean apart = Math.min(made, sent) > marginMillis || Math.max(made, sent) < -marginMillis;
        return apart || !havePositions(one, other)
                ? Long.signum(made)
                : one.position().compareTo(other.position());
    }

    /**
     * The changes that follow a snapshot may have lower log positions than its rows, so the time of sending decides. A
     * message in doubt is taken to follow the snapshot's start, so that its row is kept.
     */
    private static boolean precedesSnapshot(SourceEvent message, SourceEvent.Stamp first) {
        SourceEvent.Stamp own = message.stamp();
        int order = havePositions(own, first)
                ? own.position().compareTo(first.position())
                : Long.compare(own.sourceMillis(), first.sourceMillis());
        if (message.kind().isSnapshot() && order == 0) {
            return false;
        }
        return own.sentMillis() == first.sentMillis() ? order < 0 : own.sentMillis() < first.sentMillis();
    }
}
