package io.varve.connectors.internal.kafka;

import static java.util.Objects.requireNonNull;

import io.varve.error.VarveException;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.warehouse.Status;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures how far tables are behind their topics. It asks each cluster once, for all its topics together. */
public final class Lags {
    private static final Logger LOG = LoggerFactory.getLogger(Lags.class);

    /** A person or a monitor is waiting, and can do without the lag. */
    private static final Map<String, String> IMPATIENT = Map.of("request.timeout.ms", "5000");

    private final StoredKafka kafka;
    private final Map<KafkaAccess, Cluster> clusters = new HashMap<>();

    private record Cluster(Map<String, Topic> topics, Map<TopicPartition, Extent> extents) {}

    public Lags(List<Status> tables, StoredKafka stored) {
        kafka = stored.withDefaults(IMPATIENT);
        Map<KafkaAccess, Set<String>> topics = new HashMap<>();
        tables.forEach(table -> table.positions().forEach((topic, position) -> {
            if (kafka.knows(position)) {
                topics.computeIfAbsent(kafka.of(topic, position), unseen -> new TreeSet<>())
                        .add(topic);
            }
        }));
        topics.forEach((address, names) -> {
            try (Brokers cluster = new Brokers(address)) {
                Map<String, Topic> found = cluster.describe(names);
                clusters.put(address, new Cluster(found, cluster.extents(found.values())));
            } catch (VarveException silent) {
                LOG.warn("The lag is unknown. {}", silent.getMessage());
            }
        });
    }

    /** The count is of offsets, so it includes transaction markers, and in a shared topic the other tables' messages. */
    public Status.Lag of(Status table) {
        long messages = 0;
        String loss = null;
        for (Map.Entry<String, TopicPosition> entry : table.positions().entrySet()) {
            TopicPosition position = entry.getValue();
            Cluster cluster = kafka.knows(position) ? clusters.get(kafka.of(entry.getKey(), position)) : null;
            if (cluster == null) {
                return new Status.Lag(null, null);
            }
            Topic topic = cluster.topics.get(entry.getKey());
            if (topic == null || !position.isIn(topic.id())) {
                return new Status.Lag(
                        null, "Kafka no longer has the topic %s that fed the table.".formatted(entry.getKey()));
            }
            for (TopicPartition partition : topic.allPartitions()) {
                Extent extent = requireNonNull(cluster.extents.get(partition));
                long offset = position.offsets().getOrDefault(partition.partition(), extent.first());
                messages += Math.max(0, extent.end() - offset);
                if (!extent.reaches(offset)) {
                    loss =
                            "The table needs offset %s of topic %s, partition %s, which Kafka no longer has: see `varve offsets --help`."
                                    .formatted(offset, topic.name(), partition.partition());
                }
            }
        }
        return new Status.Lag(table.standing() == null ? null : messages, loss);
    }
}
