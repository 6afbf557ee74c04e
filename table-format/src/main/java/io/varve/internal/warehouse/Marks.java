package io.varve.internal.warehouse;

import static java.util.Objects.requireNonNull;

import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Coverage;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * A topic that carries many tables has a <em>mark</em>. That is a hidden table whose offsets say how far the topic has
 * been read. It also has a {@link Trail} for each source table, which says where that table's messages lie below those
 * offsets.
 *
 * <p>The trails describe the topic, and not any job or table. So jobs with different filters can share one mark, and
 * the mark stays true when a table is dropped, reset or restored.
 */
final class Marks {
    /**
     * A pseudo-source whose trail covers the offsets that release 0.1.0 read, which kept no trails. A job reads those
     * offsets once more to learn the real trails.
     */
    static final SourceTable UNLISTED = new SourceTable("", "");

    private Marks() {}

    /** Makes sure that a topic has a mark with trails, and returns its folder. */
    static Storage open(Warehouse warehouse, KafkaTopic topic, Map<String, String> settings) {
        Log log = Warehouse.openHidden(warehouse.mark(topic.name()));
        addTrails(warehouse, log, topic.name());
        if (!log.cached().topics().containsKey(topic.name())) {
            // The mark is new, but the tables may not be, if someone deleted it. A table may then have had messages
            // between its own offset and Kafka's oldest, and its trail must show that.
            Map<SourceTable, Map<Integer, Trail>> trails = trailsOfTables(warehouse, topic.name(), topic.firsts());
            TopicPosition start = Positions.chosen(topic.id(), topic.firsts(), settings, Map.of())
                    .with(new Coverage(topic.isWhole(), trails));
            log.commit(base -> base.topics().containsKey(topic.name())
                    ? null
                    : Edit.of(Edit.Kind.OFFSETS).position(topic.name(), start).build());
        }
        return log.storage();
    }

    /** Gives trails to a mark of release 0.1.0, which has only offsets. It trusts the tables as they stand now. */
    static void addTrails(Warehouse warehouse, Log log, String topic) {
        if (!lacksTrails(log.cached().position(topic))) {
            return;
        }
        log.commit(base -> {
            TopicPosition held = base.position(topic);
            if (!lacksTrails(held)) {
                return null;
            }
            Map<SourceTable, Map<Integer, Trail>> trails = trailsOfTables(warehouse, topic, Map.of());
            Map<Integer, Trail> unlisted = new HashMap<>();
            held.offsets().forEach((partition, offset) -> unlisted.put(partition, new Trail(0, Trail.NONE, 0, offset)));
            trails.put(UNLISTED, unlisted);
            return Edit.of(Edit.Kind.OFFSETS)
                    .position(topic, held.with(new Coverage(true, trails)))
                    .build();
        });
    }

    private static boolean lacksTrails(TopicPosition held) {
        return !held.offsets().isEmpty() && held.coverage() == null;
    }

    /**
     * Makes trails from the tables' own offsets. Each says that its table holds all its messages below its offset, and
     * that the source may have more between there and {@code unknownBelow}.
     */
    private static Map<SourceTable, Map<Integer, Trail>> trailsOfTables(
            Warehouse warehouse, String topic, Map<Integer, Long> unknownBelow) {
        Map<SourceTable, Map<Integer, Trail>> all = new HashMap<>();
        for (Log log : warehouse.readableTables()) {
            TopicPosition position = log.cached().position(topic);
            String source = position.settings().get(Positions.SOURCE);
            if (source != null) {
                Map<Integer, Trail> trails = new HashMap<>();
                position.offsets()
                        .forEach((partition, offset) -> trails.put(
                                partition,
                                new Trail(
                                        0,
                                        offset,
                                        offset,
                                        Math.max(offset, unknownBelow.getOrDefault(partition, 0L)))));
                all.put(sourceIn(warehouse.nameOf(log.storage()), source), trails);
            }
        }
        return all;
    }

