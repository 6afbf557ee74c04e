package io.varve.connectors.internal.kafka;

import io.varve.internal.log.TopicPosition;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** A topic as the brokers describe it. One that is deleted and made again has another id; an old broker gives none. */
public record Topic(String name, String id, int partitions) {
    /** Whether a table's position was reached in this topic, and not in an earlier one of its name. */
    public boolean issued(TopicPosition position) {
        return id.isEmpty() || position.topicId().isEmpty() || id.equals(position.topicId());
    }

    public List<TopicPartition> allPartitions() {
        return IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(name, partition))
                .toList();
    }
}
