package io.varve.connectors.internal.housekeeping;

import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.TableNotFoundException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.change.Slots;
import io.varve.internal.compaction.Compaction;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Log;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.GlueUpkeep;
import io.varve.internal.warehouse.ViewUpkeep;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.apache.flink.metrics.MetricGroup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subtask's share of the housekeeping. Minor compactions, major ones, expiry, the Iceberg views and Glue each have
 * their own threads, so that none waits for another.
 */
final class Housekeeper {
    private static final Logger LOG = LoggerFactory.getLogger(Housekeeper.class);

    /** How soon the passing of time is noticed, and at best the commits of other jobs. */
    private static final Duration SWEEP = Duration.ofSeconds(5);

    /** The Glue table of an idle table is looked at this often, in case someone has changed it. */
    private static final Duration GLUE_PERIOD = Duration.ofMinutes(10);

    private static final Duration STOP_CHECK = Duration.ofMillis(100);

    /** Publications mostly wait for the store, so several run at once. They take their memory from the JVM's budget. */
    private static final int VIEW_THREADS = 8;

    /** In a remote store the small compactions and the expiry of many tables mostly wait too, and publications wait longer. */
    private static final int REMOTE_FACTOR = 4;

    private final Scope scope;
    private final int index;
    private final int subtasks;
    private final LiveJob job;
    private final OpenLogs logs;
    private final Storage place;
    private final Rescans rescans = new Rescans();
    private final Set<String> tables = ConcurrentHashMap.newKeySet();
    private final Map<String, Rereads> rereads = new ConcurrentHashMap<>();
    private final Map<String, ViewFollower> followers = new ConcurrentHashMap<>();
    private final Set<String> committedTo = ConcurrentHashMap.newKeySet();
    private final Map<String, Instant> glueCheckedAt = new ConcurrentHashMap<>();
    private final LongAdder compactionFailures = new LongAdder();
    private final LongAdder expiryFailures = new LongAdder();
    private final LongAdder viewFailures = new LongAdder();
    private final CompactionChore compactionChore;
    private final RecordedVersions recorded = new RecordedVersions();
    private final ExpiryChore expiryChore = new ExpiryChore(recorded, this::noteOwnCommit);
    private final ChoreThreads minor;
    private final ChoreThreads major;
    private final ChoreThreads expiry;
    private final ChoreThreads views;
    private final ChoreThreads glue;
    private volatile boolean stopped;

    Housekeeper(Scope scope, int index, int subtasks, LiveJob job) {
        this.scope = scope;
        this.index = index;
        this.subtasks = subtasks;
        this.job = job;
        logs = OpenLogs.sharedBy(job.id());
        place = Storages.open(scope.location());
        compactionChore = new CompactionChore(index, subtasks, job, () -> stopped, this::noteOwnCommit);
        int factor = place.isLocal() ? 1 : REMOTE_FACTOR;
        minor = new ChoreThreads(
                "minor-" + index, factor, SWEEP, this::tables, table -> compact(table, Compaction.Kind.MINOR));
        major = new ChoreThreads(
                "major-" + index, 1, SWEEP, this::tables, table -> compact(table, Compaction.Kind.MAJOR));
        expiry = new ChoreThreads("expiry-" + index, factor, SWEEP, this::tables, this::auditAndExpire);
        views = new ChoreThreads("view-" + index, factor * VIEW_THREADS, SWEEP, this::tables, this::follow);
        glue = new ChoreThreads("glue-" + index, 1, SWEEP, this::tables, this::pointGlue);
    }

    void start(MetricGroup metrics) {
        metrics.gauge("compactions", compactionChore::count);
        metrics.gauge("compactionFailures", compactionFailures::sum);
        metrics.gauge("expiryFailures", expiryFailures::sum);
        metrics.gauge("viewFailures", viewFailures::sum);
        metrics.gauge(
                "maxRunsInBucket",
                () -> ownBuckets().mapToInt(files -> files.runs().size()).max().orElse(0));
        metrics.gauge(
                "compactionBacklogBytes",
                () -> ownBuckets()
                        .mapToLong(files -> BucketFiles.bytes(files.deltas()))
                        .sum());
        threads().forEach(ChoreThreads::start);
    }

    private List<ChoreThreads> threads() {
        return List.of(minor, major, expiry, views, glue);
    }

    private Stream<BucketFiles> ownBuckets() {
        return logs.all().entrySet().stream()
                .filter(table -> tables.contains(table.getKey()))
                .flatMap(table -> {
                    Snapshot snapshot = table.getValue().cached();
                    return snapshot.buckets().keySet().stream()
                            .filter(bucket -> compactionChore.owns(table.getKey(), snapshot, bucket))
                            .map(snapshot::files);
                });
    }

