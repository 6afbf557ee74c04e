package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.ConflictException;
import io.varve.internal.log.Log;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Flink's usual contract, for changes that are not from Kafka: a restored layer is committed unless the table has it.
 *
 * @param readVersion the version that the changes were computed from, if later writes to their keys are a conflict
 */
record CheckpointContract(String table, @Nullable Long readVersion, boolean overwrite) implements Contract {
    @Override
    public LayerCodec stateCodec() {
        return new LayerCodec();
    }

    @Override
    public List<TableWrite> due(Layer layer) {
        return overwrite && layer.writes().isEmpty() ? List.of(TableWrite.of(table, List.of())) : layer.writes();
    }

    @Override
    public void commit(Log log, TableWrite write, Layer layer) {
        Write once = Write.of(write.files()).once(layer.streamId(), layer.checkpointId());
        Write checked = readVersion == null ? once : once.readAt(readVersion);
        try {
            (overwrite ? checked.overwriting() : checked).commit(log);
        } catch (ConflictException conflict) {
            throw TaskFailures.forGood(conflict);
        }
    }
}
