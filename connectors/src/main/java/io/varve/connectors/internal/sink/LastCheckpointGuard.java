package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.ConflictException;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a job whose restored layers are dropped from ending without its last commit.
 *
 * <p>The readers' tasks end once the first checkpoint after the input completes. If the committer does not hear of that
 * checkpoint, the next one records the readers as finished while the last layer is still pending, and a job that is
 * restored from there would read nothing again, commit nothing, and succeed. This operator runs in the committer's task,
 * so it hears what the committer hears, and restarts the job before such a checkpoint can complete.
 */
final class LastCheckpointGuard extends AbstractStreamOperator<Void>
        implements OneInputStreamOperator<CommittableMessage<Layer>, Void> {
    /** Whether the input has ended, and the last layer waits in this subtask for a checkpoint to complete. */
    private transient boolean pending;

    /** The checkpoint that was taken meanwhile, and whose outcome has not been heard. */
    private transient @Nullable Long awaited;

    @Override
    public void processElement(StreamRecord<CommittableMessage<Layer>> committed) {}

    @Override
    public void finish() {
        pending = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0;
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        if (awaited != null) {
            throw TaskFailures.classify(new ConflictException(
                    "Checkpoint %s began before the committer had word of checkpoint %s, which holds the job's last commit."
                            .formatted(checkpointId, awaited)));
        }
        if (pending) {
            awaited = checkpointId;
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        super.notifyCheckpointComplete(checkpointId);
        if (awaited != null && awaited == checkpointId) {
            awaited = null;
            pending = false;
        }
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) throws Exception {
        super.notifyCheckpointAborted(checkpointId);
        if (awaited != null && awaited == checkpointId) {
            awaited = null;
        }
    }
}
