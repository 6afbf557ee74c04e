package io.varve.internal.events;

import io.varve.internal.history.Versions;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.warehouse.KafkaTopic;
import io.varve.internal.warehouse.Positions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds where one event lies in each partition of its topic. Each partition is in the source's order, so the messages
 * that follow the event are those after the last one that precedes it.
 *
 * <p>The search goes backwards from the table's offsets, in growing steps, and looks at every message. That costs no
 * more than reading those messages again, which comes next. A binary search would go astray where a connector has sent
 * changes twice, since positions then fall back.
 */
final class Boundary {
    private static final int FIRST_STEP = 1000;
    private static final int LONGEST_STEP = 100_000;

    /** A message that reached Kafka this long before the event happened precedes it, however the clocks differ. */
    private static final long CLOCK_MARGIN_MILLIS = 300_000;

    /** The event cannot be placed, for the reason in the message. */
    static final class Unplaceable extends Exception {
        Unplaceable(String reason) {
            super(reason);
        }
    }

    private final EventFeed feed;
    private final KafkaTopic topic;
    private final Log log;
    private final TopicPosition own;
    private final SourceEvent event;
    private final boolean sharedTopic;
    private boolean byTimeAlone;
    private boolean mayHaveExpired;
    private boolean followsSnapshotRow;
    private boolean sawSnapshotRow;
    private boolean reachedExpired;

    Boundary(EventFeed feed, KafkaTopic topic, Log log, TopicPosition own, SourceEvent event) {
        this.feed = feed;
        this.topic = topic;
        this.log = log;
        this.own = own;
        this.event = event;
        sharedTopic = Positions.isShared(own) || own.coverage() != null;
    }

    /** Whether a table that goes on from {@code resumed} has read all that Kafka holds from before the event. */
    boolean isPassedAt(TopicPosition resumed) {
        for (int partition : otherPartitions()) {
            boolean[] waits = {false};
            visit(partition, resumed.offset(partition), Long.MAX_VALUE, message -> {
                waits[0] = mayPrecede(message);
                return !waits[0] && message.kind() == SourceEvent.Kind.OTHER && !isOfAnotherTable(message);
            });
            if (waits[0]) {
                return false;
            }
        }
        return true;
    }

    private boolean mayPrecede(SourceEvent message) {
        if (isOwn(message) && event.kind().isSnapshot()) {
            return message.kind().isSnapshot()
                    || message.stamp().sentMillis() <= event.stamp().sentMillis();
        }
        SourceOrder.Side side = isOwn(message) ? SourceOrder.of(message, event) : SourceOrder.Side.UNKNOWN;
        return side == SourceOrder.Side.UNKNOWN
                ? message.stamp().kafkaMillis() <= event.stamp().kafkaMillis()
                : side == SourceOrder.Side.BEFORE;
    }

    /** For each partition, the offset from which the table's messages follow the event. */
    Map<Integer, Long> find() throws Unplaceable {
        boolean truncate = event.kind() == SourceEvent.Kind.TRUNCATE;
        long start = truncate ? event.offset() + 1 : event.offset();
        if (start < first(event.partition())) {
            throw new Unplaceable("Kafka no longer has the messages that followed it");
        }
        requireOneSource();
        Map<Integer, Long> starts = new TreeMap<>();
        starts.put(event.partition(), truncate ? start : searchBack(event.partition(), start));
        for (int partition : otherPartitions()) {
            starts.put(partition, searchBack(partition, Math.max(own.offset(partition), first(partition))));
        }
        return starts;
    }

    private long searchBack(int partition, long end) throws Unplaceable {
        boolean[] reachesEvent = {first(partition) == 0};
        long to = end;
        for (long step = FIRST_STEP; to > first(partition); step = Math.min(2 * step, LONGEST_STEP)) {
            Stretch stretch = new Stretch();
            visit(partition, to - step, to, message -> {
                reachesEvent[0] |= message.stamp().kafkaMillis() < event.stamp().kafkaMillis();
                return stretch.add(message);
            });
            requireOneSource(stretch.stranger);
            if (stretch.undecided != null) {
                throw new Unplaceable(("the topic has several partitions, and the feed has no source position that says"
                                + " whether the change at partition %s, offset %s came before it or after it")
                        .formatted(partition, stretch.undecided.offset()));
            }
            SourceEvent last = stretch.lastBefore;
            if (last != null) {
                followsSnapshotRow |=
                        isOwn(last) && last.kind().isSnapshot() && last.kind() != SourceEvent.Kind.SNAPSHOT_LAST;
                return last.offset() + 1;
            }
            to -= step;
        }
        reachedExpired |= first(partition) > 0;
        mayHaveExpired |= !reachesEvent[0] && wasReadSinceEvent(partition);
        return first(partition);
    }

