package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Cut}'s position in one partition, with the messages that wait for their transactions.
 *
 * <p>A partition is in commit order, except that a restarted connector goes back and sends changes again. The track is
 * then <em>rewound</em> until the repeats have caught up with the furthest change seen before. A table that was
 * committed among the repeats would show older rows than it did before, so {@link #safe} never lies there.
 */
final class PartitionTrack {
    /**
     * Where a counted change lies in the source's log. {@code step} and {@code order} are those of its {@link Stamp},
     * and {@code tie} is the number of changes just before it in the partition that have the same step.
     */
    private record Place(Transaction transaction, long step, long tie, long order) {
        int compareWithin(Place other) {
            return step != other.step ? Long.compare(step, other.step) : Long.compare(tie, other.tie);
        }
    }

    final KafkaPartition partition;
    final ArrayDeque<Stamp> waiting = new ArrayDeque<>();
    final EndOffsets endOffsets = new EndOffsets();

    /** The offset after the last stamp that was added. */
    long next;

    /** The offset up to which the partition belongs to the cut. */
    long safe;

    /** Whether the partition has had a change of the transaction that is being counted. */
    boolean inCurrent;

    /** Whether Kafka had dropped the partition's earlier messages, and no change has been read since. */
    boolean blind;

    /** The messages that cannot be read, and that may be changes of the current transaction or a later one. */
    long unreadable;

    String lastTable = "";
    private long unreadableSinceChange;
    /**
     * The offset after the last message that was taken while the track was not rewound. The cut can move up to here.
     */
    private long beforeRepeats;

    private boolean rewound;
    private @Nullable Place last;
    private @Nullable Place furthest;
    private @Nullable Place furthestWhenSafe;

    PartitionTrack(KafkaPartition partition, long offset) {
        this.partition = partition;
        next = offset;
        safe = offset;
        beforeRepeats = offset;
    }

    boolean isRewound() {
        return rewound;
    }

    boolean hasReached(Transaction transaction) {
        return furthest != null && furthest.transaction.isSame(transaction);
    }

    /**
     * Takes a counted change, and returns whether the partition has not had it before.
     *
     * @param current its transaction as the END event gives it, or null if that transaction is past
     */
    boolean take(Stamp stamp, @Nullable Transaction current) {
        Transaction transaction = current == null ? stamp.transaction() : current;
        Place before = last != null && last.transaction.isSame(transaction) && stamp.order() > last.order ? last : null;
        long tie = before != null && before.step == stamp.step() ? before.tie + 1 : 0;
        Place place = new Place(transaction, stamp.step(), tie, stamp.order());
        // Positive for a change past the furthest one, zero for a repeat of the furthest, and negative for an earlier
        // one.
        int beyond;
        if (furthest == null || (before != null && !rewound)) {
            beyond = 1;
        } else if (furthest.transaction.isSame(transaction)) {
            beyond = place.compareWithin(furthest);
        } else {
            beyond = current != null || transaction.ranksAbove(furthest.transaction) ? 1 : -1;
        }
        unreadableSinceChange = 0;
        last = place;
        furthest = beyond > 0 ? place : furthest;
        rewound = beyond < 0;
        pass(stamp);
        return beyond > 0;
    }

    void endRepeats() {
        rewound = false;
    }

    /** Moves past a message without comparing it with the earlier changes. */
    void pass(Stamp stamp) {
        blind &= stamp.kind() == Stamp.Kind.OTHER;
        if (stamp.kind() == Stamp.Kind.UNREADABLE && !rewound) {
            unreadable++;
            unreadableSinceChange++;
        }
        beforeRepeats = rewound ? beforeRepeats : stamp.offset() + 1;
    }

    /** Moves the cut past all the messages taken so far, except for unfinished repeats. Returns whether it moved. */
    boolean moveCutHere() {
        boolean moved = safe != beforeRepeats;
        safe = beforeRepeats;
        furthestWhenSafe = furthest;
        unreadable = Math.min(unreadable, unreadableSinceChange);
        inCurrent = false;
        return moved;
    }

    Json toJson() {
        Json json = new Json()
                .put("topic", partition.topic())
                .put("partition", partition.number())
                .put("offset", safe)
                .put("blind", blind)
                .put("unreadable", unreadable > 0 ? unreadable : null);
        Place place = furthestWhenSafe;
        return place == null
                ? json
                : json.put("log", place.transaction.log())
                        .put("id", place.transaction.id())
                        .put("rank", place.transaction.rank())
                        .put("step", place.step)
                        .put("tie", place.tie)
                        .put("order", place.order);
    }

    static PartitionTrack fromJson(Json json) {
        PartitionTrack track = new PartitionTrack(
                new KafkaPartition(json.text("topic"), json.integer("partition")), json.number("offset"));
        track.blind = json.flag("blind");
        track.unreadable = json.number("unreadable", 0);
        track.unreadableSinceChange = track.unreadable;
        if (json.has("log")) {
            Transaction transaction = new Transaction(json.text("log"), json.number("id"), json.number("rank"));
            track.last = new Place(transaction, json.number("step"), json.number("tie"), json.number("order"));
            track.furthest = track.last;
            track.furthestWhenSafe = track.last;
        }
        return track;
    }
}
