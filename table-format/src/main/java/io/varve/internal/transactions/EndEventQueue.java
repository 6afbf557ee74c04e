package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Cut}'s position in the transaction topic, with the END events that it has yet to close. They wait in commit
 * order. An event that a restarted connector sends again is left out.
 */
final class EndEventQueue {
    /** MySQL gives some times in whole seconds. */
    private static final long MYSQL_SLACK_MILLIS = 2000;

    /**
     * An END event that waits.
     *
     * @param resumed whether its BEGIN event came twice. The connector then restarted in the middle of the transaction,
     *     and may have counted only the changes that it sent afterwards
     */
    record Waiting(End end, boolean resumed) {}

    /** The newest of some END events: the highest rank in each of the source's logs, and the latest commit time. */
    private static final class Reach {
        final Map<String, Long> ranks = new HashMap<>();
        long millis;

        /**
         * Whether a transaction is no newer than these. One with a lower rank but a later time is new: the database has
         * been moved, and its log positions have started again.
         */
        boolean covers(Transaction transaction, long atMillis) {
            return transaction.rank() <= ranks.getOrDefault(transaction.log(), -1L)
                    && (millis == 0 || atMillis <= millis);
        }

        void extend(End end) {
            ranks.put(end.transaction().log(), end.transaction().rank());
            millis = Math.max(millis, end.millis());
        }
    }

    final EndOffsets endOffsets = new EndOffsets();

    /** The offset after the last event that was added. */
    long next;

    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private final Reach added = new Reach();
    private final Reach closed = new Reach();
    private final Set<Long> begun = new HashSet<>();
    private final Set<Long> begunTwice = new HashSet<>();
    private long safe;

    EndEventQueue(long offset) {
        next = offset;
        safe = offset;
    }

    void begin(Transaction transaction) {
        if (!begun.add(transaction.id())) {
            begunTwice.add(transaction.id());
        }
    }

    void add(End end) {
        if (!added.covers(end.transaction(), end.millis())) {
            waiting.add(new Waiting(end, begunTwice.contains(end.transaction().id())));
            added.extend(end);
            begun.clear();
            begunTwice.clear();
        } else {
            begun.remove(end.transaction().id());
        }
    }

    @Nullable
    Waiting current() {
        return waiting.peek();
    }

    int size() {
        return waiting.size();
    }

    void close() {
        End end = waiting.remove().end();
        closed.extend(end);
        safe = end.offset() + 1;
    }

    /** The offset after the last END event whose transaction is part of the cut. */
    long safe() {
        return safe;
    }

    /** When the newest transaction of the cut was committed; 0 if unknown. */
    long closedMillis() {
        return closed.millis;
    }

    /** Whether a transaction that was committed at this time or later is part of the cut. */
    boolean hasClosedSince(long millis) {
        return !closed.ranks.isEmpty() && closed.millis >= millis;
    }

    /** Whether a change that is not of the current transaction is of an earlier one. */
    boolean isPast(Stamp stamp) {
        Transaction own = stamp.transaction();
        long millis = stamp.millis() - (own.log().isEmpty() ? 0 : MYSQL_SLACK_MILLIS);
        End end = waiting.isEmpty() ? null : waiting.element().end();
        if (end == null || !end.transaction().log().equals(own.log())) {
            return closed.covers(own, millis);
        }
        return own.rank() <= end.transaction().rank()
                && (end.millis() == 0 || millis <= Math.max(end.millis(), closed.millis));
    }

    Json toJson() {
        return new Json()
                .put("offset", safe)
                .put("ranks", Map.copyOf(closed.ranks))
                .put("millis", closed.millis);
    }

    static EndEventQueue fromJson(Json json) {
        EndEventQueue ends = new EndEventQueue(json.number("offset"));
        for (Reach reach : new Reach[] {ends.added, ends.closed}) {
            reach.ranks.putAll(json.map("ranks", Json::number));
            reach.millis = json.number("millis");
        }
        return ends;
    }
}