    /** What some messages of one partition show, taken in order. */
    private final class Stretch {
        @Nullable
        SourceEvent lastBefore;

        @Nullable
        SourceEvent undecided;

        @Nullable
        SourceEvent stranger;

        boolean add(SourceEvent message) {
            stranger = isStranger(message) ? message : stranger;
            SourceOrder.Side side = isOwn(message) ? SourceOrder.of(message, event) : null;
            byTimeAlone |= side != null && !SourceOrder.havePositions(message.stamp(), event.stamp());
            if (side == SourceOrder.Side.BEFORE || isFromLongBefore(message)) {
                lastBefore = message;
                undecided = null;
            } else if (side == SourceOrder.Side.UNKNOWN) {
                undecided = message;
            }
            sawSnapshotRow |= side == SourceOrder.Side.AFTER && message.kind() == SourceEvent.Kind.SNAPSHOT_ROW;
            return true;
        }
    }

    private boolean isFromLongBefore(SourceEvent message) {
        SourceEvent.Stamp stamp = event.stamp();
        long happened =
                Math.min(stamp.kafkaMillis(), stamp.sourceMillis() > 0 ? stamp.sourceMillis() : stamp.sentMillis());
        return message.stamp().kafkaMillis() > 0 && message.stamp().kafkaMillis() < happened - CLOCK_MARGIN_MILLIS;
    }

    /** Whether the table has committed, since the event reached Kafka, messages that Kafka has dropped by now. */
    private boolean wasReadSinceEvent(int partition) {
        long since = Versions.versionAt(log, Instant.ofEpochMilli(event.stamp().kafkaMillis()))
                .orElse(log.oldestVersion());
        List<TopicProgress> reads = new ArrayList<>();
        log.read(
                since + 1,
                log.cached().version(),
                commit -> commit.edit().topics().stream()
                        .filter(read -> read.topic().equals(topic.name()))
                        .filter(read -> read.from().getOrDefault(partition, Long.MAX_VALUE)
                                < Math.min(first(partition), read.to().getOrDefault(partition, 0L)))
                        .forEach(reads::add));
        return !reads.isEmpty();
    }

    /** The partitions to watch once a truncate is applied. {@link #watch} goes on from these offsets. */
    Map<Integer, Long> toWatch(TopicPosition resumed) {
        Map<Integer, Long> offsets = new TreeMap<>();
        otherPartitions().forEach(partition -> offsets.put(partition, Math.max(0, resumed.offset(partition))));
        return offsets;
    }

    /**
     * Looks for changes from before an applied truncate that have reached the table only since. A partition need not be
     * watched any longer once it has a change that both happened after the truncate and was sent after it. Having
     * happened later is not enough, since a connector that goes back sends earlier changes after later ones.
     *
     * @return what is still to be watched, or null if a change from before the truncate has come
     */
    @Nullable
    Map<Integer, Long> watch(Map<Integer, Long> watched) {
        Map<Integer, Long> left = new TreeMap<>(watched);
        boolean[] late = {false};
        watched.forEach((partition, offset) -> {
            left.put(partition, Math.max(offset, own.offset(partition)));
            visit(partition, offset, own.offset(partition), message -> {
                late[0] |= isOwn(message) && SourceOrder.of(message, event) == SourceOrder.Side.BEFORE;
                long sentAfter = message.stamp().kafkaMillis() - event.stamp().kafkaMillis();
                if (sentAfter > (isOwn(message) ? 0 : CLOCK_MARGIN_MILLIS)) {
                    left.remove(partition);
                }
                return !late[0] && left.containsKey(partition);
            });
        });
        return late[0] ? null : left;
    }

