package io.varve.internal.log;

import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * How far a table has read a topic.
 *
 * @param topicId Kafka's id of the topic; empty if unknown
 * @param offsets the next offset of each partition
 * @param jobId the job that last moved the offsets; empty after a reset
 * @param settings the brokers and the decoder's settings, never a secret
 */
public record TopicPosition(String topicId, Map<Integer, Long> offsets, String jobId, Map<String, String> settings)
        implements Serializable {
    /** The position of a table that has not read the topic. Committing it makes the table forget the topic. */
    public static final TopicPosition NONE = new TopicPosition("", Map.of(), "", Map.of());

    public TopicPosition {
        offsets = Collections.unmodifiableMap(new TreeMap<>(offsets));
        settings = Collections.unmodifiableMap(new TreeMap<>(settings));
    }
}
