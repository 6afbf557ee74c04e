package io.varve.connectors.internal.sink;

import static java.util.Objects.requireNonNullElse;

import io.varve.error.ConflictException;
import io.varve.error.VarveException;
import io.varve.internal.log.Log;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.JobCommits;
import io.varve.internal.warehouse.TableWrite;
import java.util.List;

/**
 * The contract for changes from Kafka, where the offsets in the table's log decide what has been written. Readers start
 * from those offsets, and read again whatever was not committed. So a layer that Flink restores from a checkpoint is
 * dropped.
 */
public final class OffsetContract implements Contract {
    private final JobCommits commits;

    private final OffsetListener listener;
    private final CommitFollower follower;
    private final boolean refills;

    /** @param refills whether it is a warehouse's job, which goes on when one of its tables is dropped */
    public OffsetContract(String jobId, OffsetListener listener, CommitFollower follower, boolean refills) {
        this.follower = follower;
        commits = new JobCommits(jobId, refills);

        this.listener = listener;
        this.refills = refills;
    }

    /**
     * What a failure comes to if it says that a table was dropped or replaced under the job. A warehouse's job restarts,
     * and fills the table again if Kafka still has its messages. A job of one table has no record that the table ever
     * was, and could not tell that it came back partial, so it ends.
     */
    public static RuntimeException afterDrop(VarveException failure, boolean refills) {
        if (!Log.isGone(failure)) {
            return failure;
        }
        String message = "A table was dropped or replaced while the job was feeding it. " + failure.getMessage();
        return refills ? new ConflictException(message) : new VarveException(message, failure);
    }

    @Override
    public Throwable explain(Throwable failure) {
        return failure instanceof VarveException known ? afterDrop(known, refills) : failure;
    }

    @Override
    public void open() {
        listener.open();
        follower.open();
    }

    @Override
    public LayerCodec stateCodec() {
        return new LayerCodec.Restoring();
    }

    @Override
    public List<TableWrite> due(Layer layer) {
        return layer.restored() ? List.of() : layer.writes();
    }

    @Override
    public void beforeCommits(List<Log> tables) {
        follower.beforeCommits(tables);
    }

    @Override
    public void commit(Log log, TableWrite write, Layer layer) {
        commits.commit(log, write);
        follower.committed(log, write);
    }

    @Override
    public void afterLayer(Layer layer) throws InterruptedException {
        follower.afterLayer(layer.last(), requireNonNullElse(layer.consistency(), Consistency.UNKNOWN));
    }

    @Override
    public void committed(List<TableWrite> writes) {
        listener.committed(
                writes.stream().flatMap(write -> write.topics().stream()).toList());
    }

    @Override
    public void close() {
        follower.close();
        listener.close();
    }
}
