package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.Intake;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceTable;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.Ledger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the place of the {@link Fetcher} in a job with {@code --transactions}. It gives the reader the messages from
 * one cut to the next, and so only those of whole transactions. The {@link Scout} has usually kept them in memory. They
 * are fetched from Kafka again if they did not fit, or if a table lags behind the scout's start.
 */
final class CutIntake implements Intake {
    private static final Logger LOG = LoggerFactory.getLogger(CutIntake.class);

    private final SourceRoutes routes;
    private final String warehouse;
    private final Fetcher fetcher;
    private final ScoutThread scout;

    /** The partitions that are being read, each with the offset that it gives next. */
    private final Map<TopicPartition, Long> next = new HashMap<>();

    private final List<Map.Entry<SourceTable, Notice>> notices = new ArrayList<>();
    private Set<TopicPartition> assigned = Set.of();
    private ScoutThread.@Nullable Step step;

    CutIntake(Ingestion ingestion, SourceRoutes routes) {
        this.routes = routes;
        warehouse = ingestion.target().location();
        scout = new ScoutThread(ingestion);
        fetcher = new Fetcher(ingestion.kafka(), 1);
        scout.start();
    }

    @Override
    public void assign(Set<TopicPartition> partitions) {
        assigned = Set.copyOf(partitions);
        next.keySet().retainAll(partitions);
        fetcher.assign(partitions);
    }

    /** The goal is left to the scout, which ends a bounded run at its last whole transaction. */
    @Override
    public void read(TopicPartition partition, long offset, long goal) {
        fetcher.stop(partition);
        next.put(partition, offset);
    }

    @Override
    public void stop(TopicPartition partition) {
        fetcher.stop(partition);
        next.remove(partition);
    }

    @Override
    public Set<TopicPartition> partitions() {
        return scout.isExhausted() && !isMidway() ? Set.of() : Collections.unmodifiableSet(next.keySet());
    }

    /** Whether it has begun on its first cut. */
    boolean hasBegun() {
        return step != null;
    }

    /** Whether some of the messages below the current cut have yet to be given, or to be given again after an errand. */
    boolean isMidway() {
        if (step == null) {
            return false;
        }
        for (Map.Entry<TopicPartition, Long> goal : step.offsets().entrySet()) {
            if (next.getOrDefault(goal.getKey(), Long.MAX_VALUE) < goal.getValue()) {
                return true;
            }
        }
        return routes.errands().areAwaited() || lacksPartitions();
    }

    /** Whether the cut has partitions that the reader has yet to discover. */
    boolean lacksPartitions() {
        return step != null
                && !assigned.containsAll(step.offsets().keySet())
                && step.offsets().keySet().stream()
                        .anyMatch(partition -> !assigned.contains(partition) && scout.end(partition) != null);
    }

    /** How the messages that have been given stand to the source's transactions. */
    Consistency consistency() {
        if (step == null || isMidway()) {
            return Consistency.PENDING;
        }
        Map<String, String> paused = new HashMap<>();
        routes.ledgers().values().stream()
                .flatMap(Ledger::paused)
                .forEach(table -> paused.put(table, "It is paused: see `varve status`."));
        if (paused.containsKey(warehouse)) {
            return Consistency.broken("A partition of a topic that carries many tables is paused: see `varve status`.");
        }
        return step.whole() ? Consistency.whole(paused) : Consistency.broken(CutReasons.NOT_WHOLE);
    }

    @Override
    public List<MessageBatch> poll(Duration wait) {
        // The scout may need the memory that this reader holds for a large message before it can give the next step.
        release();
        if (!isMidway() && !takeStep(wait)) {
            return List.of();
        }
        ScoutThread.Step current = Objects.requireNonNull(step);
        List<MessageBatch> batches = new ArrayList<>();
        next.forEach((partition, offset) -> {
            long goal = current.offsets().getOrDefault(partition, offset);
            Deque<MessageCache.Piece> pieces = current.pieces().get(partition);
            if (offset >= goal || pieces == null || fetcher.partitions().contains(partition)) {
                return;
            }
            while (!pieces.isEmpty() && pieces.getFirst().batch().end() <= offset) {
                pieces.removeFirst();
            }
            MessageCache.Piece piece = pieces.peekFirst();
            if (piece != null && piece.start() <= offset) {
                batches.add(piece.batch().slice(offset, piece.batch().end()));
            } else {
                fetcher.read(partition, offset, piece == null ? goal : piece.start());
            }
        });
        List<MessageBatch> given = batches.isEmpty() ? fetcher.poll(wait) : batches;
        given.forEach(batch -> next.put(batch.partition(), batch.end()));
        return given;
    }

    private boolean takeStep(Duration wait) {
        ScoutThread.Step following;
        try {
            following = scout.next(wait);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            throw new CancellationException("The reader is being closed.");
        }
        if (following != null) {
            step = following;
            notices.addAll(following.notices());
        }
        return following != null;
    }

    /** Stores the scout's notices. It waits for the end of a step, by which their tables have been made. */
    void leaveNotices() {
        if (notices.isEmpty() || isMidway()) {
            return;
        }
        Map<List<Object>, Map.Entry<SourceTable, Notice>> merged = new HashMap<>();
        notices.forEach(found -> merged.merge(
                List.of(found.getKey(), found.getValue().kind()),
                found,
                (one, other) -> Map.entry(one.getKey(), one.getValue().plus(other.getValue()))));
        notices.clear();
        for (Map.Entry<SourceTable, Notice> found : merged.values()) {
            if (!routes.noteIfExists(found.getKey(), found.getValue())) {
                LOG.warn("{} {}", found.getValue().message(), found.getValue().advice());
            }
        }
    }

    @Override
    public OptionalLong lag(TopicPartition partition) {
        Long end = scout.end(partition);
        return end == null
                ? OptionalLong.empty()
                : OptionalLong.of(Math.max(0, end - next.getOrDefault(partition, end)));
    }

    @Override
    public void release() {
        fetcher.release();
    }

    @Override
    public void close() {
        scout.close();
        fetcher.close();
    }
}
