package io.varve.connectors.internal.kafka;

import io.varve.connectors.internal.decode.Message;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The keys of the first unread messages in each partition of a topic, which show whether keys have changed partitions. */
public final class KeySample {
    private static final int MESSAGES_OF_A_PARTITION = 2000;

    /** The job's own fetches are many times the size of a sample. */
    private static final int FETCH_BYTES = 512 << 10;

    /** That many keys do not all fall into the right partition by chance. */
    private static final int CONVINCING_KEYS = 20;

    private static final Duration POLL = Duration.ofMillis(100);

    /** A sample is only evidence, so a slow broker cuts it short and does not hold up the job. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Topic topic;
    private final Map<ByteBuffer, Integer> partitionsByKey = new HashMap<>();
    private final int[] messages;
    private final int[] keys;
    private final boolean[] hasMisplacedKey;
    private boolean hasKeyInTwoPartitions;
    private boolean hasUnkeyed;
    private boolean whole = true;

    private KeySample(Topic topic) {
        this.topic = topic;
        messages = new int[topic.partitions()];
        keys = new int[topic.partitions()];
        hasMisplacedKey = new boolean[topic.partitions()];
    }

    /**
     * Samples each topic in turn.
     *
     * @param unread by topic, the offsets to sample from in each partition that has any
     */
    public static void read(
            KafkaAccess kafka, Map<Topic, Map<TopicPartition, Extent>> unread, BiConsumer<Topic, KeySample> out) {
        if (unread.isEmpty()) {
            return;
        }
        try (Fetcher fetcher =
                new Fetcher(kafka.with(Map.of("max.partition.fetch.bytes", String.valueOf(FETCH_BYTES))))) {
            unread.forEach((topic, extents) -> out.accept(topic, new KeySample(topic).fill(fetcher, extents)));
        }
    }

    private KeySample fill(Fetcher fetcher, Map<TopicPartition, Extent> unread) {
        fetcher.assign(unread.keySet());
        unread.forEach((partition, extent) -> fetcher.read(partition, extent.first(), extent.end()));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            while (!fetcher.partitions().isEmpty() && System.nanoTime() - deadline < 0) {
                for (MessageBatch batch : fetcher.poll(POLL)) {
                    for (Message next; (next = batch.next()) != null; ) {
                        add(next.partition(), next.key());
                    }
                    if (messages[batch.partition().partition()] >= MESSAGES_OF_A_PARTITION) {
                        fetcher.stop(batch.partition());
                    }
                }
            }
        } catch (Fetcher.OffsetGone gone) {
            // Retention has passed the offset just now. The job's own reading reports that.
            whole = false;
        }
        whole &= fetcher.partitions().isEmpty();
        return this;
    }

    private void add(int partition, byte @Nullable [] key) {
        if (++messages[partition] >= MESSAGES_OF_A_PARTITION) {
            whole = false;
        } else if (key == null) {
            hasUnkeyed = true;
        } else {
            Integer other = partitionsByKey.putIfAbsent(ByteBuffer.wrap(key), partition);
            keys[partition] += other == null ? 1 : 0;
            hasKeyInTwoPartitions |= other != null && other != partition;
            hasMisplacedKey[partition] |= Utils.toPositive(Utils.murmur2(key)) % topic.partitions() != partition;
        }
    }

    /**
     * Whether some key has moved: it lies in two partitions, or not where Kafka's usual partitioner puts it, although the
     * newest partition shows that the producer uses that one.
     */
    public boolean showsMovedKeys() {
        int newest = topic.partitions() - 1;
        return hasKeyInTwoPartitions
                || (keys[newest] >= CONVINCING_KEYS && !hasMisplacedKey[newest] && hasMisplacedKeys());
    }

    /** Whether no unread key can lie in two partitions, since all were seen or all were sent under today's count. */
    public boolean rulesOutMovedKeys() {
        return !hasKeyInTwoPartitions && !hasUnkeyed && (whole || (!partitionsByKey.isEmpty() && !hasMisplacedKeys()));
    }

    private boolean hasMisplacedKeys() {
        return IntStream.range(0, topic.partitions()).anyMatch(partition -> hasMisplacedKey[partition]);
    }
}
