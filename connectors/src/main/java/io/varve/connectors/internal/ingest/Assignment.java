package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.kafka.Brokers;
import io.varve.connectors.internal.kafka.Extent;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.Intake;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.connectors.internal.kafka.Partings;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.error.ConflictException;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.memory.Heap;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.warehouse.Ledger;
import io.varve.internal.warehouse.LostPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which partitions one reader fetches, and from where. Each starts at the lowest offset that its topic's ledger
 * needs, after a check that Kafka still has that offset and has not lost or rewritten the messages before it.
 */
final class Assignment implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Assignment.class);

    /** The memory for the messages that partitions have in hand while they wait for errands. */
    private static final long KEPT_BYTES = Heap.BYTES / 128;

    /** While an errand runs, the reader waits for that instead of Kafka, and looks at Kafka this often. */
    private static final Duration ERRAND_WAIT = Duration.ofMillis(5);

    private final Ingestion ingestion;
    private final Share share;
    private final Intake fetcher;
    private final SourceRoutes routes;
    private final Brokers brokers;
    private final LiveJob job;
    private final Map<String, Topic> topics = new HashMap<>();
    private final Map<String, Long> deleteRetentions = new HashMap<>();

    /** Every partition of the share, with the offset at which reading it ends. */
    private final Map<TopicPartition, Long> goals = new HashMap<>();

    private final Map<TopicPartition, PartitionWatch> watches = new HashMap<>();

    /** The partitions whose needs are to be checked against Kafka, and then read. */
    private final Set<TopicPartition> starting = new HashSet<>();

    private final Map<TopicPartition, Kept> kept = new HashMap<>();

    /**
     * What is kept of a partition while it waits for an errand.
     *
     * @param rest the messages that it goes on with. Any others are fetched again
     * @param lag its lag when it began to wait, which the fetcher does not report for a stopped partition
     */
    private record Kept(MessageBatch rest, long lag) {}

    Assignment(Ingestion ingestion, Share share, Intake fetcher, SourceRoutes routes) {
        this.ingestion = ingestion;
        this.share = share;
        this.fetcher = fetcher;
        this.routes = routes;
        job = LiveJob.of(ingestion.jobId());
        brokers = new Brokers(ingestion.kafka());
    }

    /** Takes on the partitions that are new. It changes nothing if Kafka fails, so it can be called again. */
    void discover() {
        Map<String, Topic> now = new HashMap<>();
        ingestion.topics(brokers).forEach(topic -> now.put(topic.name(), topic));
        dropDeleted(now);
        routes.orderRisks().noteTopics(now.values());
        requireSame(now);
        Map<Topic, List<TopicPartition>> fresh = now.values().stream()
                .flatMap(topic -> topic.allPartitions().stream())
                .filter(partition -> share.includes(partition) && !goals.containsKey(partition))
                .collect(Collectors.groupingBy(partition -> now.get(partition.topic())));
        if (fresh.isEmpty()) {
            return;
        }
        Map<TopicPartition, Extent> extents = brokers.extents(fresh.keySet());
        deleteRetentions.putAll(brokers.deleteRetentionMillis(
                fresh.keySet().stream().map(Topic::name).toList(), this::warnOfHiddenSettings));
        routes.orderRisks()
                .inspect(
                        fresh.keySet().stream()
                                .filter(topic ->
                                        share.includes(new TopicPartition(topic.name(), topic.partitions() - 1)))
                                .toList(),
                        extents);
        fresh.forEach((topic, partitions) -> {
            topics.put(topic.name(), topic);
            routes.open(topic.withStarts(extents));
        });
        SideBySide.forEach(fresh.values(), routes.parallelism(), partitions -> {
            for (TopicPartition partition : partitions) {
                routes.ledger(partition.topic())
                        .open(
                                partition.partition(),
                                requireNonNull(extents.get(partition)).first());
            }
        });
        fresh.values().forEach(partitions -> {
            for (TopicPartition partition : partitions) {
                Extent extent = requireNonNull(extents.get(partition));
                goals.put(partition, ingestion.untilCaughtUp() ? extent.end() : Fetcher.ENDLESS);
            }
            starting.addAll(partitions);
        });
        fetcher.assign(goals.keySet());
    }

    private void warnOfHiddenSettings(String topic) {
        if (job.isFirstTime("hidden settings")) {
            LOG.warn(
                    "Kafka does not show the settings of topic {}, and perhaps of others. If a topic is compacted, the job"
                            + " cannot tell whether it dropped deletes after delete.retention.ms. Grant DescribeConfigs"
                            + " on the topics.",
                    topic);
        }
    }

    /** Has a partition checked and placed again, since its needs have changed or Kafka has refused an offset. */
    void restart(TopicPartition partition) {
        if (goals.containsKey(partition)) {
            fetcher.stop(partition);
            starting.add(partition);
            routes.errands().forget(partition);
            kept.remove(partition);
        }
    }

    /** Starts the partitions that wait for it. If Kafka fails, they still wait. */
    void start() {
        if (starting.isEmpty()) {
            return;
        }
        requireSameTopics();
        // Kafka's end offsets are read after the tables' offsets. Otherwise a commit of another job on the same tables
        // could seem to lie past the end.
        Map<TopicPartition, Extent> extents = brokers.extents(starting.stream()
                .map(partition -> requireNonNull(topics.get(partition.topic())))
                .distinct()
                .toList());
        Map<TopicPartition, Long> partings = Partings.find(ingestion.kafka(), suspects(extents));
        for (TopicPartition partition : starting) {
            Ledger ledger = routes.ledger(partition.topic());
            Extent extent = requireNonNull(extents.get(partition));
            long parting = partings.getOrDefault(partition, Long.MAX_VALUE);
            for (Ledger.Need need : ledger.needs(partition.partition())) {
                if (need.offset() > parting) {
                    ledger.lose(need, LostPosition.logsPart(need, parting));
                } else if (!extent.reaches(need.offset())) {
                    ledger.lose(need, LostPosition.offsetGone(need, extent.first(), extent.end()));
                }
            }
            List<Ledger.Need> needs = ledger.needs(partition.partition());
            if (!needs.isEmpty()) {
                long retention = deleteRetentions.getOrDefault(partition.topic(), PartitionWatch.FOR_EVER);
                watches.put(partition, new PartitionWatch(needs, retention, System.currentTimeMillis()));
                fetcher.read(partition, watch(partition).expected(), requireNonNull(goals.get(partition)));
            }
        }
        starting.clear();
    }

    /** The furthest offset reached in each starting partition whose leader has changed since. */
    private Map<TopicPartition, Partings.Reached> suspects(Map<TopicPartition, Extent> extents) {
        Map<TopicPartition, Partings.Reached> suspects = new HashMap<>();
        for (TopicPartition partition : starting) {
            routes.ledger(partition.topic()).needs(partition.partition()).stream()
                    .filter(need -> requireNonNull(extents.get(partition)).mayHaveParted(need.bookmark()))
                    .max(Comparator.comparingLong(Ledger.Need::offset))
                    .ifPresent(need -> suspects.put(
                            partition,
                            new Partings.Reached(need.offset(), need.bookmark().epoch())));
        }
        return suspects;
    }

    PartitionWatch watch(TopicPartition partition) {
        return requireNonNull(watches.get(partition));
    }

    /** Whether any partition is being read, or will be once its errand is done. */
    boolean isReading() {
        return !fetcher.partitions().isEmpty() || routes.errands().areAwaited();
    }

    /** As {@link Intake#poll}. The partitions whose errands are done come first. */
    List<MessageBatch> poll(Duration wait) throws InterruptedException {
        if (!routes.errands().areAwaited()) {
            return fetcher.poll(wait);
        }
        List<MessageBatch> batches = resumeReady();
        if (batches.isEmpty() && routes.errands().areAwaited()) {
            batches = fetcher.poll(Duration.ZERO);
        }
        return batches.isEmpty() && routes.errands().awaitAny(ERRAND_WAIT) ? resumeReady() : batches;
    }

    private List<MessageBatch> resumeReady() {
        List<MessageBatch> batches = new ArrayList<>();
        for (TopicPartition partition : routes.errands().takeReady()) {
            MessageBatch rest = requireNonNull(kept.remove(partition)).rest();
            if (goals.containsKey(partition)) {
                fetcher.read(partition, rest.end(), goals.get(partition));
                batches.add(rest);
            }
        }
        return batches;
    }

    /** A copy of as many of a batch's unread messages as fit the partition's share of the memory, which may be none. */
    private MessageBatch restOf(MessageBatch batch) {
        long start = watch(batch.partition()).expected();
        MessageBatch rest = batch.slice(start, batch.end());
        while (rest.bytes() > KEPT_BYTES / goals.size()) {
            rest = rest.slice(start, start + (rest.end() - start) / 2);
        }
        return rest.copy();
    }

    /** After a batch, stops a partition that is paused or waits for an errand, and jumps over what no table needs. */
    void follow(MessageBatch batch) {
        TopicPartition partition = batch.partition();
        List<Ledger.Need> needs = routes.ledger(partition.topic()).needs(partition.partition());
        if (routes.errands().isAwaitedBy(partition)) {
            long unread = batch.end() - watch(partition).expected();
            kept.put(partition, new Kept(restOf(batch), fetcher.lag(partition).orElse(0) + unread));
            fetcher.stop(partition);
        } else if (needs.isEmpty()) {
            fetcher.stop(partition);
        } else if (watch(partition).expected() < batch.end()) {
            // One table stopped in mid-batch, and the others go on from there.
            restart(partition);
        } else if (PartitionWatch.lowest(needs) > batch.end()) {
            watch(partition).skipTo(PartitionWatch.lowest(needs));
            fetcher.read(partition, watch(partition).expected(), requireNonNull(goals.get(partition)));
        }
    }

    /**
     * Stops reading the topics that Kafka no longer has, which is usual when a source table is dropped. Their ids are
     * remembered, so that a new topic of the same name is noticed.
     */
    private void dropDeleted(Map<String, Topic> now) {
        Set<String> gone = goals.keySet().stream()
                .map(TopicPartition::topic)
                .filter(topic -> !now.containsKey(topic))
                .collect(Collectors.toSet());
        if (!gone.isEmpty()) {
            LOG.warn("Kafka no longer has {}. The job goes on with its other topics.", String.join(", ", gone));
            goals.keySet().removeIf(partition -> gone.contains(partition.topic()));
            starting.retainAll(goals.keySet());
            fetcher.assign(goals.keySet());
        }
    }

    void requireSameTopics() {
        Map<String, Topic> now = brokers.describe(topics.keySet());
        requireSame(now);
        for (TopicPartition partition : ingestion.untilCaughtUp() ? fetcher.partitions() : Set.<TopicPartition>of()) {
            if (!now.containsKey(partition.topic())) {
                throw new InvalidInputException("Topic " + partition.topic() + " was deleted while it was read.");
            }
        }
    }

    private void requireSame(Map<String, Topic> now) {
        for (Topic known : topics.values()) {
            if (!now.getOrDefault(known.name(), known).id().equals(known.id())) {
                VarveException recreated =
                        LostPosition.topicRecreated(ingestion.target().location(), known.name());
                // The messages in hand may be of either topic. After a restart only this topic's tables are paused.
                throw routes.pauses(known.name(), null)
                        ? new ConflictException(String.valueOf(recreated.getMessage()))
                        : recreated;
            }
        }
    }

    /** Whether every partition is either being read or paused. */
    boolean isSettled() {
        return starting.isEmpty();
    }

    boolean isCaughtUp() {
        return ingestion.untilCaughtUp() && !isReading() && starting.isEmpty();
    }

    /**
     * Returns the total lag of the partitions that are being read or wait for an errand, and tells the watch of each one
     * that has no lag.
     */
    long measureLag(long polledAtMillis) {
        long total = kept.values().stream().mapToLong(Kept::lag).sum();
        for (TopicPartition partition : fetcher.partitions()) {
            OptionalLong lag = fetcher.lag(partition);
            total += lag.orElse(0);
            if (lag.isPresent() && lag.getAsLong() == 0) {
                watch(partition).upToDate(polledAtMillis);
            }
        }
        return total;
    }

    @Override
    public void close() {
        brokers.close();
    }
}
