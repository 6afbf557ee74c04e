package io.varve.connectors.internal.source;

import io.varve.connectors.internal.rowdata.RowDecoder;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import io.varve.internal.change.Change;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import io.varve.schema.Column;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Emits the changes of a subtask's lanes. It reads on the task's thread, so a checkpoint sees exact positions. */
final class FollowReader implements SourceReader<RowData, Lane> {
    private final SourceReaderContext context;
    private final Following following;
    private final List<Column> columns;
    private final LaneCursor cursor;
    private final Map<Integer, RowDecoder> decoders = new HashMap<>();
    private CompletableFuture<Void> available = CompletableFuture.completedFuture(null);

    FollowReader(SourceReaderContext context, Following following, List<Column> columns) {
        this.context = context;
        this.following = following;
        this.columns = columns;
        cursor = new LaneCursor(Log.open(Storages.open(following.location())), following.withBefore());
    }

    @Override
    public void start() {}

    @Override
    public void addSplits(List<Lane> lanes) {
        try {
            lanes.forEach(cursor::add);
        } catch (VarveException failure) {
            throw TaskFailures.classifyQuietly(failure);
        }
        available.complete(null);
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) {
        if (!available.isDone()) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        try {
            LaneCursor.Step step = cursor.next();
            if (step == LaneCursor.Step.CHANGE) {
                emit(output);
            } else if (step == LaneCursor.Step.CAUGHT_UP) {
                if (cursor.lanes().isEmpty()) {
                    output.markIdle();
                }
                available = new CompletableFuture<Void>()
                        .completeOnTimeout(null, following.pollInterval().toMillis(), TimeUnit.MILLISECONDS);
                return InputStatus.NOTHING_AVAILABLE;
            }
            return InputStatus.MORE_AVAILABLE;
        } catch (VarveException failure) {
            throw TaskFailures.classifyQuietly(failure);
        }
    }

    /** Both halves of an update go in one call, so that no checkpoint falls between them. */
    private void emit(ReaderOutput<RowData> output) {
        RowDecoder decoder =
                decoders.computeIfAbsent(cursor.schema().id(), id -> new RowDecoder(cursor.schema(), columns));
        Change before = cursor.change().before();
        Change after = cursor.change().after();
        if (after.isDelete()) {
            output.collect(decoder.decode(RowKind.DELETE, before == null ? after : before));
        } else {
            if (before != null) {
                output.collect(decoder.decode(RowKind.UPDATE_BEFORE, before));
            }
            boolean isNew = before == null && (following.withBefore() || cursor.isSnapshot());
            output.collect(decoder.decode(isNew ? RowKind.INSERT : RowKind.UPDATE_AFTER, after));
        }
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public List<Lane> snapshotState(long checkpointId) {
        List<Lane> lanes = cursor.lanes();
        if (following.consumer() != null) {
            context.sendSourceEventToCoordinator(new FollowEnumerator.Reached(checkpointId, lanes));
        }
        return lanes;
    }

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {
        cursor.close();
    }
}
