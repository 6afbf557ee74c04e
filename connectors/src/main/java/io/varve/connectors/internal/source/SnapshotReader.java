package io.varve.connectors.internal.source;

import io.varve.connectors.internal.rowdata.BatchRow;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.encoding.Batch;
import io.varve.internal.log.Log;
import io.varve.internal.read.SplitScan;
import io.varve.internal.read.TableReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Emits the rows of one split after another, straight from their batches, and asks for each split when it is free. */
final class SnapshotReader implements SourceReader<RowData, SnapshotSplit> {
    private final SourceReaderContext context;
    private final Scan scan;
    private final TableReader reader;
    private final BatchRow row;
    private final Deque<SnapshotSplit> splits = new ArrayDeque<>();
    private CompletableFuture<Void> available = CompletableFuture.completedFuture(null);
    private boolean noMoreSplits;
    private long rowsLeft;

    /** The scan of the first split, the rows that its earlier batches held, and the place in its current batch. */
    private @Nullable SplitScan rows;

    private long passed;
    private int next;
    private int size;

    SnapshotReader(SourceReaderContext context, Log log, Scan scan) {
        this.context = context;
        this.scan = scan;
        reader = new TableReader(
                log.storage(),
                scan.version(),
                new ReadContext(
                        file -> log.storage(), log.cached().schemas(), new ChangeLayout(log.schema(scan.schemaId()))));
        row = new BatchRow(scan.columns());
        rowsLeft = scan.limit();
    }

    @Override
    public void start() {}

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) {
        if (rowsLeft == 0) {
            return InputStatus.END_OF_INPUT;
        }
        try {
            if (next < size) {
                rowsLeft--;
                output.collect(row.moveTo(next++));
            } else if (!splits.isEmpty()) {
                readBatch(splits.element());
            } else if (noMoreSplits) {
                return InputStatus.END_OF_INPUT;
            } else {
                if (available.isDone()) {
                    available = new CompletableFuture<>();
                    context.sendSplitRequest();
                }
                return InputStatus.NOTHING_AVAILABLE;
            }
            return InputStatus.MORE_AVAILABLE;
        } catch (VarveException failure) {
            throw TaskFailures.classifyQuietly(failure);
        }
    }

    private void readBatch(SnapshotSplit split) {
        if (rows == null) {
            rows = reader.scan(split.range(), scan.columns());
        }
        Batch batch = rows.next();
        if (batch == null) {
            close();
            splits.remove();
            return;
        }
        row.use(batch);
        passed += size;
        size = batch.size();
        next = (int) Math.max(0, Math.min(size, split.emitted() - passed));
    }

    @Override
    public List<SnapshotSplit> snapshotState(long checkpointId) {
        List<SnapshotSplit> state = new ArrayList<>(splits);
        if (rows != null) {
            SnapshotSplit first = state.get(0);
            state.set(0, new SnapshotSplit(first.splitId(), first.range(), Math.max(first.emitted(), passed + next)));
        }
        return state;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public void addSplits(List<SnapshotSplit> added) {
        splits.addAll(added);
        available.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        noMoreSplits = true;
        available.complete(null);
    }

    @Override
    public void close() {
        if (rows != null) {
            rows.close();
            rows = null;
        }
        passed = 0;
        next = 0;
        size = 0;
    }
}
