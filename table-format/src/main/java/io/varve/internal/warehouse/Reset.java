package io.varve.internal.warehouse;

import io.varve.internal.history.Restore;
import io.varve.internal.log.Coverage;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Moves the offsets of a table, or of all the tables of a warehouse, in one topic. The tables move first and the
 * topic's mark last. So if a reset is cut short, the job still fails with the error that called for it, and the reset
 * can be run again.
 */
public final class Reset {
    private final String topic;
    private final Warehouse warehouse;
    private final boolean wholeWarehouse;
    private final List<Log> readers;

    /** Where a person wants the offsets to be. */
    public interface Goal {
        /** The new position of a table that stands at {@code held}, which may be {@link TopicPosition#NONE}. */
        TopicPosition from(TopicPosition held);

        /**
         * Whether it moves only the offsets that Kafka can no longer resume from. The person has then not chosen which
         * messages to skip, so each table that loses some gets a notice.
         */
        boolean acceptsLoss();
    }

    /**
     * {@code tables} are the tables at {@code place}. If that is a single table, it need not have read the topic yet,
     * and the reset gives it the offsets to start from.
     */
    public Reset(Storage place, List<Log> tables, String topic) {
        this.topic = topic;
        wholeWarehouse = !Log.exists(place);
        warehouse = wholeWarehouse ? new Warehouse(place) : Warehouse.around(place);
        readers = tables.stream()
                .filter(log -> !wholeWarehouse || log.cached().topics().containsKey(topic))
                .toList();
    }

    /**
     * Restores a version together with its offsets. No mark has to move with it, since a mark's trails show a job that
     * the table now lags.
     */
    public static Snapshot rewind(Log log, Snapshot target) {
        log.cached().topics().keySet().forEach(topic -> new Reset(log.storage(), List.of(log), topic).markPosition());
        return Restore.to(log, target, Restore.Offsets.REWIND);
    }

    /** The stored positions that are to move. */
    public List<TopicPosition> positions() {
        return readers.stream().map(log -> log.cached().position(topic)).toList();
    }

    /** If the topic fed a table that was dropped, lets it be filled again from whatever Kafka has, and returns true. */
    public boolean forgetDropped() {
        boolean found = wholeWarehouse
                && readers.stream().allMatch(log -> Warehouse.isHidden(log.cached()))
                && warehouse.claims().forgetFilled(topic);
        if (found) {
            releaseStops();
        }
        return found;
    }

    public void forget() {
        markPosition();
        readers.forEach(log -> log.commit(base ->
                Edit.of(Edit.Kind.OFFSETS).position(topic, TopicPosition.NONE).build()));
        readers.forEach(log -> Claims.forgetOrigin(log.storage()));
        releaseStops();
    }

    public void to(Goal goal) {
        TopicPosition mark = markPosition();
        boolean topicLost = readers.stream().anyMatch(log -> isMark(log) && hasLoss(log.cached()));
        for (Log log : readers) {
            if (isMark(log)) {
                resetMark(log, goal);
            } else {
                log.commit(base -> {
                    TopicPosition held = base.position(topic);
                    TopicPosition moved = goal.from(held).keepingEventsOf(held);
                    Edit.Builder edit = Edit.of(Edit.Kind.OFFSETS).position(topic, moved);
                    boolean lost = goal.acceptsLoss()
                            ? topicLost || hasLoss(base) || skips(held, mark, moved)
                            : wholeWarehouse && jumpsAhead(held, mark, moved);
                    if (lost && !Warehouse.isHidden(base)) {
                        edit.notice(LostPosition.gapAccepted(topic));
                    }
                    return edit.build();
                });
            }
        }
        releaseStops();
    }

    /** Whether a job has stopped this table because of its position in the topic, as opposed to a bad message. */
    private boolean hasLoss(Snapshot snapshot) {
        return snapshot.alerts().stops().stream()
                .anyMatch(stop -> stop.table().isEmpty() && stop.topic().equals(topic) && !stop.atMessage());
    }

    /**
     * Whether the new position is in another topic, passes over unread messages, or goes back because Kafka has lost
     * some.
     */
    private static boolean skips(TopicPosition held, TopicPosition mark, TopicPosition moved) {
        TopicPosition resumed = Positions.resume(held, mark);
        return !held.isIn(moved.topicId())
                || resumed.offsets().keySet().stream()
                        .anyMatch(partition -> moved.offset(partition) > resumed.offset(partition)
                                || moved.offset(partition) < held.offset(partition));
    }

    /**
     * Whether the reset moves a lagging table past messages that it lacks. The person may have chosen the offsets by
     * the mark, without knowing that this table is behind it.
     */
    private static boolean jumpsAhead(TopicPosition held, TopicPosition mark, TopicPosition moved) {
        return Positions.resume(held, mark).offsets().entrySet().stream()
                .anyMatch(at -> at.getValue() < Math.min(mark.offset(at.getKey()), moved.offset(at.getKey())));
    }

    private void resetMark(Log log, Goal goal) {
        Set<String> fed = warehouse.readableTables().stream()
                .map(table -> table.cached().position(topic).settings().getOrDefault(Positions.SOURCE, "."))
                .collect(Collectors.toSet());
        log.commit(base -> {
            TopicPosition held = base.position(topic);
            TopicPosition moved = goal.from(held).keepingEventsOf(held);
            Coverage known = held.coverage();
            Coverage coverage = known == null || !held.isIn(moved.topicId())
                    ? new Coverage(true, Map.of())
                    : Marks.afterReset(
                            known,
                            moved,
                            wholeWarehouse ? goal.from(TopicPosition.NONE) : TopicPosition.NONE,
                            source -> fed.contains(source.qualifiedName()));
            boolean skipsUnseen = moved.offsets().keySet().stream()
                    .anyMatch(partition -> moved.offset(partition)
                            > (held.isIn(moved.topicId()) ? Math.max(0, held.offset(partition)) : 0));
            return Edit.of(Edit.Kind.OFFSETS)
                    .position(topic, moved.with(new Coverage(coverage.whole() && !skipsUnseen, coverage.trails())))
                    .build();
        });
    }

    private boolean isMark(Log log) {
        return log.storage().location().equals(warehouse.mark(topic).location());
    }

    /** The position of the topic's mark, if it has one. An old mark gets its trails now, before any table moves. */
    private TopicPosition markPosition() {
        boolean shared = readers.stream()
                .anyMatch(log -> isMark(log) || Positions.isShared(log.cached().position(topic)));
        if (!shared || !Log.exists(warehouse.mark(topic))) {
            return TopicPosition.NONE;
        }
        Log mark = Log.open(warehouse.mark(topic));
        Marks.addTrails(warehouse, mark, topic);
        return mark.cached().position(topic);
    }

    private void releaseStops() {
        if (wholeWarehouse) {
            Stops.release(warehouse, stop -> stop.topic().equals(topic));
        }
    }
}
