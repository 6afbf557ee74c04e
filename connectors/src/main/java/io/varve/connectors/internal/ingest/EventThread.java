package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.varve.connectors.internal.sink.CommitFollower;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import io.varve.internal.events.TableEvents;
import io.varve.internal.log.Log;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.storage.DaemonThreads;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.JobSnapshots;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.warehouse.Warehouse;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a job's truncates and snapshots on a thread of its own, so that the commits of other tables do not wait for
 * messages to be read again. It starts with a look at every table, for the events that an earlier run left pending.
 *
 * <p>It also drives a warehouse job's {@link JobSnapshots}, since a snapshot may wait for that look or for a truncate.
 */
final class EventThread implements CommitFollower {
    private static final Logger LOG = LoggerFactory.getLogger(EventThread.class);

    private static final Duration STOP_CHECK = Duration.ofSeconds(1);

    /** A job that is asked to stop leaves to the next run what takes longer than this. */
    private static final Duration STOP_WAIT = Duration.ofSeconds(10);

    private static final Duration RETRY_WAIT = Duration.ofSeconds(2);

    private final Ingestion ingestion;
    private transient @Nullable Running running;

    EventThread(Ingestion ingestion) {
        this.ingestion = ingestion;
    }

    private synchronized Running running() {
        running = running == null ? new Running(ingestion) : running;
        return running;
    }

    @Override
    public void open() {
        running().request();
    }

    @Override
    public void beforeCommits(List<Log> tables) {
        running().snapshots.ifPresent(snapshots -> snapshots.beforeCommits(tables));
    }

    @Override
    public void committed(Log table, TableWrite write) {
        if (write.turn() == TableWrite.Turn.TABLE) {
            running().snapshots.ifPresent(snapshots -> snapshots.committed(table));
        } else if (write.turn() == TableWrite.Turn.QUARANTINE) {
            running().snapshots.ifPresent(snapshots -> snapshots.quarantined(table));
        }
        if (TableEvents.hasWork(table.cached())) {
            running().written.put(table.storage().location(), table);
        }
    }

    @Override
    public void afterLayer(boolean last, Consistency consistency) throws InterruptedException {
        running().snapshots.ifPresent(snapshots -> snapshots.afterCommits(consistency));
        running().afterLayer(last);
    }

    @Override
    public synchronized void close() {
        if (running != null) {
            running.thread.shutdownNow();
        }
    }

    private static final class Running {
        final Map<String, Log> written = new ConcurrentHashMap<>();
        final ScheduledExecutorService thread =
                Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("varve-events"));

        final Optional<JobSnapshots> snapshots;
        private final Ingestion ingestion;
        private final LiveJob job;
        private final KafkaEventFeed feed;
        private final TableEvents events;
        private final Map<String, Log> waiting = new LinkedHashMap<>();
        private final AtomicBoolean requested = new AtomicBoolean();
        private volatile @Nullable Throwable failure;
        private boolean lookedAtAll;

        Running(Ingestion ingestion) {
            this.ingestion = ingestion;
            job = LiveJob.of(ingestion.jobId());
            feed = new KafkaEventFeed(ingestion);
            events = new TableEvents(feed);
            snapshots = ingestion.snapshots();
        }

        void afterLayer(boolean last) throws InterruptedException {
            request();
            if (last) {
                Future<?> done = thread.submit(this::settleAll);
                boolean finished = false;
                while (!finished && !job.stopping()) {
                    finished = await(done, STOP_CHECK);
                }
                if (!finished && !await(done, STOP_WAIT)) {
                    LOG.warn("A truncate or a new snapshot is still being applied. The next run goes on with it.");
                }
            }
            rethrow(failure);
        }

        private boolean await(Future<?> work, Duration limit) throws InterruptedException {
            try {
                work.get(limit.toMillis(), TimeUnit.MILLISECONDS);
                return true;
            } catch (TimeoutException stillAtWork) {
                return false;
            } catch (ExecutionException failed) {
                Throwable cause = requireNonNullElse(failed.getCause(), failed);
                // A failure that may pass would restart the job, and a job that runs for ever restarts without limit.
                // So one that has been asked to stop leaves the event to its next run instead.
                if (!job.stopping() || !mayPass(cause)) {
                    rethrow(cause);
                }
                return false;
            }
        }

        private static void rethrow(@Nullable Throwable thrown) {
            if (thrown != null) {
                ExceptionUtils.rethrow(thrown);
            }
        }

        private static boolean mayPass(Throwable thrown) {
            return thrown instanceof VarveException && TaskFailures.mayPass(thrown);
        }

        void request() {
            if (!requested.getAndSet(true)) {
                thread.execute(this::round);
            }
        }

        private void round() {
            requested.set(false);
            try {
                settleAll();
            } catch (RuntimeException | Error thrown) {
                if (thread.isShutdown()) {
                    LOG.debug("The job ended while it applied an event.", thrown);
                } else if (mayPass(thrown)) {
                    LOG.warn("{} The job tries again to apply its truncates and snapshots.", thrown.getMessage());
                    Future<?> unused = thread.schedule(this::request, RETRY_WAIT.toMillis(), TimeUnit.MILLISECONDS);
                } else {
                    failure = thrown;
                    if (thrown instanceof VarveException) {
                        job.halt(String.valueOf(thrown.getMessage()));
                    }
                }
            }
        }

        /** A table that fails stays in line, and does not keep the others waiting. */
        private void settleAll() {
            rethrow(failure);
            if (!lookedAtAll) {
                List<Log> all = Warehouse.readableAt(
                        ingestion.target().storage(), OpenLogs.sharedBy(ingestion.jobId())::reread);
                all.stream().filter(log -> TableEvents.hasWork(log.cached())).forEach(this::keep);
                snapshots.ifPresent(own -> own.adopt(all, ingestion::feeds));
                lookedAtAll = true;
            }
            written.keySet().forEach(table -> keep(requireNonNull(written.remove(table))));
            VarveException first = null;
            try (feed) {
                for (Log log : List.copyOf(waiting.values())) {
                    try {
                        List<Log> still = events.settle(log);
                        waiting.remove(log.storage().location());
                        still.forEach(this::keep);
                    } catch (VarveException thrown) {
                        if (Log.isGone(thrown)) {
                            waiting.remove(log.storage().location());
                        } else if (first == null) {
                            first = thrown;
                        }
                    }
                }
            }
            snapshots.ifPresent(JobSnapshots::catchUp);
            rethrow(first);
        }

        private void keep(Log log) {
            waiting.put(log.storage().location(), log);
        }
    }
}
