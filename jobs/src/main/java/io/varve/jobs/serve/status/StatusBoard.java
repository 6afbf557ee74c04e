package io.varve.jobs.serve.status;

import io.varve.connectors.internal.kafka.Lags;
import io.varve.connectors.internal.kafka.StoredKafka;
import io.varve.internal.status.Status;
import io.varve.internal.status.Survey;
import io.varve.internal.storage.DaemonThreads;
import io.varve.jobs.inspect.StatusLine;
import io.varve.jobs.serve.http.Refusal;
import io.varve.jobs.serve.tables.ServedTables;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * The status of every served table. The store and Kafka are read apart, so a silent Kafka leaves only the lags unknown.
 * What it gives may be a few seconds old. Thread-safe.
 */
public final class StatusBoard implements AutoCloseable {
    private static final Duration STORE_PATIENCE = Duration.ofSeconds(5);
    private static final Duration KAFKA_PATIENCE = Duration.ofSeconds(1);

    private final ExecutorService threads = Executors.newCachedThreadPool(DaemonThreads.named("varve-status"));
    private final Survey.Memory memory = new Survey.Memory();
    private final ServedTables tables;
    private final Lags counter;
    private final Lags timer;
    private final Refreshed<List<Status>> statuses;
    private final Refreshed<Map<String, Status.Lag>> lags;
    private final Refreshed<Map<String, Duration>> ages;
    private final Refreshed<Map<String, Traffic.Totals>> traffic;

    public StatusBoard(ServedTables tables, StoredKafka kafka) {
        this.tables = tables;
        counter = new Lags(kafka);
        timer = new Lags(kafka);
        Traffic commits = new Traffic(tables);
        statuses = new Refreshed<>(this::survey, threads);
        lags = new Refreshed<>(() -> counter.measure(statuses()), threads);
        ages = new Refreshed<>(() -> timer.ages(statuses()), threads);
        traffic = new Refreshed<>(() -> commits.count(statuses()), threads);
    }

    private List<Status> survey() {
        Survey survey = new Survey(tables.warehouse(), tables::recent, memory);
        String only = tables.only();
        return only == null ? survey.all() : survey.of(only);
    }

    private List<Status> statuses() {
        return statuses.get(STORE_PATIENCE)
                .orElseThrow(() -> new Refusal(503, "The tables are still being read. Try again shortly."));
    }

    /** In the order of the tables' names. */
    List<StatusLine> lines() {
        return lines(KAFKA_PATIENCE);
    }

    List<StatusLine> lines(Duration kafkaPatience) {
        List<Status> found = statuses();
        Map<String, Status.Lag> known = lags.get(kafkaPatience).orElse(Map.of());
        return found.stream()
                .map(table -> new StatusLine(table, known.getOrDefault(table.table(), Status.Lag.UNKNOWN)))
                .toList();
    }

    /** The age of each table's oldest message that is not committed: zero if there is none, and absent if unknown. */
    Map<String, Duration> ages(List<StatusLine> lines) {
        boolean behind = lines.stream()
                .anyMatch(line -> Objects.requireNonNullElse(line.lag().messages(), 0L) > 0);
        Map<String, Duration> measured = behind ? ages.get(KAFKA_PATIENCE).orElse(Map.of()) : Map.of();
        Map<String, Duration> known = new HashMap<>();
        for (StatusLine line : lines) {
            Long messages = line.lag().messages();
            if (messages != null) {
                known.computeIfAbsent(
                        line.status().table(), table -> messages == 0 ? Duration.ZERO : measured.get(table));
            }
        }
        return known;
    }

    Map<String, Traffic.Totals> traffic() {
        return traffic.get(KAFKA_PATIENCE).orElse(Map.of());
    }

    @Override
    public void close() {
        threads.shutdownNow();
        try {
            threads.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        counter.close();
        timer.close();
    }
}
