package io.varve.connectors.internal.kafka;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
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
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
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
            if (!(failure.getCause() instanceof TopicExistsException)) {
                throw new VarveException("Cannot use topic %s. %s".formatted(name, failure.getMessage()), failure);
            }
        }
    }

    public Map<TopicPartition, Long> firstOffsets(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.earliest());
    }

    /** Where each partition ends, or where its oldest open transaction starts. */
    public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
        return offsets(partitions, OffsetSpec.latest());
    }

    private Map<TopicPartition, Long> offsets(Collection<TopicPartition> partitions, OffsetSpec which) {
        Map<TopicPartition, OffsetSpec> request = new HashMap<>();
        partitions.forEach(partition -> request.put(partition, which));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        await(admin.listOffsets(request, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                        .all())
                .forEach((partition, found) -> offsets.put(partition, found.offset()));
        return offsets;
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
