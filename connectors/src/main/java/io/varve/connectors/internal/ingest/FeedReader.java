package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.sink.Parcel;
import io.varve.connectors.internal.source.StatelessSource;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.internal.storage.DaemonThreads;
import io.varve.internal.warehouse.Consistency;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Feed} on a thread of its own, so that no wait for Kafka, the store or a registry holds up a barrier. It
 * emits each round whole, so a barrier never parts rows from their receipt.
 */
final class FeedReader extends StatelessSource.Reader<Parcel> {
    private static final int WAITING_ROUNDS = 4;

    /** While the waiting rounds hold more than this, as one large row makes them, nothing more is fetched. */
    private static final long WAITING_BYTES = 6 << 20;

    private static final Duration CLOSE_WAIT = Duration.ofSeconds(10);

    private final BlockingQueue<List<Parcel>> rounds = new ArrayBlockingQueue<>(WAITING_ROUNDS);
    private final Thread thread;
    private final AtomicBoolean checkpointed = new AtomicBoolean();
    private CompletableFuture<Void> available = new CompletableFuture<>();
    private long waitingBytes;

    /** Whether the last round ended inside a source transaction, and whether the last barrier came after such a round. */
    private boolean midway;

    private boolean missedBarrier;

    /**
     * When the last checkpoint barrier passed. The writers read their tables' logs after a barrier, so the feed need
     * not read a log again that has been read since this time.
     */
    private volatile long barrierNanos = System.nanoTime();

    private volatile boolean ended;
    private volatile @Nullable Throwable failure;

    FeedReader(Ingestion ingestion, Share share, SourceReaderContext context) {
        FeedMetrics metrics = new FeedMetrics(context.metricGroup(), LiveJob.of(ingestion.jobId()), share);
        thread = DaemonThreads.named("varve-feed-" + share.index()).newThread(() -> read(ingestion, share, metrics));
    }

    private void read(Ingestion ingestion, Share share, FeedMetrics metrics) {
        QuietTables quiet = new QuietTables(ingestion.quietInterval());
        try (Feed feed = new Feed(ingestion, share, metrics)) {
            while (!feed.hasEnded()) {
                if (checkpointed.getAndSet(false)) {
                    feed.refreshSchemas(barrierNanos);
                }
                List<Parcel> round = feed.nextRound();
                hand(quiet.pass(round, feed.hasEnded(), System.currentTimeMillis()));
                awaitRoom();
            }
        } catch (Throwable thrown) {
            failure = thrown;
        } finally {
            ended = true;
            signal();
        }
    }

    private void hand(List<Parcel> round) throws InterruptedException {
        if (!round.isEmpty()) {
            count(bytes(round));
            rounds.put(round);
            signal();
        }
    }

    private static long bytes(List<Parcel> round) {
        return round.stream().mapToLong(Parcel::size).sum();
    }

    private synchronized void count(long bytes) {
        waitingBytes += bytes;
        notifyAll();
    }

    private synchronized void awaitRoom() throws InterruptedException {
        while (waitingBytes > WAITING_BYTES) {
            wait();
        }
    }

    private synchronized void signal() {
        available.complete(null);
    }

    @Override
    public void start() {
        thread.start();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Parcel> output) {
        boolean nothingMoreComes = ended;
        Throwable thrown = failure;
        if (thrown != null) {
            throw TaskFailures.classify(thrown);
        }
        if (awaitsBarrier()) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        List<Parcel> round = rounds.poll();
        if (round == null) {
            return nothingMoreComes ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
        }
        round.forEach(parcel -> parcel.send(output::collect));
        count(-bytes(round));
        if (round.get(round.size() - 1) instanceof Parcel.Reached reached) {
            midway = reached.consistency().equals(Consistency.PENDING);
        }
        return InputStatus.MORE_AVAILABLE;
    }

    /**
     * Whether the reader is to wait for the next barrier. A barrier that falls inside a transaction commits nothing. So
     * after one, the reader stops at the next cut, and the next checkpoint commits however large the transactions are.
     */
    private boolean awaitsBarrier() {
        return missedBarrier && !midway && !ended;
    }

    @Override
    public List<SourceSplit> snapshotState(long checkpointId) {
        barrierNanos = System.nanoTime();
        missedBarrier = midway;
        signal();
        return List.of();
    }

    @Override
    public synchronized CompletableFuture<Void> isAvailable() {
        if (available.isDone() && (rounds.isEmpty() || awaitsBarrier()) && !ended) {
            available = new CompletableFuture<>();
        }
        return available;
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        checkpointed.set(true);
    }

    @Override
    public void close() throws InterruptedException {
        thread.interrupt();
        thread.join(CLOSE_WAIT.toMillis());
    }
}