    /** An event of one shard says nothing of the others' rows. The messages just before it show whether there are any. */
    private void requireOneSource() throws Unplaceable {
        if (log.cached().topics().size() > 1) {
            throw new Unplaceable("several topics feed the table, and its rows do not say which they came from");
        }
        if (log.cached().rules().findings().hasManyShards()) {
            throw new Unplaceable("several shards feed the table, and it concerns only one of them");
        }
        if (sharedTopic) {
            return;
        }
        if (event.source().hasShard(event.origin())) {
            throw new Unplaceable("it concerns only `%s`, and the table's rows do not say which shard they came from"
                    .formatted(event.origin()));
        }
        Stretch stretch = new Stretch();
        visit(event.partition(), event.offset() - FIRST_STEP, event.offset(), message -> {
            stretch.stranger = isStranger(message) ? message : null;
            return stretch.stranger == null;
        });
        requireOneSource(stretch.stranger);
    }

    private static void requireOneSource(@Nullable SourceEvent stranger) throws Unplaceable {
        if (stranger != null) {
            throw new Unplaceable("`%s` feeds the table too, and its rows do not say which source table they came from"
                    .formatted(stranger.origin().isEmpty() ? stranger.source() : stranger.origin()));
        }
    }

    /** Whether changes of other partitions were placed by the source's clock, for want of a position. */
    boolean byTimeAlone() {
        return byTimeAlone;
    }

    /** Whether the table may hold changes that follow the event, and that Kafka no longer has. */
    boolean mayHaveExpired() {
        return mayHaveExpired;
    }

    /**
     * Whether a snapshot may have rows before the boundary: one from the midst of a snapshot lies just before it, or the
     * search met such rows and then ran into what Kafka has dropped.
     */
    boolean mayCutSnapshot() {
        return followsSnapshotRow || (sawSnapshotRow && reachedExpired);
    }

    /** Whether the table has had nothing but messages that follow the event, as at a source's first snapshot. */
    boolean startsTable() {
        boolean[] earlier = {log.oldestVersion() > 0};
        for (int partition : topic.firsts().keySet()) {
            earlier[0] |= first(partition) > 0;
            if (!earlier[0]) {
                visit(partition, 0, own.offset(partition), message -> {
                    earlier[0] = isOwn(message) && SourceOrder.of(message, event) != SourceOrder.Side.AFTER;
                    return !isOwn(message);
                });
            }
        }
        if (!earlier[0]) {
            log.read(1, log.cached().version(), commit -> earlier[0] |= addsOtherRows(commit.edit()));
        }
        return !earlier[0];
    }

    private boolean addsOtherRows(Edit edit) {
        boolean fromTopic = !edit.topics().isEmpty()
                && edit.topics().stream()
                        .allMatch(read -> read.topic().equals(topic.name())
                                && read.topicId().equals(topic.id()));
        return !fromTopic && edit.kind() != Edit.Kind.COMPACT && !edit.added().isEmpty();
    }

    private boolean isOwn(SourceEvent message) {
        return message.kind() != SourceEvent.Kind.OTHER && !isOfAnotherTable(message);
    }

    private boolean isOfAnotherTable(SourceEvent message) {
        return sharedTopic && !message.source().equals(event.source());
    }

    private boolean isStranger(SourceEvent message) {
        boolean otherOrigin = !message.origin().isEmpty()
                && !event.origin().isEmpty()
                && !message.origin().equals(event.origin());
        return !sharedTopic
                && isOwn(message)
                && message.kind() != SourceEvent.Kind.TRUNCATE
                && (otherOrigin || !message.source().equals(event.source()));
    }

    private List<Integer> otherPartitions() {
        return topic.firsts().keySet().stream()
                .filter(partition -> partition != event.partition())
                .sorted()
                .toList();
    }

    private long first(int partition) {
        return topic.firsts().getOrDefault(partition, 0L);
    }

    private void visit(int partition, long from, long to, Predicate<SourceEvent> visitor) {
        long start = Math.max(from, first(partition));
        if (start < to) {
            feed.visit(topic.name(), partition, start, to, visitor);
        }
    }
}
