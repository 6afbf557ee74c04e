package io.varve.connectors.internal.kafka;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** A topic as the brokers describe it. One that is deleted and made again has another id; an old broker gives none. */
public record Topic(String name, String id, int partitions) {
    public List<TopicPartition> allPartitions() {
        return IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(name, partition))
                .toList();
    }
}
