package io.varve.connectors.internal.ingest;

import io.varve.internal.storage.DaemonThreads;
import io.varve.internal.storage.SideBySide;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Does on other threads what a message needs of a remote store, such as making its table, so that the reader goes on with its
 * other partitions meanwhile. The message is not booked, and its partition stops. When the errand is done the message is
 * decoded again, and this time gets the errand's result or its failure. Belongs to the reader's thread.
 *
 * <p>The other partitions must already cope with what other readers do to their tables, and an errand is no different. But a
 * message may be decoded several times, so the decoder must not count it until nothing more can make it wait.
 */
final class Errands implements AutoCloseable {
    private final ExecutorService threads = DaemonThreads.pool("varve-feed-errand", SideBySide.REQUESTS);

    /** The errands that were run for the next message of each partition. */
    private final Map<TopicPartition, Map<Name, CompletableFuture<?>>> results = new HashMap<>();

    private final Map<TopicPartition, CompletableFuture<?>> awaited = new HashMap<>();
    private final Map<Object, CompletableFuture<Boolean>> answers = new HashMap<>();
    private final Semaphore finished = new Semaphore(0);
    private @Nullable TopicPartition current;
    private long offset;

    /**
     * Identifies an errand. It includes the message's offset, since a compacted topic may have lost the message by the time
     * that it is fetched again, and the next message must not get its results.
     */
    private record Name(long offset, String text) {}

    /** Ends the decoding of a message that must wait for an errand. */
    static final class Waiting extends RuntimeException {
        private Waiting() {
            super(null, null, false, false);
        }
    }

    /** Says whose messages are decoded next. With null, errands are run at once on the caller's thread. */
    void runFor(@Nullable TopicPartition partition) {
        current = partition;
    }

    void startMessage(long messageOffset) {
        offset = messageOffset;
    }

    /** @throws Waiting unless this errand has been run for the message */
    @SuppressWarnings("unchecked") // A name always comes with the same work.
    <T> T result(String name, Supplier<T> work) {
        if (current == null) {
            return work.get();
        }
        Map<Name, CompletableFuture<?>> ofMessage = results.computeIfAbsent(current, partition -> new HashMap<>());
        CompletableFuture<?> errand = ofMessage.get(new Name(offset, name));
        if (errand == null) {
            errand = CompletableFuture.supplyAsync(work, threads);
            CompletableFuture<?> unused = errand.whenComplete((result, failure) -> finished.release());
            ofMessage.put(new Name(offset, name), errand);
            awaited.put(current, errand);
            throw new Waiting();
        }
        return (T) resultOf(errand);
    }

    /** Asks a question that no message waits for. One call asks it and gives false, and a later one gives the answer. */
    boolean hasComeTrue(Object subject, BooleanSupplier question) {
        CompletableFuture<Boolean> answer = answers.computeIfAbsent(
                subject, unused -> CompletableFuture.supplyAsync(question::getAsBoolean, threads));
        return answer.isDone() && answers.remove(subject, answer) && resultOf(answer);
    }

    private static <T> T resultOf(CompletableFuture<T> errand) {
        try {
            return errand.join();
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof Error error) {
                throw error;
            }
            throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
        }
    }

    /** Forgets the results for a message that has been decoded or refused. */
    void endMessage() {
        if (!results.isEmpty()) {
            results.remove(current);
        }
    }

    /** For a partition that is to be read from another offset. The message will run its errands again. */
    void forget(TopicPartition partition) {
        results.remove(partition);
        awaited.remove(partition);
    }

    boolean isAwaitedBy(TopicPartition partition) {
        return awaited.containsKey(partition);
    }

    boolean areAwaited() {
        return !awaited.isEmpty();
    }

    /** The partitions that have waited, and can now go on. */
    List<TopicPartition> takeReady() {
        finished.drainPermits();
        List<TopicPartition> ready = awaited.entrySet().stream()
                .filter(errand -> errand.getValue().isDone())
                .map(Map.Entry::getKey)
                .toList();
        ready.forEach(awaited::remove);
        return ready;
    }

    /** Returns whether an errand has ended since the last {@link #takeReady}, and waits at most this long for one. */
    boolean awaitAny(Duration wait) throws InterruptedException {
        return finished.tryAcquire(wait.toNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
