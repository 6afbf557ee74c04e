package io.varve.connectors.internal.kafka;

import io.varve.connectors.internal.decode.Message;
import io.varve.error.InvalidInputException;
import io.varve.internal.delta.Reject;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.warehouse.Positions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Fetches single messages again. The reject of a table with private columns keeps only the message's position. */
public final class WithheldMessages implements AutoCloseable {
    private final @Nullable String brokers;
    private final Map<String, String> properties;
    private final Map<String, Fetcher> fetchers = new HashMap<>();

    /** @param brokers Kafka's address, if it is not the one that the table was fed from */
    public WithheldMessages(@Nullable String brokers, Map<String, String> properties) {
        this.brokers = brokers;
        this.properties = properties;
    }

    /** Null if Kafka no longer has the message. The next call overwrites the one that it returns. */
    public @Nullable Message fetch(Reject reject, TopicPosition position) {
        String address = brokers != null ? brokers : position.settings().get(Positions.BROKERS);
        if (address == null) {
            throw new InvalidInputException(
                    "The table does not say where the topic " + reject.topic() + " is. Give --brokers.");
        }
        Fetcher fetcher = fetchers.computeIfAbsent(address, unused -> new Fetcher(quick(address)));
        TopicPartition partition = new TopicPartition(reject.topic(), reject.partition());
        fetcher.assign(Set.of(partition));
        fetcher.read(partition, reject.offset(), reject.offset() + 1);
        try {
            List<Fetcher.Batch> batches = fetcher.poll(KafkaAccess.PATIENCE);
            if (batches.isEmpty()) {
                throw quick(address).explain(new TimeoutException());
            }
            Message message = batches.get(0).next();
            // Another time shows another message, of a topic that was made again.
            return message != null && message.timestampMillis() == reject.timestamp() ? message : null;
        } catch (Fetcher.OffsetGone gone) {
            return null;
        }
    }

    /** Each fetch is for one message, so it should neither wait for more nor bring them. */
    private KafkaAccess quick(String address) {
        Map<String, String> all =
                new HashMap<>(Map.of("fetch.max.wait.ms", "10", "max.partition.fetch.bytes", "65536"));
        all.putAll(properties);
        return KafkaAccess.toRead(address, all);
    }

    @Override
    public void close() {
        fetchers.values().forEach(Fetcher::close);
    }
}
