package io.varve.connectors.internal.sink;

import io.varve.internal.log.Log;
import io.varve.internal.warehouse.JobCommits;
import io.varve.internal.warehouse.TableWrite;
import java.util.List;

/**
 * For changes from Kafka, where the table's offsets are the judge. Readers start from them and read again whatever was
 * not committed, so a restored layer is dropped.
 */
final class OffsetContract implements Contract {
    private final JobCommits commits;
    private final OffsetListener listener;

    OffsetContract(String jobId, OffsetListener listener) {
        commits = new JobCommits(jobId);
        this.listener = listener;
    }

    @Override
    public void open() {
        listener.open();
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
    public void commit(Log log, TableWrite write, Layer layer) {
        commits.commit(log, write);
    }

    @Override
    public void committed(List<TableWrite> writes) {
        listener.committed(
                writes.stream().flatMap(write -> write.topics().stream()).toList());
    }

    @Override
    public void close() {
        listener.close();
    }
}
