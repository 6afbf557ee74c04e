package io.varve.connectors.internal.rowdata;

import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.ByteSink;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A {@link RowEncoder} in the form that the sink ships to its subtasks. */
public final class RowChanges implements ChangeEncoder<RowData> {
    private final Schema schema;
    private final List<Column> given;
    private transient @Nullable RowEncoder encoder;

    public RowChanges(Schema schema, List<Column> given) {
        this.schema = schema;
        this.given = List.copyOf(given);
    }

    @Override
    public void encode(RowData row, ByteSink out) {
        if (encoder == null) {
            encoder = new RowEncoder(schema, given);
        }
        if (row.getArity() != given.size()) {
            throw new InvalidInputException(
                    "The table has %s columns, but a row has %s values.".formatted(given.size(), row.getArity()));
        }
        encoder.write(row, out);
    }
}
