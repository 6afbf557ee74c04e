package io.varve.internal.events;

import static java.util.Objects.requireNonNull;

import io.varve.error.InvalidInputException;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.TableRules;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.KafkaTopic;
import io.varve.internal.warehouse.Positions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies the truncates and new snapshots that tables have stored with their offsets. Not thread-safe.
 *
 * <p>Such an event arrives in one partition, while the readers of the others are ahead of it or behind it. The readers take
 * no notice. The event waits until the table has passed it in every partition, and then the messages that follow it are
 * read again. They are all that a truncated table holds, and their keys are all that a new snapshot keeps.
 *
 * <p>A table remembers its last truncate. If an earlier change reaches Kafka only afterwards, it is applied once more.
 */
public final class TableEvents {
    private static final Logger LOG = LoggerFactory.getLogger(TableEvents.class);

    private final EventFeed feed;

    /** The truncates in marks whose tables are known to have them. */
    private final Set<List<Object>> handedOver = new HashSet<>();

    public TableEvents(EventFeed feed) {
        this.feed = feed;
    }

    /** Whether a table has an event that waits, or a truncate before which a change may still come. */
    public static boolean hasWork(Snapshot snapshot) {
        return snapshot.topics().values().stream()
                .flatMap(position -> position.events().stream())
                .anyMatch(event -> event.watched() == null || !event.watched().isEmpty());
    }

    /**
     * Does all that is due for a table, or for the tables of a topic's mark.
     *
     * @return the tables whose events wait for other tables' commits too, and so are to be looked at after any
     * @throws InvalidInputException if a truncate cannot be applied, and the job is not to go on without it
     */
    public List<Log> settle(Log log) {
        List<Log> waiting = new ArrayList<>();
        log.latest().topics().forEach((topic, position) -> {
            if (position.coverage() != null) {
                position.events().forEach(event -> waiting.addAll(handOver(log, topic, event)));
            } else if (position.events().stream().anyMatch(event -> feed.takes(topic, event.source()))) {
                while (step(log, topic)) {
                    LOG.debug("Dealt with an event of {}.", log.storage().location());
                }
                if (log.cached().position(topic).events().stream().anyMatch(TableEvents::awaitsPartitions)) {
                    waiting.add(log);
                }
            }
        });
        return waiting;
    }

    private static boolean awaitsPartitions(SourceEvent event) {
        return event.isPending() && event.kind() != SourceEvent.Kind.SNAPSHOT_FIRST;
    }

    /** Deals with one event, and returns false if none is due. */
    private boolean step(Log log, String name) {
        TopicPosition held = log.latest().position(name);
        if (held.events().stream().noneMatch(event -> awaitsPartitions(event) || hasUnwatched(event, held))) {
            return false;
        }
        Positions.Standing standing = Positions.of(log);
        KafkaTopic topic = feed.describe(name);
        if (topic == null || !held.isIn(topic.id())) {
            // The readers report that.
            return false;
        }
        return new Step(log, topic, standing).take();
    }

    private static boolean hasUnwatched(SourceEvent event, TopicPosition held) {
        Map<Integer, Long> watched = event.watched();
        return watched != null && watched.entrySet().stream().anyMatch(at -> held.offset(at.getKey()) > at.getValue());
    }

    /** One look at a table's events in one topic. */
    private final class Step {
        private final Log log;
        private final KafkaTopic topic;
        private final TopicPosition own;
        private final TopicPosition resumed;
        private final boolean marksRows;

        Step(Log log, KafkaTopic topic, Positions.Standing standing) {
            this.log = log;
            this.topic = topic;
            own = standing.snapshot().position(topic.name());
            resumed = standing.positions().getOrDefault(topic.name(), own);
            marksRows = standing.snapshot().rules().mode() == TableRules.Mode.SOFT_DELETE;
        }

        /** Deals with one event, and returns false if none is due. Truncates come before snapshots. */
        boolean take() {
            SourceEvent applied = own.events().stream()
                    .filter(event -> !event.isPending())
                    .findFirst()
                    .orElse(null);
            List<SourceEvent> truncates = pending(SourceEvent.Kind.TRUNCATE);
            if (!truncates.isEmpty()) {
                return takeOneOf(truncates, applied);
            }
            if (applied != null && hasUnwatched(applied, own)) {
                return lookForLateChanges(applied);
            }
            return pending(SourceEvent.Kind.SNAPSHOT_LAST).stream()
                    .sorted(Comparator.comparingLong(last -> last.stamp().sentMillis()))
                    .filter(last -> boundary(last).isPassedAt(resumed))
                    .findFirst()
                    .map(this::replace)
                    .orElse(false);
        }

