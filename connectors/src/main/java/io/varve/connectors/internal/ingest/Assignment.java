package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.kafka.Brokers;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.LostPosition;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a fetcher on its reader's share of the partitions, each from where its table ends. */
final class Assignment implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Assignment.class);

    private final Ingestion ingestion;
    private final Share share;
    private final Fetcher fetcher;
    private final Dispatcher dispatcher;
    private final Brokers brokers;
    private final Map<String, Topic> topics = new HashMap<>();
    private final Set<TopicPartition> assigned = new HashSet<>();

    Assignment(Ingestion ingestion, Share share, Fetcher fetcher, Dispatcher dispatcher) {
        this.ingestion = ingestion;
        this.share = share;
        this.fetcher = fetcher;
        this.dispatcher = dispatcher;
        brokers = new Brokers(ingestion.kafka());
    }

    /** Takes on the partitions that are new. It changes nothing if Kafka fails, so it can be called again. */
    void discover() {
        Map<String, Topic> now = new HashMap<>();
        ingestion.topics(brokers).forEach(topic -> now.put(topic.name(), topic));
        dropDeleted(now);
        requireSame(now);
        List<TopicPartition> fresh = now.values().stream()
                .flatMap(topic -> topic.allPartitions().stream())
                .filter(partition -> share.includes(partition) && !assigned.contains(partition))
                .toList();
        if (fresh.isEmpty()) {
            return;
        }
        // The tables are read before Kafka's ends, or a twin's commit could seem to lie past them.
        for (TopicPartition partition : fresh) {
            dispatcher.open(requireNonNull(now.get(partition.topic())));
        }
        Map<TopicPartition, Long> firsts = brokers.firstOffsets(fresh);
        Map<TopicPartition, Long> ends = brokers.endOffsets(fresh);
        assigned.addAll(fresh);
        for (TopicPartition partition : fresh) {
            topics.put(partition.topic(), now.get(partition.topic()));
            start(partition, requireNonNull(firsts.get(partition)), requireNonNull(ends.get(partition)));
        }
    }

    private void start(TopicPartition partition, long first, long end) {
        Account home = dispatcher.home(partition.topic());
        if (first > 0 && home.isStored() && home.next(partition.partition()) == Account.NONE) {
            LOG.warn(
                    "Partition {} of topic {} is new to {}, and Kafka has already dropped its first {} offsets.",
                    partition.partition(),
                    partition.topic(),
                    home.location(),
                    first);
        }
        long offset = home.startAt(partition.partition(), first);
        if (offset < first || offset > end) {
            throw LostPosition.offsetGone(home.location(), partition, offset, first, end);
        }
        fetcher.read(partition, offset, ingestion.untilCaughtUp() ? end : Fetcher.ENDLESS);
    }

    /** A pattern's topic may go with its source table. Its id is remembered, in case the name comes back. */
    private void dropDeleted(Map<String, Topic> now) {
        Set<String> gone = assigned.stream()
                .map(TopicPartition::topic)
                .filter(topic -> !now.containsKey(topic))
                .collect(Collectors.toSet());
        if (!gone.isEmpty()) {
            LOG.warn("Kafka no longer has {}. The job goes on with its other topics.", String.join(", ", gone));
            assigned.stream()
                    .filter(partition -> gone.contains(partition.topic()))
                    .forEach(fetcher::stop);
            assigned.removeIf(partition -> gone.contains(partition.topic()));
        }
    }

    void requireSameTopics() {
        Map<String, Topic> now = brokers.describe(topics.keySet());
        requireSame(now);
        for (TopicPartition partition : fetcher.partitions()) {
            if (ingestion.untilCaughtUp() && !now.containsKey(partition.topic())) {
                throw new InvalidInputException("Topic " + partition.topic() + " was deleted while it was read.");
            }
        }
    }

    private void requireSame(Map<String, Topic> now) {
        for (Topic known : topics.values()) {
            if (!now.getOrDefault(known.name(), known).id().equals(known.id())) {
                throw LostPosition.topicRecreated(ingestion.target().location(), known.name());
            }
        }
    }

    boolean isCaughtUp() {
        return ingestion.untilCaughtUp() && fetcher.partitions().isEmpty();
    }

    /** Says why Kafka no longer has the offset that the fetcher asked for. */
    VarveException explain(Fetcher.OffsetGone gone) {
        requireSameTopics();
        TopicPartition partition = gone.partition;
        return LostPosition.offsetGone(
                dispatcher.home(partition.topic()).location(),
                partition,
                gone.offset,
                requireNonNull(brokers.firstOffsets(List.of(partition)).get(partition)),
                requireNonNull(brokers.endOffsets(List.of(partition)).get(partition)));
    }

    @Override
    public void close() {
        brokers.close();
    }
}
