package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.Intake;
import io.varve.connectors.internal.kafka.KafkaAccess;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.connectors.internal.sink.Parcel;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.Ledger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One reader's loop over Kafka, a round at a time. It has no Flink in it, and belongs to one thread. */
final class Feed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Feed.class);

    /** How soon an idle reader notices that the job is to stop. */
    private static final Duration POLL_WAIT = Duration.ofMillis(100);

    /** A round ends when its parcels are full, or else after this many polls of messages that yield no rows. */
    private static final int MAX_POLLS_IN_ROUND = 16;

    private static final long DISCOVERY_NANOS = Duration.ofSeconds(10).toNanos();

    /**
     * Kafka's consumer follows a topic by its name, and would not notice that it was deleted and made again. So the
     * topics' ids are checked before a round is handed on, unless the last check is younger than this.
     */
    private static final long TRUST_NANOS = Duration.ofSeconds(1).toNanos();

    /** How often the log of a paused table is read to see whether it has been altered. */
    private static final long RETRY_NANOS = Duration.ofSeconds(2).toNanos();

    /** How long a bounded reader that has only seen a truncate gives the other readers to make its table. */
    private static final long TABLE_WAIT_NANOS = Duration.ofSeconds(5).toNanos();

    /** A round goes on to the end of a cut, unless that takes more than this much, or this long. */
    private static final long MAX_CUT_ROUND_BYTES = 4 << 20;

    private static final long MAX_CUT_ROUND_NANOS = Duration.ofSeconds(1).toNanos();

    private final Ingestion ingestion;
    private final LiveJob job;
    private final FeedMetrics metrics;
    private final SourceRoutes routes;
    private final Dispatcher dispatcher;
    private final Intake fetcher;

    /** The same as the fetcher if the job follows transactions, and otherwise null. */
    private final @Nullable CutIntake cuts;

    private final Assignment assignment;
    private long discoverAtNanos = System.nanoTime();
    private long trustedUntilNanos = System.nanoTime();
    private long measureAtNanos = System.nanoTime();
    private long retryAtNanos = System.nanoTime();
    private @Nullable Consistency reached;
    private boolean discovered;
    private boolean ended;

    Feed(Ingestion ingestion, Share share, FeedMetrics metrics) {
        this.ingestion = ingestion;
        this.metrics = metrics;
        job = LiveJob.of(ingestion.jobId());
        routes = new SourceRoutes(ingestion);
        dispatcher = new Dispatcher(ingestion, share, metrics, routes);
        if (ingestion.transactions() == null && share.index() == 0) {
            ingestion.supersedeCutNotes();
        }
        cuts = ingestion.transactions() == null ? null : new CutIntake(ingestion, routes);
        fetcher = cuts == null ? new Fetcher(ingestion.kafka(), share.readers()) : cuts;
        assignment = new Assignment(ingestion, share, fetcher, routes);
    }

    boolean hasEnded() {
        return ended;
    }

    /** Has each table's next message follow the alterations that were made before a {@link System#nanoTime}. */
    void refreshSchemas(long sinceNanos) {
        dispatcher.refreshSchemas(sinceNanos);
    }

    /** The parcels of some messages, with their receipts. Empty if none came for a moment. */
    List<Parcel> nextRound() throws InterruptedException {
        try {
            if ((isDue(discoverAtNanos) && !(discovered && ingestion.untilCaughtUp()))
                    || (cuts != null && cuts.lacksPartitions())) {
                askUntilAnswered(assignment::discover);
                discovered = true;
                discoverAtNanos = System.nanoTime() + DISCOVERY_NANOS;
            }
            if (isDue(retryAtNanos)) {
                retryPaused();
                retryAtNanos = System.nanoTime() + RETRY_NANOS;
            }
            askUntilAnswered(assignment::start);
            long polledAtMillis = System.currentTimeMillis();
            boolean moved = !job.stopping() && !assignment.isCaughtUp() && poll(() -> true);
            List<Parcel> round = new ArrayList<>();
            if (cuts != null) {
                moved |= pollToCut(cuts, round);
            }
            fetcher.release();
            // A bounded job asks when idle too, since it must not wait for ever for brokers that are gone.
            if ((moved || ingestion.untilCaughtUp()) && isDue(trustedUntilNanos)) {
                askUntilAnswered(assignment::requireSameTopics);
                trustedUntilNanos = System.nanoTime() + TRUST_NANOS;
            }
            ended = dispatcher.halt() != null || job.stopping() || assignment.isCaughtUp();
            if (assignment.isCaughtUp()) {
                awaitTables();
            }
            boolean measure = ended || isDue(measureAtNanos);
            if (measure) {
                metrics.noteLag(assignment.measureLag(polledAtMillis));
                metrics.notePaused(routes.ledgers().values().stream()
                        .flatMap(Ledger::paused)
                        .collect(Collectors.toSet()));
                measureAtNanos = System.nanoTime() + TRUST_NANOS;
            }

            if ((moved || measure) && (cuts == null || cuts.hasBegun())) {
                round.addAll(dispatcher.takeParcels(assignment.isCaughtUp()));
            }
            if (cuts != null) {
                noteReached(cuts, round);
            }
            String halt = dispatcher.halt() != null ? dispatcher.halt() : job.haltReason();
            if (ended && halt != null) {
                job.halt(halt);
                round.add(new Parcel.Halt(0, halt));
            } else if (assignment.isCaughtUp()) {
                routes.ledgers().values().stream()
                        .flatMap(Ledger::pauseReasons)
                        .forEach(reason -> round.add(new Parcel.Paused(0, reason)));
            }
            return round;
        } catch (Abandoned stopped) {
            ended = true;
            return List.of();
        } catch (VarveException failure) {
            throw ingestion.refilling(failure);
        }
    }

    private void awaitTables() throws InterruptedException {
        long deadline = System.nanoTime() + TABLE_WAIT_NANOS;
        while (!isDue(deadline)
                && !job.stopping()
                && routes.ledgers().values().stream().anyMatch(Ledger::awaitsTable)) {
            Thread.sleep(POLL_WAIT.toMillis());
        }
    }

    private void retryPaused() {
        routes.ledgers().forEach((topic, ledger) -> {
            for (int partition : ledger.retry()) {
                refreshSchemas(System.nanoTime());
                assignment.restart(new TopicPartition(topic, partition));
            }
        });
    }

    private static boolean isDue(long nanos) {
        return System.nanoTime() - nanos >= 0;
    }

    /** Tries to end the round at a cut, since a checkpoint that falls anywhere else commits nothing. */
    private boolean pollToCut(CutIntake intake, List<Parcel> round) throws InterruptedException {
        long deadline = System.nanoTime() + MAX_CUT_ROUND_NANOS;
        boolean moved = false;
        while (intake.isMidway()
                && !intake.lacksPartitions()
                && dispatcher.halt() == null
                && !isDue(deadline)
                && round.stream().mapToLong(Parcel::size).sum() < MAX_CUT_ROUND_BYTES) {
            if (dispatcher.isFull()) {
                round.addAll(dispatcher.takeParcels(false));
                moved = true;
            } else {
                moved |= poll(intake::isMidway);
            }
        }
        return moved;
    }

    /**
     * Ends the round with a parcel that says whether it stands at a cut. A round that met a bad message is dropped
     * whole, so that the job's last commit ends where the round before it did.
     */
    private void noteReached(CutIntake intake, List<Parcel> round) {
        Consistency now = assignment.isSettled() ? intake.consistency() : Consistency.PENDING;
        if (dispatcher.halt() != null) {
            round.clear();
            now = reached == null ? Consistency.PENDING : reached;
        } else {
            intake.leaveNotices();
        }
        if (ended || !round.isEmpty() || !(now.equals(reached) || now.equals(Consistency.PENDING))) {
            round.add(new Parcel.Reached(0, now));
            reached = now;
        }
    }

    private boolean poll(BooleanSupplier wanted) throws InterruptedException {
        if (!assignment.isReading()) {
            Thread.sleep(POLL_WAIT.toMillis());
            return false;
        }
        int polls = 0;
        while (polls < MAX_POLLS_IN_ROUND
                && !dispatcher.isFull()
                && dispatcher.halt() == null
                && wanted.getAsBoolean()) {
            List<MessageBatch> batches;
            try {
                batches = assignment.poll(polls == 0 ? POLL_WAIT : Duration.ZERO);
            } catch (Fetcher.OffsetGone gone) {
                assignment.restart(gone.partition);
                break;
            }
            if (batches.isEmpty()) {
                break;
            }
            for (MessageBatch batch : batches) {
                dispatcher.dispatch(batch, assignment.watch(batch.partition()));
                if (dispatcher.halt() == null) {
                    assignment.follow(batch);
                }
            }
            polls++;
        }
        return polls > 0;
    }

    /** An endless job outlasts an outage of the brokers, and says so. */
    private void askUntilAnswered(Runnable question) throws InterruptedException {
        while (true) {
            try {
                question.run();
                return;
            } catch (StorageException failure) {
                if (ingestion.untilCaughtUp() || !KafkaAccess.isOutage(failure)) {
                    throw failure;
                }
                if (job.stopping()) {
                    throw new Abandoned();
                }
                LOG.warn("{} The job keeps trying.", failure.getMessage());
                Thread.sleep(POLL_WAIT.toMillis());
            }
        }
    }

    @Override
    public void close() {
        // Kafka's clients refuse to close on an interrupted thread, and this thread is about to end.
        Thread.interrupted();
        // The turn is the whole JVM's, so it must go back even if something fails to close.
        fetcher.release();
        routes.errands().close();
        assignment.close();
        fetcher.close();
    }

    /**
     * Thrown when the job is asked to stop while Kafka does not answer. The current round is dropped, since its topics'
     * ids could not be checked.
     */
    private static final class Abandoned extends RuntimeException {}
}
