package io.varve.internal.log;

import static java.util.Objects.requireNonNullElse;

import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far a table has read a topic.
 *
 * @param topicId Kafka's id of the topic; empty if unknown
 * @param offsets the next offset of each partition
 * @param jobId the job that last moved the offsets; empty after a reset
 * @param settings the brokers and the decoder's settings, never a secret
 * @param coverage only in a topic's mark
 * @param events the truncates and snapshots that wait to be applied, and the last truncate that was
 */
public record TopicPosition(
        String topicId,
        Map<Integer, Long> offsets,
        String jobId,
        Map<String, String> settings,
        Map<Integer, Bookmark> bookmarks,
        @Nullable Coverage coverage,
        List<SourceEvent> events)
        implements Serializable {
    /** The position of a table that has not read the topic. Committing it makes the table forget the topic. */
    public static final TopicPosition NONE = new TopicPosition("", Map.of(), "", Map.of());

    public TopicPosition {
        offsets = Collections.unmodifiableMap(new TreeMap<>(offsets));
        settings = Collections.unmodifiableMap(new TreeMap<>(settings));
        bookmarks = Collections.unmodifiableMap(new TreeMap<>(bookmarks));
        events = List.copyOf(events);
    }

    public TopicPosition(String topicId, Map<Integer, Long> offsets, String jobId, Map<String, String> settings) {
        this(topicId, offsets, jobId, settings, Map.of(), null, List.of());
    }

    /** The next offset of a partition, or {@link Trail#NONE}. */
    public long offset(int partition) {
        return offsets.getOrDefault(partition, Trail.NONE);
    }

    public Bookmark bookmark(int partition) {
        return bookmarks.getOrDefault(partition, offsets.containsKey(partition) ? Bookmark.UNKNOWN : Bookmark.FRESH);
    }

    /** Whether it was reached in the topic of this id, and not in an earlier one of the same name. */
    public boolean isIn(String id) {
        return id.isEmpty() || topicId.isEmpty() || id.equals(topicId);
    }

    public TopicPosition withJob(String job) {
        return new TopicPosition(topicId, offsets, job, settings, bookmarks, coverage, events);
    }

    public TopicPosition with(Coverage trails) {
        return new TopicPosition(topicId, offsets, jobId, settings, bookmarks, trails, events);
    }

    /** This position, which a person chose, with those of an earlier one's events that will not be read again. */
    public TopicPosition keepingEventsOf(TopicPosition held) {
        List<SourceEvent> kept = held.events.stream()
                .filter(event -> held.isIn(topicId) && event.offset() < offset(event.partition()))
                .toList();
        return new TopicPosition(topicId, offsets, jobId, settings, bookmarks, coverage, kept);
    }

    TopicPosition after(TopicProgress progress, String job) {
        Map<Integer, Long> reached = new HashMap<>(offsets);
        reached.putAll(progress.to());
        Map<Integer, Bookmark> marked = new HashMap<>(bookmarks);
        marked.keySet().removeAll(progress.to().keySet());
        marked.putAll(progress.bookmarks());
        Coverage changed = progress.coverage();
        return new TopicPosition(
                progress.topicId(),
                reached,
                job.isEmpty() ? jobId : job,
                progress.settings(),
                marked,
                coverage == null || changed == null ? coverage : coverage.merge(changed, (old, now) -> now),
                requireNonNullElse(progress.events(), events));
    }
}