    void noteCommit(String table) {
        tables.add(table);
        rereads(table).noteCommit();
        views.wake(table);
        minor.wake(table);
        major.wake(table);
    }

    private Rereads rereads(String table) {
        return rereads.computeIfAbsent(table, unused -> new Rereads(Slots.of(table, subtasks) == index));
    }

    private synchronized Collection<String> tables() {
        attempt(
                scope.location(),
                "Looking for tables in",
                compactionFailures,
                () -> rescans.offerNew(place, tables, Instant.now(), this::adopt));
        return List.copyOf(tables);
    }

    private void adopt(Storage table) {
        attempt(table.location(), "Opening", compactionFailures, () -> {
            if (scope.includes(logs.reread(table).cached())) {
                tables.add(table.location());
            }
        });
    }

    private boolean compact(String table, Compaction.Kind kind) {
        return attempt(table, "Compacting", compactionFailures, () -> {
            Log log = logs.get(table);
            compactionChore.compact(table, log, rereads(table).recent(log, Instant.now()), kind);
        });
    }

    private void noteOwnCommit(String table) {
        committedTo.add(table);
        views.wake(table);
    }

    private boolean follow(String table) {
        return Slots.of(table, subtasks) != index
                || attempt(table, "Publishing the Iceberg view of", viewFailures, () -> {
                    ViewFollower follower = followers.computeIfAbsent(table, unused -> new ViewFollower(recorded));
                    if (follower.follow(logs.get(table), rereads(table), Instant.now())) {
                        glueCheckedAt.remove(table);
                        glue.wake(table);
                    }
                });
    }

    private boolean pointGlue(String table) {
        Instant now = Instant.now();
        if (Slots.of(table, subtasks) != index
                || now.isBefore(glueCheckedAt.getOrDefault(table, Instant.EPOCH).plus(GLUE_PERIOD))) {
            return true;
        }
        // Noted beforehand, so that a publication during the call makes it due again.
        glueCheckedAt.put(table, now);
        boolean pointed = attempt(table, "Updating Glue for", viewFailures, () -> GlueUpkeep.follow(logs.get(table)));
        if (!pointed) {
            glueCheckedAt.remove(table);
        }
        return pointed;
    }

    /** An audit reads history, so it runs before expiry and on the same thread. One that fails does not stop expiry. */
    private boolean auditAndExpire(String table) {
        if (Slots.of(table, subtasks) != index) {
            return true;
        }
        boolean audited =
                attempt(table, "Auditing", compactionFailures, () -> expiryChore.audit(table, logs.get(table)));
        boolean expired =
                stopped || attempt(table, "Expiring", expiryFailures, () -> expiryChore.expire(table, logs.get(table)));
        return expired && audited;
    }

    /** Nothing that housekeeping throws may reach the job, or end the thread. */
    private boolean attempt(String table, String action, LongAdder failures, Runnable work) {
        try {
            work.run();
            return true;
        } catch (TableNotFoundException dropped) {
            tables.remove(table);
            rereads.remove(table);
            glueCheckedAt.remove(table);
            followers.remove(table);
            expiryChore.forget(table);
            logs.forget(table);
            return true;
        } catch (RuntimeException | OutOfMemoryError | LinkageError failure) {
            if (failure instanceof UnsupportedFeatureException || logs.doubts(table)) {
                // It may have been replaced by another table, or put back from a backup.
                logs.forget(table);
                followers.remove(table);
                expiryChore.forget(table);
            }
            if (!stopped) {
                failures.increment();
                LOG.warn("{} {} failed, and will be tried again. {}", action, table, TaskFailures.reason(failure));
                LOG.debug("The failure was", failure);
            }
            return false;
        }
    }

    /** Starts nothing more. */
    void stop() {
        stopped = true;
        threads().forEach(ChoreThreads::stop);
    }

    /**
     * Lets what runs end, unless the user stops the job. The committer publishes the views after its last commit, but
     * housekeeping may have committed later than that.
     */
    void drain() throws InterruptedException {
        for (ChoreThreads thread : threads()) {
            boolean ended = false;
            while (!ended && !job.stopping()) {
                ended = thread.awaitEnd(STOP_CHECK);
            }
        }
        for (String table : committedTo) {
            if (!job.stopping()) {
                attempt(
                        table,
                        "Publishing the Iceberg view of",
                        viewFailures,
                        () -> ViewUpkeep.publishOrWarn(logs.get(table)));
            }
        }
    }

    /** What is cut short leaves only orphans. */
    void abandon() throws InterruptedException {
        stop();
        for (ChoreThreads thread : threads()) {
            thread.abandon();
        }
    }
}
