package io.varve.connectors.internal.rowdata;

import io.varve.error.InvalidInputException;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSource;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Turns the changes of one schema into rows of the columns that a job was built with. Not thread-safe. */
public final class RowDecoder {
    private final int arity;
    private final FieldsDecoder key;
    private final FieldsDecoder values;
    private final ByteSource in = new ByteSource();

    /** A wanted column that {@code stored} does not have yet is null. One that it no longer has is an error. */
    public RowDecoder(Schema stored, List<Column> wanted) {
        for (Column column : wanted) {
            if (column.id() <= stored.lastColumnId()
                    && stored.columns().stream().noneMatch(kept -> kept.id() == column.id())) {
                throw new InvalidInputException(
                        "Column `%s` has been dropped since this job started. Submit the job again without it."
                                .formatted(column.name()));
            }
        }
        ChangeLayout layout = new ChangeLayout(stored);
        arity = wanted.size();
        key = new FieldsDecoder(layout.key(), wanted);
        values = new FieldsDecoder(layout.values(), wanted);
    }

    public RowData decode(RowKind kind, Change change) {
        GenericRowData row = new GenericRowData(kind, arity);
        key.readRequired(in.reset(change.bytes, change.start), row);
        ChangeLayout.skipHeader(in);
        values.readNullable(in, row);
        return row;
    }
}
