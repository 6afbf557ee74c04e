package io.varve.connectors.internal.kafka;

import io.varve.internal.warehouse.KafkaTopic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** A topic as the brokers describe it. One that is deleted and made again has another id; an old broker gives none. */
public record Topic(String name, String id, int partitions) {
    public List<TopicPartition> allPartitions() {
        return IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(name, partition))
                .toList();
    }

    /** The topic as a ledger sees it. {@code extents} must hold each of its partitions. */
    public KafkaTopic withStarts(Map<TopicPartition, Extent> extents) {
        return new KafkaTopic(
                name,
                id,
                allPartitions().stream()
                        .collect(Collectors.toMap(
                                TopicPartition::partition,
                                partition -> Objects.requireNonNull(extents.get(partition))
                                        .first())));
    }
}
