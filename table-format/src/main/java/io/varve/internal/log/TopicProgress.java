package io.varve.internal.log;

import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The offsets that one commit consumed. Partitions that it does not name stay where they are.
 *
 * @param coverage for a topic's mark: on the way to the commit, what a reader saw; in the log, the trails that changed
 * @param continued the partitions in which the table must have an offset already; this is not stored
 */
public record TopicProgress(
        String topic,
        String topicId,
        Map<Integer, Long> from,
        Map<Integer, Long> to,
        Map<String, String> settings,
        Map<Integer, Bookmark> bookmarks,
        @Nullable Coverage coverage,
        Set<Integer> continued)
        implements Serializable {
    public TopicProgress {
        from = Collections.unmodifiableMap(new TreeMap<>(from));
        to = Collections.unmodifiableMap(new TreeMap<>(to));
        settings = Collections.unmodifiableMap(new TreeMap<>(settings));
        bookmarks = Collections.unmodifiableMap(new TreeMap<>(bookmarks));
        continued = Set.copyOf(continued);
    }

    public TopicProgress(
            String topic,
            String topicId,
            Map<Integer, Long> from,
            Map<Integer, Long> to,
            Map<String, String> settings) {
        this(topic, topicId, from, to, settings, Map.of(), null, Set.of());
    }

    /** Whether it does no more than note where some partitions start. */
    public boolean isIdle() {
        return from.equals(to) && (coverage == null || coverage.trails().isEmpty());
    }

    /** This progress and then a later one. */
    public TopicProgress plus(TopicProgress later) {
        Set<Integer> needed = new HashSet<>(later.continued);
        needed.removeAll(from.keySet());
        needed.addAll(continued);
        return new TopicProgress(
                topic,
                later.topicId,
                over(later.from, from),
                over(to, later.to),
                later.settings,
                over(bookmarks, later.bookmarks),
                coverage == null || later.coverage == null ? coverage : coverage.merge(later.coverage, Trail::then),
                needed);
    }

    private static <T> Map<Integer, T> over(Map<Integer, T> under, Map<Integer, T> winning) {
        Map<Integer, T> both = new HashMap<>(under);
        both.putAll(winning);
        return both;
    }
}
