package io.varve.internal.change;

import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import java.util.List;

/** Moves rows between changes and batches that hold some of a schema's columns, the key among them. Not thread-safe. */
public final class BatchCodec {
    private final ChangeLayout layout;
    private final int[] keyPositions;

    /** Where each of the layout's values is in a batch, or -1. */
    private final int[] valuePositions;

    private final ByteSource in = new ByteSource();
    private final ByteSink encoded = new ByteSink();

    public BatchCodec(ChangeLayout layout, List<Column> columns) {
        this.layout = layout;
        keyPositions = layout.key().stream().mapToInt(columns::indexOf).toArray();
        valuePositions = layout.values().stream().mapToInt(columns::indexOf).toArray();
    }

    /** Appends the row of an upsert. */
    public void append(Change change, Batch batch) {
        in.reset(change.bytes, change.start);
        for (int position : keyPositions) {
            batch.vector(position).decode(in);
        }
        ChangeLayout.skipHeader(in);
        for (int i = 0; i < valuePositions.length; i++) {
            if (valuePositions[i] < 0) {
                in.skipNullable(layout.valueTypes[i]);
            } else if (in.readPresence()) {
                batch.vector(valuePositions[i]).decode(in);
            } else {
                batch.vector(valuePositions[i]).appendNull();
            }
        }
        in.release();
    }

    /** Ends the use of a change that {@link #encode} made, which may be a large one. */
    public void release(Change change) {
        change.bytes = encoded.clear().array();
    }

    /** Points {@code change}, but for its key bytes, at an upsert of a row. Columns that the batch lacks are null. */
    public void encode(Batch batch, int row, Change change) {
        encoded.clear();
        for (int position : keyPositions) {
            batch.vector(position).encode(row, encoded);
        }
        int keyBytes = encoded.size();
        encoded.writeByte(ChangeLayout.UPSERT);
        encoded.writeByte(0);
        for (int position : valuePositions) {
            if (position < 0 || batch.vector(position).isNull(row)) {
                encoded.writeByte(Values.NULL);
            } else {
                encoded.writeByte(Values.PRESENT);
                batch.vector(position).encode(row, encoded);
            }
        }
        change.pointAt(encoded, keyBytes);
        change.stamp = 0;
    }
}
