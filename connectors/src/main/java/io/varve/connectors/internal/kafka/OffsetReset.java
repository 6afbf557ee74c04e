package io.varve.connectors.internal.kafka;

import io.varve.error.InvalidInputException;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.warehouse.Positions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out the position that a user's reset asks for, from what Kafka holds now. */
public final class OffsetReset {
    private static final Set<String> WORDS = Set.of("available", "earliest", "latest");
    private static final Pattern GIVEN = Pattern.compile("\\d{1,9}:\\d{1,18}");

    private final String where;
    private final String brokers;
    private final Topic topic;
    private final Map<Integer, Long> firsts = new HashMap<>();
    private final Map<Integer, Long> ends = new HashMap<>();
    private final Map<Integer, Long> given = new HashMap<>();

    private OffsetReset(String where, KafkaAccess kafka, String topicName) {
        this.where = where;
        brokers = kafka.brokers();
        if (!WORDS.contains(where)) {
            parse(where);
        }
        try (Brokers cluster = new Brokers(kafka)) {
            topic = Subscription.named(List.of(topicName))
                    .resolve(cluster)
                    .iterator()
                    .next();
            cluster.firstOffsets(topic.allPartitions()).forEach((at, offset) -> firsts.put(at.partition(), offset));
            cluster.endOffsets(topic.allPartitions()).forEach((at, offset) -> ends.put(at.partition(), offset));
        }
        given.forEach((partition, offset) -> {
            if (!isAvailable(partition, offset)) {
                throw new InvalidInputException(
                        "Topic %s has no offset %s in partition %s. Its partitions start at %s and end at %s."
                                .formatted(topicName, offset, partition, firsts, ends));
            }
        });
    }

    /** @param where {@code available}, {@code earliest}, {@code latest}, or pairs such as {@code 0:120,1:97} */
    public static OffsetReset to(String where, KafkaAccess kafka, String topic) {
        return new OffsetReset(where, kafka, topic);
    }

    private void parse(String pairs) {
        for (String pair : pairs.replace(" ", "").split(",", -1)) {
            if (!GIVEN.matcher(pair).matches()) {
                throw new InvalidInputException(("--reset cannot be `%s`. Choose from available, earliest, latest and"
                                + " forget, or give partitions and offsets, as in 0:120,1:97.")
                        .formatted(pairs));
            }
            String[] numbers = pair.split(":");
            given.put(Integer.valueOf(numbers[0]), Long.valueOf(numbers[1]));
        }
    }

    private boolean isAvailable(int partition, long offset) {
        return offset >= firsts.getOrDefault(partition, Long.MAX_VALUE) && offset <= ends.getOrDefault(partition, -1L);
    }

    /** The new position of a table that stands at {@code held}. */
    public TopicPosition from(@Nullable TopicPosition held) {
        Map<Integer, Long> offsets = new HashMap<>(where.equals("latest") ? ends : firsts);
        if (held != null && topic.issued(held) && !where.equals("earliest") && !where.equals("latest")) {
            held.offsets().forEach((partition, offset) -> {
                if (!given.isEmpty() || isAvailable(partition, offset)) {
                    offsets.put(partition, offset);
                }
            });
        }
        offsets.putAll(given);
        Map<String, String> settings = new HashMap<>(held == null ? Map.of() : held.settings());
        settings.put(Positions.BROKERS, brokers);
        return new TopicPosition(topic.id(), offsets, "", settings);
    }
}
