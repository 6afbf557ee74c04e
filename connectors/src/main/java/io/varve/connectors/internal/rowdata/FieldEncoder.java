package io.varve.connectors.internal.rowdata;

import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Writes Flink's internal values of one column as Avro. It never rounds or cuts. */
public final class FieldEncoder {
    private static final int[] NANOS_PER_DIGIT = {
        1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000
    };

    private final Column column;
    private final DataType type;
    private final FieldEncoder[] children;
    private final RowData.FieldGetter fromRow;
    private final ArrayData.ElementGetter fromArray;

    /** {@code position} is where rows hold the column. */
    public FieldEncoder(Column column, int position) {
        this.column = column;
        type = column.type();
        children = IntStream.range(0, type.children().size())
                .mapToObj(i -> new FieldEncoder(type.children().get(i), i))
                .toArray(FieldEncoder[]::new);
        // The getter of a NOT NULL type would read a null as zero.
        LogicalType nullable = FlinkTypes.toFlink(column).copy(true);
        fromRow = RowData.createFieldGetter(nullable, position);
        fromArray = ArrayData.createElementGetter(nullable);
    }

    /** Writes the row's value in no union. */
    public void writeRequired(RowData row, ByteSink out) {
        write(fromRow.getFieldOrNull(row), out);
    }

    void writeNullable(RowData row, ByteSink out) {
        writeUnion(fromRow.getFieldOrNull(row), out);
    }

    private void writeUnion(@Nullable Object value, ByteSink out) {
        if (value == null && column.nullable()) {
            out.writeByte(Values.NULL);
        } else {
            out.writeByte(Values.PRESENT);
            write(value, out);
        }
    }

    private void write(@Nullable Object value, ByteSink out) {
        if (value == null) {
            throw new InvalidInputException("Column `" + column.name() + "` cannot be null.");
        }
        switch (type.kind()) {
            case BOOLEAN -> out.writeByte((Boolean) value ? 1 : 0);
            case TINYINT, SMALLINT, INT, BIGINT, DATE -> out.writeLong(((Number) value).longValue());
            case FLOAT -> out.writeFloat((Float) value);
            case DOUBLE -> out.writeDouble((Double) value);
            case DECIMAL -> writeDecimal((DecimalData) value, out);
            case STRING -> out.writeBytes(((StringData) value).toBytes());
            case BYTES -> out.writeBytes((byte[]) value);
            case TIME -> out.writeLong(micros((Integer) value, 0));
            case TIMESTAMP, TIMESTAMP_LTZ -> {
                TimestampData time = (TimestampData) value;
                out.writeLong(micros(time.getMillisecond(), time.getNanoOfMillisecond()));
            }
            case ARRAY -> writeEntries(null, (ArrayData) value, out);
            case MAP -> writeEntries(((MapData) value).keyArray(), ((MapData) value).valueArray(), out);
            case ROW -> {
                for (FieldEncoder field : children) {
                    field.writeNullable((RowData) value, out);
                }
            }
        }
    }

    private void writeDecimal(DecimalData value, ByteSink out) {
        if (value.isCompact() && value.scale() == type.scale() && value.precision() <= type.precision()) {
            out.writeDecimal(value.toUnscaledLong());
        } else {
            Values.write(column, value.toBigDecimal(), out);
        }
    }

    private long micros(long millis, int nanosOfMilli) {
        int nanos = Math.floorMod(millis, 1000) * 1_000_000 + nanosOfMilli;
        if (nanos % NANOS_PER_DIGIT[type.precision()] != 0) {
            throw new InvalidInputException(
                    "Column `%s` is %s, and a value has more fraction digits. Round it first, or widen the column."
                            .formatted(column.name(), type));
        }
        long micros = millis * 1000 + nanosOfMilli / 1000;
        if (Math.floorDiv(micros, 1000) != millis) {
            throw new InvalidInputException(
                    "Column `%s` is %s, and a value is beyond its range.".formatted(column.name(), type));
        }
        return micros;
    }

    private void writeEntries(@Nullable ArrayData keys, ArrayData values, ByteSink out) {
        FieldEncoder key = children[0];
        FieldEncoder value = children[children.length - 1];
        if (values.size() > 0) {
            out.writeLong(values.size());
        }
        for (int i = 0; i < values.size(); i++) {
            if (keys != null) {
                key.write(key.fromArray.getElementOrNull(keys, i), out);
            }
            value.writeUnion(value.fromArray.getElementOrNull(values, i), out);
        }
        out.writeByte(0);
    }
}