        /**
         * Applies one of the truncates that the table has passed in every partition. That is the last of them, which
         * makes the others needless. A soft-delete table applies the first instead, since it records which truncate
         * removed each row.
         */
        private boolean takeOneOf(List<SourceEvent> truncates, @Nullable SourceEvent applied) {
            SourceEvent chosen = null;
            for (SourceEvent truncate : truncates) {
                if (applied != null && SourceOrder.precedes(truncate, applied)) {
                    return change(events -> without(events, truncate::equals), null);
                }
                boolean preferred = chosen == null
                        || (marksRows
                                ? SourceOrder.precedes(truncate, chosen)
                                : SourceOrder.precedes(chosen, truncate));
                if (preferred && boundary(truncate).isPassedAt(resumed)) {
                    chosen = truncate;
                }
            }
            return chosen != null && truncate(chosen);
        }

        /** Applies a truncate once more if an earlier change has come since, and otherwise notes how far none has. */
        private boolean lookForLateChanges(SourceEvent applied) {
            Map<Integer, Long> left = boundary(applied).watch(requireNonNull(applied.watched()));
            if (left == null) {
                return truncate(applied);
            }
            return change(
                    events -> events.stream()
                            .map(event -> event.equals(applied) ? applied.watching(left) : event)
                            .toList(),
                    null);
        }

        private boolean truncate(SourceEvent truncate) {
            if (!feed.applies(log, truncate)) {
                return change(settling(truncate, Map.of()), null);
            }
            Boundary boundary = boundary(truncate);
            try {
                EventApplier applier = new EventApplier(
                        feed,
                        log,
                        topic.name(),
                        truncate,
                        boundary.find(),
                        settling(truncate, boundary.toWatch(resumed)));
                Notice notice = EventNotices.truncated(topic.name(), truncate, boundary);
                if (marksRows) {
                    applier.sweep(rows -> List.of(notice));
                } else {
                    applier.overwrite(notice);
                }
                LOG.info("{}: {}", log.storage().location(), notice.message());
                return true;
            } catch (Boundary.Unplaceable unplaceable) {
                Notice refusal = EventNotices.refused(topic.name(), truncate, String.valueOf(unplaceable.getMessage()));
                if (feed.goesOn(topic.name(), truncate.source())) {
                    return change(settling(truncate, Map.of()), refusal);
                }
                log.note(refusal);
                throw new InvalidInputException("%s: %s Go on with --on-truncate skip. %s"
                        .formatted(log.storage().location(), refusal.message(), refusal.advice()));
            }
        }

        /** Makes a truncate the one that the table remembers. */
        private UnaryOperator<List<SourceEvent>> settling(SourceEvent truncate, Map<Integer, Long> watched) {
            Predicate<SourceEvent> undone = event -> event.kind() == SourceEvent.Kind.TRUNCATE
                    && (!event.isPending() || event.isSameMessage(truncate) || SourceOrder.precedes(event, truncate));
            return events -> Stream.concat(without(events, undone).stream(), Stream.of(truncate.watching(watched)))
                    .toList();
        }

