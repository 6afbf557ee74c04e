package io.varve.connectors.internal.kafka;

import static java.util.Objects.requireNonNull;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.internal.log.Bookmark;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Asks Kafka about its topics. Every call fails with one of Varve's errors if the brokers stay silent. */
public final class Brokers implements AutoCloseable {
    private final KafkaAccess kafka;
    private final Admin admin;

    public Brokers(KafkaAccess kafka) {
        this.kafka = kafka;
        admin = kafka.admin();
    }

    /** The names of all topics but Kafka's own. */
    Set<String> topicNames() {
        return await(admin.listTopics().names());
    }

    /** Leaves out the topics that do not exist. */
    public Map<String, Topic> describe(Collection<String> names) {
        Map<String, Topic> topics = new TreeMap<>();
        admin.describeTopics(names).topicNameValues().forEach((name, answer) -> {
            try {
                TopicDescription topic = await(answer);
                Uuid id = topic.topicId();
                topics.put(
                        name,
                        new Topic(
                                name,
                                id == null || id.equals(Uuid.ZERO_UUID) ? "" : id.toString(),
                                topic.partitions().size()));
            } catch (StorageException failure) {
                if (!(failure.getCause() instanceof UnknownTopicOrPartitionException)) {
                    throw failure;
                }
            }
        });
        return topics;
    }

    /** Makes a compacted topic, unless there is a topic of that name. */
    void createCompacted(String name) {
        try {
            if (!topicNames().contains(name)) {
                NewTopic wanted = new NewTopic(name, Optional.empty(), Optional.empty());
                await(admin.createTopics(List.of(wanted.configs(Map.of("cleanup.policy", "compact"))))
                        .all());
            }
        } catch (VarveException failure) {
            String message = "Cannot use topic %s. %s".formatted(name, failure.getMessage());
            if (!(failure.getCause() instanceof TopicExistsException)) {
                throw failure instanceof StorageException
                        ? new StorageException(message, failure)
                        : new VarveException(message, failure);
            }
        }
    }

    /** What Kafka holds now of each partition of the topics. */
    public Map<TopicPartition, Extent> extents(Collection<Topic> topics) {
        List<TopicPartition> partitions =
                topics.stream().flatMap(topic -> topic.allPartitions().stream()).toList();
        Map<TopicPartition, ListOffsetsResultInfo> firsts = offsets(partitions, OffsetSpec.earliest());
        Map<TopicPartition, Extent> extents = new HashMap<>();
        offsets(partitions, OffsetSpec.latest())
                .forEach((partition, end) -> extents.put(
                        partition,
                        new Extent(
                                requireNonNull(firsts.get(partition)).offset(),
                                end.offset(),
                                end.leaderEpoch().orElse(Bookmark.NO_EPOCH))));
        return extents;
    }

    private Map<TopicPartition, ListOffsetsResultInfo> offsets(
            Collection<TopicPartition> partitions, OffsetSpec which) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        partitions.forEach(partition -> request.put(partition, which));
        return await(admin.listOffsets(request, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .all());
    }

    /**
     * For each compacted topic among these, the least time for which Kafka keeps a delete.
     *
     * @param unreadable hears of each topic whose settings the brokers refuse to show
     */
    public Map<String, Long> deleteRetentionMillis(Collection<String> topics, Consumer<String> unreadable) {
        Map<String, Long> retentions = new HashMap<>();
        admin.describeConfigs(topics.stream()
                        .map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name))
                        .toList())
                .values()
                .forEach((topic, answer) -> {
                    try {
                        Config config = await(answer);
                        if (setting(config, "cleanup.policy", "").contains("compact")) {
                            long kept = Long.parseLong(setting(config, "delete.retention.ms", "0"));
                            long spared = Long.parseLong(setting(config, "min.compaction.lag.ms", "0"));
                            retentions.put(topic.name(), Math.max(kept, spared));
                        }
                    } catch (VarveException refused) {
                        if (refused instanceof StorageException failure && KafkaAccess.isOutage(failure)) {
                            throw refused;
                        }
                        unreadable.accept(topic.name());
                    }
                });
        return retentions;
    }

    private static String setting(Config config, String name, String otherwise) {
        ConfigEntry entry = config.get(name);
        return entry == null || entry.value() == null ? otherwise : entry.value();
    }

    private <T> T await(KafkaFuture<T> answer) {
        try {
            return answer.get();
        } catch (ExecutionException failure) {
            throw kafka.explain(Objects.requireNonNullElse(failure.getCause(), failure));
        } catch (InterruptedException interrupted) {
            throw new InterruptException(interrupted);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
