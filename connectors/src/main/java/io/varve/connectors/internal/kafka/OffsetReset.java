package io.varve.connectors.internal.kafka;

import io.varve.error.InvalidInputException;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Reset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/** Works out the position that a user's reset asks for, from what Kafka holds now. */
public final class OffsetReset implements Reset.Goal {
    private static final Set<String> WORDS = Set.of("available", "earliest", "latest");
    private static final Pattern GIVEN = Pattern.compile("\\d{1,9}:\\d{1,18}");

    private final String where;
    private final KafkaAccess kafka;
    private final Topic topic;
    private final Map<Integer, Extent> extents = new TreeMap<>();
    private final Map<Integer, Long> given = new HashMap<>();

    private OffsetReset(String where, KafkaAccess kafka, String topicName) {
        this.where = where;
        this.kafka = kafka;
        if (!WORDS.contains(where)) {
            parse(where);
        }
        try (Brokers cluster = new Brokers(kafka)) {
            topic = Subscription.named(List.of(topicName))
                    .resolve(cluster)
                    .iterator()
                    .next();
            cluster.extents(List.of(topic)).forEach((at, extent) -> extents.put(at.partition(), extent));
        }
        given.forEach((partition, offset) -> {
            if (!isAvailable(partition, offset)) {
                throw new InvalidInputException(
                        "Topic %s has no offset %s in partition %s. Its partitions start at %s and end at %s."
                                .formatted(topicName, offset, partition, each(Extent::first), each(Extent::end)));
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
        Extent extent = extents.get(partition);
        return extent != null && extent.reaches(offset);
    }

    private Map<Integer, Long> each(ToLongFunction<Extent> offset) {
        Map<Integer, Long> offsets = new TreeMap<>();
        extents.forEach((partition, extent) -> offsets.put(partition, offset.applyAsLong(extent)));
        return offsets;
    }

    @Override
    public boolean acceptsLoss() {
        return where.equals("available");
    }

    @Override
    public TopicPosition from(TopicPosition held) {
        Map<Integer, Long> offsets = each(where.equals("latest") ? Extent::end : Extent::first);
        Map<Integer, Bookmark> untouched = new HashMap<>();
        if (held.isIn(topic.id()) && acceptsLoss()) {
            Map<TopicPartition, Long> partings = partings(held);
            held.offsets().forEach((partition, offset) -> {
                long shared = partings.getOrDefault(new TopicPartition(topic.name(), partition), offset);
                if (isAvailable(partition, shared)) {
                    offsets.put(partition, shared);
                }
            });
        } else if (held.isIn(topic.id()) && !given.isEmpty()) {
            offsets.putAll(held.offsets());
            held.offsets().keySet().forEach(partition -> untouched.put(partition, held.bookmark(partition)));
            untouched.keySet().removeAll(given.keySet());
        }
        offsets.putAll(given);
        Map<String, String> settings = new HashMap<>(held.settings());
        settings.put(Positions.BROKERS, kafka.brokers());
        return Positions.chosen(topic.id(), offsets, settings, untouched);
    }

    private Map<TopicPartition, Long> partings(TopicPosition held) {
        Map<TopicPartition, Partings.Reached> reached = new HashMap<>();
        extents.forEach((partition, extent) -> {
            if (extent.mayHaveParted(held.bookmark(partition))) {
                reached.put(
                        new TopicPartition(topic.name(), partition),
                        new Partings.Reached(
                                held.offset(partition), held.bookmark(partition).epoch()));
            }
        });
        return Partings.find(kafka, reached);
    }
}
