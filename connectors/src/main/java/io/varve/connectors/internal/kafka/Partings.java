package io.varve.connectors.internal.kafka;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Finds where Kafka's log parts from the one that a table has read, by the leader epoch of the last message read. */
public final class Partings {
    private Partings() {}

    /** An offset that was read up to, and the leader epoch of the message before it. */
    public record Reached(long offset, int epoch) {}

    /** For each partition whose log was truncated below the offset reached, the first offset that differs. */
    public static Map<TopicPartition, Long> find(KafkaAccess kafka, Map<TopicPartition, Reached> reached) {
        Map<TopicPartition, Long> partings = new HashMap<>();
        if (reached.isEmpty()) {
            return partings;
        }
        KafkaConsumer<?, ?> consumer = kafka.consumer();
        try {
            consumer.assign(reached.keySet());
            // This finds the leaders. The consumer would not check the epoch of a partition whose leader it does not
            // know.
            consumer.endOffsets(reached.keySet(), KafkaAccess.PATIENCE);
            reached.forEach((partition, at) ->
                    consumer.seek(partition, new OffsetAndMetadata(at.offset, Optional.of(at.epoch), "")));
            Deque<TopicPartition> unchecked = new ArrayDeque<>(reached.keySet());
            while (!unchecked.isEmpty()) {
                try {
                    // The consumer gives no position before the leader has confirmed its epoch.
                    consumer.position(unchecked.getFirst(), KafkaAccess.PATIENCE);
                    unchecked.removeFirst();
                } catch (LogTruncationException truncated) {
                    for (TopicPartition partition : truncated.partitions()) {
                        OffsetAndMetadata parting = truncated.divergentOffsets().get(partition);
                        partings.put(partition, parting == null ? 0 : parting.offset());
                        consumer.seek(partition, 0);
                    }
                }
            }
            return partings;
        } catch (KafkaException failure) {
            throw kafka.explain(failure);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
