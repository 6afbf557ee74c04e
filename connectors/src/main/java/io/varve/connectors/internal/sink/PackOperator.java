package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.rowdata.ChangeEncoder;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Encodes elements and packs them, and lets nothing wait behind a barrier. */
final class PackOperator<T> extends AbstractStreamOperator<Parcel>
        implements OneInputStreamOperator<T, Parcel>, BoundedOneInput {
    private final String location;
    private final int schemaId;
    private final ChangeEncoder<T> encoder;
    private final int slots;
    private transient Packer packer;
    private transient Packer.Table table;
    private transient ByteSink change;

    PackOperator(String location, int schemaId, ChangeEncoder<T> encoder, int slots) {
        this.location = location;
        this.schemaId = schemaId;
        this.encoder = encoder;
        this.slots = slots;
    }

    @Override
    public void open() throws Exception {
        super.open();
        packer = new Packer(slots);
        change = new ByteSink();
        try {
            table = packer.table(Log.open(Storages.open(location)));
        } catch (VarveException failure) {
            throw TaskFailures.classify(failure);
        }
    }

    @Override
    public void processElement(StreamRecord<T> element) {
        try {
            encoder.encode(element.getValue(), change);
            table.add(schemaId, change.array(), 0, change.size());
            change.clear();
        } catch (VarveException failure) {
            throw TaskFailures.classify(failure);
        }
        if (packer.isFull()) {
            flush();
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        flush();
    }

    @Override
    public void endInput() {
        flush();
    }

    private void flush() {
        packer.flush(parcel -> parcel.send(sent -> output.collect(new StreamRecord<>(sent))));
    }
}