    /**
     * Splits a qualified name into its qualifier and its name. The name itself may contain dots, so the table's folder
     * is used to find where it begins.
     */
    private static SourceTable sourceIn(String folder, String qualifiedName) {
        for (int dot = qualifiedName.indexOf('.'); dot >= 0; dot = qualifiedName.indexOf('.', dot + 1)) {
            if (Warehouse.folderOf(qualifiedName.substring(dot + 1)).equals(folder)) {
                return new SourceTable(qualifiedName.substring(0, dot), qualifiedName.substring(dot + 1));
            }
        }
        return SourceTable.of(qualifiedName);
    }

    /**
     * Adjusts a reader's progress so that it can be committed to a hidden table, which another job may have moved
     * since. The progress then starts at the table's offsets, and never takes them back.
     *
     * <p>A mark must not have gaps. So progress that starts past a mark's offset is left as it is, and the commit
     * refuses it.
     */
    static TopicProgress onto(TopicPosition held, TopicProgress progress, TableWrite.Turn turn) {
        Map<Integer, Long> from = new HashMap<>(progress.from());
        Map<Integer, Long> to = new HashMap<>(progress.to());
        Map<Integer, Bookmark> bookmarks = new HashMap<>(progress.bookmarks());
        held.offsets().forEach((partition, offset) -> {
            if (from.containsKey(partition)
                    && (turn != TableWrite.Turn.MARK || requireNonNull(from.get(partition)) <= offset)) {
                from.put(partition, offset);
                if (offset > requireNonNull(to.get(partition))) {
                    to.put(partition, offset);
                    bookmarks.put(partition, held.bookmark(partition));
                }
            }
        });
        Coverage known = held.coverage();
        Coverage seen = progress.coverage();
        Coverage changed = known == null || seen == null ? null : changedBy(seen, known);
        return new TopicProgress(
                        progress.topic(),
                        progress.topicId(),
                        from,
                        to,
                        progress.settings(),
                        bookmarks,
                        changed,
                        progress.continued(),
                        progress.events())
                .addedTo(held);
    }

    /**
     * The trails that a commit must store: those that the reader has seen, each joined to the one that the mark has.
     */
    private static Coverage changedBy(Coverage seen, Coverage known) {
        Map<SourceTable, Map<Integer, Trail>> changed = new HashMap<>();
        seen.trails().forEach((source, trails) -> {
            Map<Integer, Trail> after = new HashMap<>();
            trails.forEach((partition, trail) -> {
                Trail before = known.trail(source, partition);
                after.put(partition, before == null ? trail : before.then(trail));
            });
            if (known.trails().size() < SourceTable.MOST_REMEMBERED
                    || known.trails().containsKey(source)
                    || trails.values().stream().anyMatch(trail -> trail.taken() != Trail.NONE)) {
                changed.put(source, after);
            }
        });
        return new Coverage(seen.whole() && changed.size() == seen.trails().size(), changed);
    }

    /**
     * The trails of a mark after a person has reset its offsets. Each trail is cut off at the new offset.
     *
     * @param givenUp by partition, the offset below which a source that has no table yet gives up its messages
     * @param hasTable whether a source has a table, whose own offsets then decide what it gives up
     */
    static Coverage afterReset(
            Coverage before, TopicPosition moved, TopicPosition givenUp, Predicate<SourceTable> hasTable) {
        Map<SourceTable, Map<Integer, Trail>> all = new HashMap<>();
        boolean whole = before.whole();
        for (Map.Entry<SourceTable, Map<Integer, Trail>> source :
                before.trails().entrySet()) {
            for (Map.Entry<Integer, Trail> entry : source.getValue().entrySet()) {
                long mark = moved.offset(entry.getKey());
                long start = givenUp.offset(entry.getKey());
                Trail trail = entry.getValue();
                if (!hasTable.test(source.getKey()) && trail.resumeAt(Trail.NONE, Long.MAX_VALUE) < start) {
                    trail = new Trail(start, Trail.NONE, start, trail.end());
                    whole = false;
                }
                if (trail.first() < Math.min(mark, trail.end())) {
                    all.computeIfAbsent(source.getKey(), unseen -> new HashMap<>())
                            .put(
                                    entry.getKey(),
                                    new Trail(
                                            trail.first(),
                                            Math.min(mark, trail.taken()),
                                            Math.min(mark, trail.through()),
                                            Math.min(mark, trail.end())));
                }
            }
        }
        return new Coverage(whole, all);
    }
}
