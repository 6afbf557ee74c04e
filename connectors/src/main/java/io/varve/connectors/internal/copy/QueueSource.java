package io.varve.connectors.internal.copy;

import io.varve.connectors.internal.source.SplitQueue;
import io.varve.internal.copy.Transfer;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** The queue that all workers share. Whoever is free gets the largest file that is left. */
final class QueueSource implements Source<Transfer, QueueSplit, List<QueueSplit>> {
    private final List<Transfer> files;

    QueueSource(List<Transfer> files) {
        this.files = List.copyOf(files);
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<Transfer, QueueSplit> createReader(SourceReaderContext context) {
        return new QueueReader(context);
    }

    @Override
    public SplitEnumerator<QueueSplit, List<QueueSplit>> createEnumerator(SplitEnumeratorContext<QueueSplit> context) {
        return restoreEnumerator(context, files.stream().map(QueueSplit::new).toList());
    }

    @Override
    public SplitEnumerator<QueueSplit, List<QueueSplit>> restoreEnumerator(
            SplitEnumeratorContext<QueueSplit> context, List<QueueSplit> left) {
        Queue<QueueSplit> queue = new PriorityQueue<>(Comparator.comparing(QueueSplit::file, Transfer.LARGEST_FIRST));
        queue.addAll(left);
        return new SplitQueue<>(context, queue);
    }

    @Override
    public SimpleVersionedSerializer<QueueSplit> getSplitSerializer() {
        return new QueueSplit.Serializer();
    }

    @Override
    public SimpleVersionedSerializer<List<QueueSplit>> getEnumeratorCheckpointSerializer() {
        return new QueueSplit.ListSerializer();
    }
}
