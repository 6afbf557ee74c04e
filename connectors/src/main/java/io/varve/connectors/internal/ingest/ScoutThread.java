package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.TransactionReader;
import io.varve.connectors.internal.kafka.KafkaAccess;
import io.varve.error.StorageException;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceTable;
import io.varve.internal.memory.Heap;
import io.varve.internal.storage.DaemonThreads;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.KafkaPartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.ExceptionUtils;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a {@link Scout} beside the decoder, and hands over each cut at which the job may commit. */
final class ScoutThread implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ScoutThread.class);
    private static final Duration IDLE_WAIT = Duration.ofMillis(20);
    private static final long DISCOVERY_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long JOURNAL_NANOS = Duration.ofSeconds(1).toNanos();

    /** How long a message that the connector is sending, or a topic that is being made for it, may take to arrive. */
    private static final long SETTLING_NANOS = Duration.ofSeconds(2).toNanos();

    /**
     * How long a cut that is not whole is kept back. A small snapshot is over by then, and so is committed at once and
     * not in parts.
     */
    private static final long LOOSE_NANOS = Duration.ofSeconds(10).toNanos();

    /** The cache has a fiftieth of the heap, up to this. Each of three steps in flight may take as much again. */
    private static final long MAX_CACHE_BYTES = 64 << 20;

    /**
     * While the decoder is busy, a step grows to this size before it is handed over, since each step costs some work
     * for every partition.
     */
    private static final long STEP_BYTES = 4 << 20;

    private static final Duration CLOSE_WAIT = Duration.ofSeconds(5);

    /**
     * The move from one cut to the next.
     *
     * @param offsets those of the new cut
     * @param pieces the messages between the two cuts, as far as the cache still has them
     */
    record Step(
            Map<TopicPartition, Long> offsets,
            Map<TopicPartition, Deque<MessageCache.Piece>> pieces,
            boolean whole,
            List<Map.Entry<SourceTable, Notice>> notices) {}

    private final Ingestion ingestion;
    private final TransactionReader reader;
    private final long cacheBytes = Math.min(MAX_CACHE_BYTES, Heap.BYTES / 50);
    private final MessageCache cache = new MessageCache(cacheBytes);
    private final BlockingQueue<Step> steps = new ArrayBlockingQueue<>(1);
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();
    private final Thread thread = DaemonThreads.named("varve-scout").newThread(this::run);
    private volatile boolean ended;
    private volatile @Nullable Throwable failure;

    ScoutThread(Ingestion ingestion) {
        this.ingestion = ingestion;
        reader = new TransactionReader(ingestion.decoder());
    }

    void start() {
        thread.start();
    }

    /** The next step, if one comes in time. It throws whatever has ended the scout. */
    @Nullable
    Step next(Duration wait) throws InterruptedException {
        Throwable thrown = failure;
        if (thrown != null) {
            ExceptionUtils.rethrow(thrown);
        }
        return ended ? steps.poll() : steps.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Whether a bounded job has been given its last step. */
    boolean isExhausted() {
        return ended && steps.isEmpty();
    }

    /** Where a partition was last seen to end. Null if it is not one of the job's. */
    @Nullable
    Long end(TopicPartition partition) {
        return ends.get(partition);
    }

    private void run() {
        try {
            CutJournal journal = new CutJournal(ingestion);
            try (Scout scout = new Scout(ingestion, journal, reader, cache, cacheBytes, ends)) {
                try {
                    follow(scout, journal);
                } finally {
                    // Kafka's clients refuse to close on an interrupted thread.
                    Thread.interrupted();
                }
            }
            ended = true;
        } catch (Throwable thrown) {
            failure = thrown;
        }
    }

    private void follow(Scout scout, CutJournal journal) throws InterruptedException {
        while (!look(scout)) {
            Thread.sleep(IDLE_WAIT.toMillis());
        }
        Cut cut = scout.cut();
        long lookedAt = System.nanoTime();
        long wholeAt = lookedAt;
        long journalAt = lookedAt;
        long bytesAtStep = 0;
        boolean moved = false;
        boolean last = false;
        Step ready = null;
        while (!last || ready != null) {
            long now = System.nanoTime();
            if (!ingestion.untilCaughtUp() && now - lookedAt > (cut.wantsEnds() ? SETTLING_NANOS : DISCOVERY_NANOS)) {
                look(scout);
                lookedAt = System.nanoTime();
            }
            if (ready != null) {
                ready = steps.offer(ready, IDLE_WAIT.toNanos(), TimeUnit.NANOSECONDS) ? null : ready;
                continue;
            }
            boolean stuck = !scout.read();
            moved |= cut.advance();
            last = stuck && ingestion.untilCaughtUp();
            wholeAt = cut.isWhole() ? now : wholeAt;
            boolean wanted = steps.isEmpty() || last || scout.bytesRead() - bytesAtStep > STEP_BYTES;
            if (moved && wanted && (cut.isWhole() || last || cache.isNearlyFull() || now - wholeAt > LOOSE_NANOS)) {
                ready = step(cut, journal);
                moved = false;
                bytesAtStep = scout.bytesRead();
            }
            if (last || now - journalAt > JOURNAL_NANOS) {
                journal.update(cut, scout.topicIds(), last);
                journalAt = now;
            }
            if (stuck && !last) {
                Thread.sleep(IDLE_WAIT.toMillis());
            }
        }
    }

    /** Returns false if the brokers do not answer. A job that runs for ever waits for them, and a bounded one fails. */
    private boolean look(Scout scout) {
        try {
            scout.look();
            return true;
        } catch (StorageException outage) {
            if (ingestion.untilCaughtUp() || !KafkaAccess.isOutage(outage)) {
                throw outage;
            }
            LOG.debug("Kafka does not answer, as the reader will say.", outage);
            return false;
        }
    }

    /**
     * Returns null while some table is ahead of the cut, since the job cannot commit there. The flaws found up to then
     * are dropped, because the run that committed those messages has reported them.
     */
    private @Nullable Step step(Cut cut, CutJournal journal) {
        Map<KafkaPartition, Long> reached = cut.offsets();
        Map<TopicPartition, Long> offsets = new HashMap<>();
        Map<TopicPartition, Deque<MessageCache.Piece>> pieces = new HashMap<>();
        reached.forEach((partition, offset) -> {
            TopicPartition same = new TopicPartition(partition.topic(), partition.number());
            offsets.put(same, offset);
            pieces.put(same, cache.takeBelow(same, offset));
        });
        List<Map.Entry<SourceTable, Notice>> notices = new ArrayList<>();
        cut.takeFlaws()
                .forEach((flaw, count) ->
                        notices.add(Map.entry(reader.sourceOf(flaw.table()), CutReasons.notice(flaw, count))));
        return journal.coversTables(reached) ? new Step(offsets, pieces, cut.isWhole(), notices) : null;
    }

    @Override
    public void close() {
        thread.interrupt();
        try {
            thread.join(CLOSE_WAIT.toMillis());
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }
}
