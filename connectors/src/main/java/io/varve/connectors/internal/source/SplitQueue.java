package io.varve.connectors.internal.source;

import java.util.List;
import java.util.Queue;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsBatchSnapshot;
import org.jspecify.annotations.Nullable;

/** Gives the next split to whichever reader asks. */
public final class SplitQueue<S extends SourceSplit> implements SplitEnumerator<S, List<S>>, SupportsBatchSnapshot {
    private final SplitEnumeratorContext<S> context;
    private final Queue<S> pending;

    /** Takes {@code pending} over, and deals the splits out in its order. */
    public SplitQueue(SplitEnumeratorContext<S> context, Queue<S> pending) {
        this.context = context;
        this.pending = pending;
    }

    @Override
    public void start() {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        if (!context.registeredReaders().containsKey(subtask)) {
            return;
        }
        if (pending.isEmpty()) {
            context.signalNoMoreSplits(subtask);
        } else {
            context.assignSplit(pending.remove(), subtask);
        }
    }

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {
        pending.addAll(splits);
    }

    @Override
    public List<S> snapshotState(long checkpointId) {
        return List.copyOf(pending);
    }

    @Override
    public void close() {}
}