        /**
         * Removes the rows that a finished snapshot lacks. Debezium marks the only row of a one-row table as the last
         * and not as the first, so a last row with no first one may be the whole snapshot.
         */
        private boolean replace(SourceEvent last) {
            List<SourceEvent> firsts = pending(SourceEvent.Kind.SNAPSHOT_FIRST).stream()
                    .filter(first -> SourceOrder.startsSnapshotOf(first, last))
                    .toList();
            SourceEvent first = firsts.stream()
                    .reduce((one, other) -> SourceOrder.startsSnapshotOf(one, other) ? other : one)
                    .orElse(last);
            UnaryOperator<List<SourceEvent>> done =
                    events -> without(events, event -> event.equals(last) || firsts.contains(event));
            Boundary boundary = boundary(first);
            if (!feed.applies(log, last) || boundary.startsTable()) {
                return change(done, null);
            }
            try {
                Map<Integer, Long> starts = boundary.find();
                if (boundary.mayHaveExpired() || (firsts.isEmpty() && boundary.mayCutSnapshot())) {
                    throw new Boundary.Unplaceable("Kafka does not show where it began");
                }
                // Applying an earlier truncate again would bring back the rows that the snapshot removes.
                UnaryOperator<List<SourceEvent>> afterwards = events -> done.apply(events).stream()
                        .map(event -> event.isPending()
                                        || event.stamp().sentMillis()
                                                > first.stamp().sentMillis()
                                ? event
                                : event.watching(Map.of()))
                        .toList();
                new EventApplier(feed, log, topic.name(), last, starts, afterwards)
                        .sweep(rows ->
                                rows == 0 ? List.of() : List.of(EventNotices.replaced(topic.name(), first, rows)));
                return true;
            } catch (Boundary.Unplaceable unplaceable) {
                return change(
                        done, EventNotices.refused(topic.name(), first, String.valueOf(unplaceable.getMessage())));
            }
        }

        private List<SourceEvent> pending(SourceEvent.Kind kind) {
            return own.events().stream()
                    .filter(event -> event.isPending() && event.kind() == kind)
                    .toList();
        }

        private Boundary boundary(SourceEvent event) {
            return new Boundary(feed, topic, log, own, event);
        }

        private boolean change(UnaryOperator<List<SourceEvent>> change, @Nullable Notice notice) {
            changeEvents(log, topic.name(), change, notice);
            if (notice != null) {
                LOG.warn("{}: {} {}", log.storage().location(), notice.message(), notice.advice());
            }
            return true;
        }
    }

    /**
     * Gives a truncate from a topic's mark to its table. A truncate that is read before its table exists is stored in
     * the mark, since another partition may yet make the table from earlier rows. It stays in the mark afterwards: the
     * table's trail does not include it, so a table that is rewound would not read it again.
     *
     * @return the table, if it has been given the truncate now and must wait to apply it
     */
    private List<Log> handOver(Log mark, String topic, SourceEvent truncate) {
        if (!feed.takes(topic, truncate.source()) || handedOver.contains(List.of(topic, truncate))) {
            return List.of();
        }
        TopicPosition marked = mark.cached().position(topic);
        Storage folder = feed.tableOf(truncate.source());
        Log table = Log.exists(folder) ? Log.open(folder) : null;
        if (table == null || !Positions.isFedBy(table.cached().position(topic), truncate.source())) {
            boolean hadTable =
                    requireNonNull(marked.coverage())
                            .trails()
                            .getOrDefault(truncate.source(), Map.of())
                            .values()
                            .stream()
                            .anyMatch(trail -> trail.taken() != Trail.NONE || trail.through() < trail.end());
            KafkaTopic now = hadTable ? null : feed.describe(topic);
            if (now != null && new Boundary(feed, now, mark, marked, truncate).isPassedAt(marked)) {
                changeEvents(mark, topic, events -> without(events, truncate::equals), null);
            }
            return List.of();
        }
        Predicate<SourceEvent> supersedes =
                event -> event.kind() == SourceEvent.Kind.TRUNCATE && !SourceOrder.precedes(event, truncate);
        if (table.cached().rules().mode() != TableRules.Mode.LOG) {
            changeEvents(
                    table,
                    topic,
                    events -> events.stream().anyMatch(supersedes)
                            ? events
                            : Stream.concat(events.stream(), Stream.of(truncate))
                                    .toList(),
                    null);
        }
        List<Log> waiting = settle(table);
        handedOver.add(List.of(topic, truncate));
        return waiting;
    }

    private static List<SourceEvent> without(List<SourceEvent> events, Predicate<SourceEvent> unwanted) {
        return events.stream().filter(unwanted.negate()).toList();
    }

    private static void changeEvents(
            Log log, String topic, UnaryOperator<List<SourceEvent>> change, @Nullable Notice notice) {
        log.commit(base -> {
            TopicPosition held = base.position(topic);
            List<SourceEvent> events = change.apply(held.events());
            if (held.offsets().isEmpty() || events.equals(held.events())) {
                return null;
            }
            Edit.Builder edit =
                    Edit.of(Edit.Kind.OFFSETS).consumed("", 0, List.of(TopicProgress.ofEvents(topic, held, events)));
            return (notice == null ? edit : edit.notice(notice)).build();
        });
    }
}
