package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.decode.TransactionReader;
import io.varve.connectors.internal.kafka.Brokers;
import io.varve.connectors.internal.kafka.Extent;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.KafkaAccess;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.error.ConflictException;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.KafkaPartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the job's topics and the transaction topic ahead of the decoder, and moves a {@link Cut} through them. It starts
 * from the cut that the job last noted, or else from Kafka's oldest offsets, wherever the tables stand.
 */
final class Scout implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Scout.class);
    private static final Duration POLL_WAIT = Duration.ofMillis(20);

    /** The stamps and the END events that may wait for their turn. Reading a partition pauses at its share of them. */
    private static final int MAX_STAMPS = 200_000;

    private static final int MAX_EVENTS = 20_000;
    private static final long LEAST_FETCH_BYTES = 32 << 10;
    private static final long MAX_FETCH_BYTES = 2 << 20;

    private final Ingestion ingestion;
    private final CutJournal journal;
    private final TransactionReader reader;
    private final MessageCache cache;
    private final long budgetBytes;
    private final TopicPartition events;
    private final Brokers brokers;
    private final Map<String, String> topicIds = new HashMap<>();

    /** The offset that is fetched next in each partition. */
    private final Map<TopicPartition, Long> next = new HashMap<>();

    private final Map<TopicPartition, Long> ends;
    private final Set<TopicPartition> held = new HashSet<>();
    private @Nullable Fetcher fetcher;
    private Cut cut = new Cut();
    private long unreadableEvents;
    private long bytesRead;

    /** @param ends is kept up to date with where each partition of the job's topics ends */
    Scout(
            Ingestion ingestion,
            CutJournal journal,
            TransactionReader reader,
            MessageCache cache,
            long budgetBytes,
            Map<TopicPartition, Long> ends) {
        this.ingestion = ingestion;
        this.journal = journal;
        this.reader = reader;
        this.cache = cache;
        this.budgetBytes = budgetBytes;
        this.ends = ends;
        events = new TopicPartition(requireNonNull(ingestion.transactions()), 0);
        brokers = new Brokers(ingestion.kafka());
    }

    Cut cut() {
        return cut;
    }

    long bytesRead() {
        return bytesRead;
    }

    /** Kafka's ids of the topics that are being read. */
    Map<String, String> topicIds() {
        return topicIds;
    }

    /**
     * Asks Kafka for new partitions, and tells the cut where every partition ends. If Kafka fails, nothing has changed.
     */
    void look() {
        List<Topic> topics = new ArrayList<>(ingestion.topics(brokers));
        Topic ofEvents = brokers.describe(List.of(events.topic())).get(events.topic());
        if (ofEvents != null) {
            topics.add(ofEvents);
        }
        Map<TopicPartition, Extent> extents = brokers.extents(topics);
        for (Topic topic : topics) {
            if (!topic.id().equals(topicIds.getOrDefault(topic.name(), topic.id()))) {
                throw new ConflictException("Topic " + topic.name() + " was deleted and made again.");
            }
        }
        topics.forEach(topic -> topicIds.put(topic.name(), topic.id()));
        if (ofEvents != null && ofEvents.partitions() > 1) {
            throw journal.refuse(topicIds, CutReasons.manyPartitions(ofEvents));
        }
        if (fetcher == null) {
            cut = journal.resume(topicIds, extents);
            fetcher = new Fetcher(tuned(extents.size()), 1);
        }
        assign(fetcher, extents);
    }

    /**
     * Makes fetches small and quick, since the scout often pauses partitions. A paused partition keeps its last fetch
     * in memory, and one that is resumed must wait until the fetch under way has returned.
     */
    private KafkaAccess tuned(int partitions) {
        long share = Math.max(LEAST_FETCH_BYTES, Math.min(MAX_FETCH_BYTES, budgetBytes / 2 / Math.max(1, partitions)));
        return ingestion
                .kafka()
                .withDefaults(Map.of("max.partition.fetch.bytes", String.valueOf(share), "fetch.max.wait.ms", "50"));
    }

    private void assign(Fetcher from, Map<TopicPartition, Extent> extents) {
        long endOfEvents = extents.containsKey(events) ? extents.get(events).end() : 0;
        if (!extents.keySet().equals(next.keySet())) {
            next.keySet().retainAll(extents.keySet());
            held.retainAll(extents.keySet());
            ends.keySet().retainAll(extents.keySet());
            from.assign(extents.keySet());
        }
        Map<KafkaPartition, Long> endOffsets = new HashMap<>();
        extents.forEach((partition, extent) -> {
            if (!partition.equals(events)) {
                endOffsets.put(partitionOf(partition), extent.end());
                ends.put(partition, extent.end());
            }
            if (!next.containsKey(partition)) {
                long start = partition.equals(events)
                        ? cut.openEvents(extent.first())
                        : cut.open(partitionOf(partition), extent.first(), endOfEvents);
                next.put(partition, start);
                from.read(partition, start, ingestion.untilCaughtUp() ? extent.end() : Fetcher.ENDLESS);
            }
        });
        cut.retain(endOffsets.keySet());
        cut.noteEnds(endOffsets, endOfEvents);
        if (ingestion.untilCaughtUp()) {
            // The cut wants two answers a moment apart. A bounded job reads nothing that arrives later, so the same
            // answer can serve twice.
            cut.noteEnds(endOffsets, endOfEvents);
        }
    }

    static KafkaPartition partitionOf(TopicPartition partition) {
        return new KafkaPartition(partition.topic(), partition.partition());
    }

    /** Gives the cut some more messages. Returns false if no partition that could help it has any left to read. */
    boolean read() {
        Fetcher from = requireNonNull(fetcher);
        held.removeIf(partition -> {
            boolean wanted = !hasEnoughOf(partition);
            if (wanted) {
                from.resume(partition);
            }
            return wanted;
        });
        if (held.containsAll(from.partitions())) {
            return false;
        }
        List<MessageBatch> batches;
        try {
            batches = from.poll(POLL_WAIT);
        } catch (Fetcher.OffsetGone gone) {
            throw new ConflictException(String.valueOf(gone.getMessage()));
        }
        for (MessageBatch batch : batches) {
            long start = requireNonNull(next.put(batch.partition(), batch.end()));
            if (batch.partition().equals(events)) {
                addEvents(batch);
            } else {
                addStamps(batch);
                cache.add(start, batch);
                bytesRead += batch.bytes();
                ends.merge(
                        batch.partition(),
                        batch.end() + from.lag(batch.partition()).orElse(0),
                        Math::max);
            }
            if (hasEnoughOf(batch.partition())) {
                held.add(batch.partition());
                from.pause(batch.partition());
            }
        }
        // The scout may now wait for the decoder, so it must not keep the memory that the decoder needs for a large
        // message.
        from.release();
        return true;
    }

    private boolean hasEnoughOf(TopicPartition partition) {
        if (partition.equals(events)) {
            return cut.backlogOfEvents() > MAX_EVENTS;
        }
        int backlog = cut.backlog(partitionOf(partition));
        return backlog > MAX_STAMPS / next.size() || (backlog > 0 && cache.hasEnoughOf(partition, next.size()));
    }

    private void addStamps(MessageBatch batch) {
        KafkaPartition partition = partitionOf(batch.partition());
        for (Message message; (message = batch.next()) != null; ) {
            cut.add(partition, reader.stamp(message));
        }
        cut.skipTo(partition, batch.end());
    }

    /**
     * An END event that cannot be read is passed over. Its transaction's changes are reported as late once a later
     * transaction closes.
     */
    private void addEvents(MessageBatch batch) {
        for (Message message; (message = batch.next()) != null; ) {
            String fault = reader.addEvent(message, cut);
            if (fault != null && Long.bitCount(++unreadableEvents) == 1) {
                LOG.warn(
                        "Passed over offset {} of the transaction topic {} ({} so far). {}",
                        message.offset(),
                        events.topic(),
                        unreadableEvents,
                        fault);
            }
        }
        cut.skipEventsTo(batch.end());
    }

    @Override
    public void close() {
        brokers.close();
        if (fetcher != null) {
            fetcher.close();
        }
    }
}
