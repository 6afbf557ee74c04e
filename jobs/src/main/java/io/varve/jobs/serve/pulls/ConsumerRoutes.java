package io.varve.jobs.serve.pulls;

import io.varve.error.InvalidInputException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.encoding.Json;
import io.varve.internal.history.ConsumerState;
import io.varve.internal.history.Consumers;
import io.varve.internal.log.CommitWatch;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.read.Pulls;
import io.varve.internal.storage.DaemonThreads;
import io.varve.jobs.serve.http.Call;
import io.varve.jobs.serve.http.Refusal;
import io.varve.jobs.serve.http.Reply;
import io.varve.jobs.serve.http.Router;
import io.varve.jobs.serve.http.Routes;
import io.varve.jobs.serve.tables.ServedTables;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** Gives consumers their ranges, and moves them. All their state is in the table, so any server can take any call. */
public final class ConsumerRoutes implements Routes {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);

    /** The consumers that one commit wakes are stored this many at a time. */
    private static final int THREADS = 32;

    private final ServedTables tables;
    private final ExecutorService wakes = DaemonThreads.pool("varve-consumers", THREADS);

    public ConsumerRoutes(ServedTables tables) {
        this.tables = tables;
    }

    @Override
    public void addTo(Router router) {
        router.post("/api/tables/{table}/consumers/{consumer}/next", this::next);
        router.post("/api/tables/{table}/consumers/{consumer}/ack", this::acknowledge);
    }

    private Reply next(Call call) {
        call.allowOnly("wait");
        Duration wait = call.duration("wait", Duration.ZERO);
        if (wait.compareTo(LONGEST_WAIT) > 0) {
            throw Refusal.badRequest("The parameter 'wait' may be at most %sm.".formatted(LONGEST_WAIT.toMinutes()));
        }
        Log log = tables.log(call.path("table"));
        String name = call.path("consumer");
        long newest = log.cached().version();
        ConsumerState state = begin(log, name, newest);
        if (state.isPulling() || wait.isZero()) {
            return range(state);
        }
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        awaitRows(log, name, newest, reply);
        return Reply.later(reply.completeOnTimeout(range(state), wait.toMillis(), TimeUnit.MILLISECONDS));
    }

    /**
     * Begins a pull if rows may have changed. If the new commits change no row, as compactions do not, the consumer is
     * moved past them, so that it neither seems to lag nor holds back expiry. A consumer's first range always starts at
     * 0, which tells a client to empty its copy.
     */
    private static ConsumerState begin(Log log, String name, long newest) {
        log.requireWritable();
        Consumers consumers = new Consumers(log);
        Optional<ConsumerState> stored = consumers.find(name);
        long position = stored.map(ConsumerState::position).orElse(0L);
        boolean pulling = stored.filter(ConsumerState::isPulling).isPresent();
        try {
            boolean due = pulling
                    || position == 0
                    || (position < newest
                            && !Pulls.plan(log, position, newest, false).isEmpty());
            return due ? consumers.begin(name, newest) : consumers.skip(name, position, Math.max(position, newest));
        } catch (VersionExpiredException | InvalidInputException stuck) {
            throw new Refusal(
                    Refusal.of(stuck).status(),
                    "%s To start this consumer again from the whole table, run `varve consumers TABLE %s --reset 0`."
                            .formatted(stuck.getMessage(), name));
        }
    }

    private void awaitRows(Log log, String name, long seen, CompletableFuture<Reply> reply) {
        CompletableFuture<Snapshot> commit = CommitWatch.after(log, seen);
        CompletableFuture<?> unusedEnd = reply.whenComplete((sent, failure) -> commit.cancel(false));
        CompletableFuture<?> unusedWake = commit.thenAcceptAsync(
                        newest -> {
                            ConsumerState state = begin(log, name, newest.version());
                            if (state.isPulling()) {
                                reply.complete(range(state));
                            } else {
                                awaitRows(log, name, newest.version(), reply);
                            }
                        },
                        wakes)
                .exceptionally(failure -> {
                    reply.completeExceptionally(failure);
                    return null;
                });
    }

    private static Reply range(ConsumerState state) {
        return state.isPulling()
                ? Reply.json(new Json().put("from", state.position()).put("to", state.pendingEnd()))
                : Reply.empty(204);
    }

    private Reply acknowledge(Call call) {
        call.allowOnly("to");
        long to = call.number("to")
                .orElseThrow(
                        () -> Refusal.badRequest("Give the parameter 'to', the end of the range that was applied."));
        Log log = tables.log(call.path("table"));
        log.requireWritable();
        ConsumerState state = new Consumers(log).acknowledgeBegun(call.path("consumer"), to);
        return Reply.json(new Json().put("position", state.position()));
    }

    @Override
    public void close() {
        wakes.shutdown();
    }
}
