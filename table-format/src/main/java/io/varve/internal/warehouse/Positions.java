package io.varve.internal.warehouse;

import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Coverage;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.Stop;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Works out the offsets from which a job would resume each table. An instance reads each topic's mark once. Thread-safe. */
public final class Positions {
    /** The stored setting that has a topic's brokers. */
    public static final String BROKERS = "brokers";

    /** The stored setting that says which of a topic's many tables this one is. */
    public static final String SOURCE = "source";

    private final Map<String, Mark> marks = new ConcurrentHashMap<>();

    /** @param snapshot null if the topic has no mark */
    private record Mark(@Nullable Snapshot snapshot, long readNanos) {}

    /** A table at one version, and the position from which a job would resume it in each of its topics. */
    public record Standing(Snapshot snapshot, Map<String, TopicPosition> positions, List<Stop> topicStops) {}

    /** For a single table, whose log has just been read. */
    public static Standing of(Log log) {
        return new Positions().of(log, System.nanoTime());
    }

    /**
     * In a shared topic, a quiet table's own offsets stay behind. It resumes at the topic's mark if the mark shows that it lacks
     * no message below it.
     *
     * @param askedNanos the {@link System#nanoTime} just before the caller read the log
     */
    public Standing of(Log log, long askedNanos) {
        Map<String, Snapshot> shared = new HashMap<>();
        boolean markIsNewer = false;
        for (Map.Entry<String, TopicPosition> topic : log.cached().topics().entrySet()) {
            Mark mark = isShared(topic.getValue())
                    ? mark(Warehouse.around(log.storage()).mark(topic.getKey()))
                    : null;
            if (mark != null && mark.snapshot != null) {
                shared.put(topic.getKey(), mark.snapshot);
                markIsNewer |= mark.readNanos - askedNanos >= 0;
            }
        }
        // A job commits a mark after its tables. A table that was read before the mark would seem to lag, so it is read
        // again.
        Snapshot snapshot = markIsNewer ? log.latest() : log.cached();
        Map<String, TopicPosition> positions = new TreeMap<>(snapshot.topics());
        List<Stop> stops = new ArrayList<>();
        shared.forEach((topic, mark) -> {
            positions.computeIfPresent(topic, (same, own) -> resume(own, mark.position(topic)));
            stops.addAll(mark.alerts().stops());
        });
        return new Standing(snapshot, positions, stops);
    }

    private Mark mark(Storage folder) {
        return marks.computeIfAbsent(
                folder.location(),
                unread -> new Mark(Log.exists(folder) ? Log.open(folder).cached() : null, System.nanoTime()));
    }

    /** Where a table at {@code own} resumes a shared topic whose mark is at {@code mark}. */
    static TopicPosition resume(TopicPosition own, TopicPosition mark) {
        if (!mark.isIn(own.topicId())) {
            return own;
        }
        Map<Integer, Trail> trails = new HashMap<>();
        Coverage coverage = mark.coverage();
        if (coverage != null) {
            coverage.trails().forEach((source, found) -> {
                if (isFedBy(own, source)) {
                    trails.putAll(found);
                }
            });
        }
        Map<Integer, Long> offsets = new HashMap<>(own.offsets());
        mark.offsets().forEach((partition, offset) -> {
            Trail trail = trails.get(partition);
            offsets.put(
                    partition,
                    trail == null
                            ? Math.max(own.offset(partition), offset)
                            : trail.resumeAt(own.offset(partition), offset));
        });
        return new TopicPosition(own.topicId(), offsets, own.jobId(), own.settings());
    }

    /** Whether a table's position is in a topic that carries many tables. */
    public static boolean isShared(TopicPosition position) {
        return position.settings().containsKey(SOURCE);
    }

    /** The source table that has fed a table from a topic. A topic of one table is named after its source. */
    public static SourceTable sourceOf(String topic, TopicPosition position) {
        return SourceTable.of(position.settings().getOrDefault(SOURCE, topic));
    }

    /** Whether a position in a shared topic was reached for this source, as far as the position says. */
    public static boolean isFedBy(TopicPosition position, SourceTable source) {
        return source.qualifiedName().equals(position.settings().get(SOURCE));
    }

    /** A position that a person chose, or at which a topic is first read. Partitions that stay keep their bookmarks. */
    public static TopicPosition chosen(
            String topicId, Map<Integer, Long> offsets, Map<String, String> settings, Map<Integer, Bookmark> kept) {
        Map<Integer, Bookmark> bookmarks = new HashMap<>(kept);
        offsets.keySet().forEach(partition -> bookmarks.putIfAbsent(partition, Bookmark.FRESH));
        return new TopicPosition(topicId, offsets, "", settings, bookmarks, null, List.of());
    }
}
