package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.housekeeping.Scope;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.DamagedFileException;
import io.varve.error.InvalidInputException;
import io.varve.error.StorageException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.error.VarveException;
import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.warehouse.ViewUpkeep;
import io.varve.internal.warehouse.Warehouse;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits the writes of each layer, in the order of their {@link TableWrite.Turn}. Flink makes one in every subtask,
 * but new layers reach only the first.
 */
final class LayerCommitter implements Committer<Layer> {
    private static final Logger LOG = LoggerFactory.getLogger(LayerCommitter.class);

    private final Contract contract;
    private final LiveJob job;
    private final @Nullable Scope housekeeping;
    private final OpenLogs logs;
    private volatile long commitMillis;
    private volatile long lastCommitAtMillis = System.currentTimeMillis();

    LayerCommitter(Contract contract, LiveJob job, @Nullable Scope housekeeping, CommitterInitContext context) {
        this.contract = contract;
        this.job = job;
        logs = OpenLogs.sharedBy(job.id());
        this.housekeeping = housekeeping;
        if (context.getTaskInfo().getIndexOfThisSubtask() == 0) {
            contract.open();
            job.noteRestarts(context.getTaskInfo().getAttemptNumber());
            MetricGroup metrics = context.metricGroup().addGroup("varve");
            metrics.gauge("commitMillis", () -> commitMillis);
            metrics.gauge("lastCommitAgeMillis", () -> System.currentTimeMillis() - lastCommitAtMillis);
        }
    }

    @Override
    public void commit(Collection<CommitRequest<Layer>> requests) throws InterruptedException {
        try {
            for (CommitRequest<Layer> request : requests) {
                commit(request.getCommittable());
            }
        } catch (RuntimeException | OutOfMemoryError | LinkageError failure) {
            throw TaskFailures.classify(contract.explain(failure));
        }
    }

    private void commit(Layer layer) throws InterruptedException {
        List<TableWrite> writes = contract.due(layer).stream()
                .sorted(Comparator.comparing(TableWrite::turn))
                .toList();
        if (!writes.isEmpty()) {
            long start = System.currentTimeMillis();
            contract.beforeCommits(SideBySide.map(
                    writes.stream()
                            .filter(write -> write.turn() == TableWrite.Turn.TABLE)
                            .toList(),
                    SideBySide.REQUESTS,
                    write -> logs.get(write.table())));
            for (TableWrite.Turn turn : TableWrite.Turn.values()) {
                commitAll(writes.stream().filter(write -> write.turn() == turn).toList(), layer);
            }
            lastCommitAtMillis = System.currentTimeMillis();
            commitMillis = lastCommitAtMillis - start;
            contract.committed(writes);
        }
        contract.afterLayer(layer);
        if (layer.last() && housekeeping != null) {
            try {
                finishTables(housekeeping);
            } catch (StorageException failure) {
                // An endless job restarts without limit, so once it is asked to stop it would never end.
                throw job.stopping()
                        ? new VarveException(
                                "The changes are committed, but readers see them only after `varve compact`. "
                                        + failure.getMessage(),
                                failure)
                        : failure;
            }
        }
        if (layer.halt() != null) {
            throw new InvalidInputException(layer.halt());
        }
    }

    /** Tries every table before it throws, and prefers a failure that stops the job to one that restarts it. */
    private void commitAll(List<TableWrite> writes, Layer layer) {
        Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
        SideBySide.forEach(writes, SideBySide.REQUESTS, write -> {
            try {
                contract.commit(logs.get(write.table()), write, layer);
                job.noteCommit(write.messages(), rejects(write));
            } catch (RuntimeException failure) {
                failures.add(failure);
            }
        });
        if (!failures.isEmpty()) {
            throw Collections.min(failures, Comparator.comparing(TaskFailures::mayPass));
        }
    }

    /**
     * Does the housekeeping that cannot wait for another job, also for an earlier run's commits, since no operator is left
     * to do it. Readers of a copy-on-write table see nothing new until it is folded, and other engines see nothing
     * until the Iceberg view is published.
     */
    private void finishTables(Scope scope) {
        Storage place = Storages.open(scope.location());
        SideBySide.forEach(Warehouse.tablesAt(place), place.parallelism(), table -> finish(table, scope));
    }

    private void finish(Storage table, Scope scope) {
        Log log;
        try {
            log = logs.reread(table);
        } catch (DamagedFileException | UnsupportedFeatureException notThisJobs) {
            return;
        }
        if (!scope.includes(log.cached())) {
            return;
        }
        if (log.cached().options().copyOnWrite()) {
            Compactor.foldThrough(log, log.cached().version());
        }
        if (!job.stopping()) {
            audit(log);
        }
        ViewUpkeep.publishOrWarn(log);
    }

    private static void audit(Log log) {
        try {
            Audit.run(log);
        } catch (VarveException failure) {
            LOG.warn(
                    "The changes to {} are committed, but its notices may be incomplete until `varve compact` or the"
                            + " next job has audited them. {}",
                    log.storage().location(),
                    failure.getMessage());
        }
    }

    private static long rejects(TableWrite write) {
        return write.files().stream()
                .filter(file -> file.kind() == DataFile.Kind.REJECT)
                .mapToLong(DataFile::rows)
                .sum();
    }

    @Override
    public void close() {
        contract.close();
    }
}
