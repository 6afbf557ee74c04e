package io.varve.internal.iceberg;

import io.varve.internal.base.ParquetSchema;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Iceberg's forms of schemas and of single values. */
final class IcebergTypes {
    private IcebergTypes() {}

    /** Only the key is required, as in the base files. */
    static Json schema(Schema schema) {
        return struct(schema.columns(), schema.keyIds())
                .put("schema-id", schema.id())
                .put("identifier-field-ids", schema.keyIds());
    }

    private static Json struct(List<Column> columns, List<Integer> requiredIds) {
        List<Json> fields = columns.stream()
                .map(column -> new Json()
                        .put("id", column.id())
                        .put("name", column.name())
                        .put("required", requiredIds.contains(column.id()))
                        .put("type", type(column.type())))
                .toList();
        return new Json().put("type", "struct").put("fields", fields);
    }

    private static Object type(DataType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "boolean";
            case TINYINT, SMALLINT, INT -> "int";
            case BIGINT -> "long";
            case FLOAT -> "float";
            case DOUBLE -> "double";
            case DECIMAL -> "decimal(" + type.precision() + ", " + type.scale() + ")";
            case STRING -> "string";
            case BYTES -> "binary";
            case DATE -> "date";
            case TIME -> "time";
            case TIMESTAMP -> "timestamp";
            case TIMESTAMP_LTZ -> "timestamptz";
            case ARRAY ->
                new Json()
                        .put("type", "list")
                        .put("element-id", type.children().get(0).id())
                        .put("element", type(type.child(0)))
                        .put("element-required", false);
            case MAP ->
                new Json()
                        .put("type", "map")
                        .put("key-id", type.children().get(0).id())
                        .put("key", type(type.child(0)))
                        .put("value-id", type.children().get(1).id())
                        .put("value", type(type.child(1)))
                        .put("value-required", false);
            case ROW -> struct(type.children(), List.of());
        };
    }

    /** The Avro schema of a partition value. {@code name} is for a schema that needs one. */
    static Object avroType(DataType type, String name) {
        return switch (type.kind()) {
            case BYTES -> "bytes";
            case DATE -> new Json().put("type", "int").put("logicalType", "date");
            case TIME -> new Json().put("type", "long").put("logicalType", "time-micros");
            case TIMESTAMP, TIMESTAMP_LTZ ->
                new Json()
                        .put("type", "long")
                        .put("logicalType", "timestamp-micros")
                        .put("adjust-to-utc", type.kind() == DataType.Kind.TIMESTAMP_LTZ);
            case DECIMAL ->
                new Json()
                        .put("type", "fixed")
                        .put("name", name)
                        .put("size", ParquetSchema.fixedBytes(type))
                        .put("logicalType", "decimal")
                        .put("precision", type.precision())
                        .put("scale", type.scale());
            default -> type(type);
        };
    }

    /** Writes a value in its {@link #avroType}. */
    static void writeAvro(DataType type, Object value, ByteSink out) {
        if (!(value instanceof BigDecimal decimal)) {
            Values.write(Column.of("partition", type), value, out);
            return;
        }
        byte[] shortest = decimal.unscaledValue().toByteArray();
        for (int padding = shortest.length; padding < ParquetSchema.fixedBytes(type); padding++) {
            out.writeByte(shortest[0] >> 7);
        }
        out.writeRaw(shortest);
    }

    /**
     * A bound of a {@link ColumnRange} as manifests hold it. Key bytes have one zero and Iceberg has two, so {@code zero}
     * says which of them bounds both.
     */
    static byte[] bound(DataType type, byte[] keyBytes, double zero) {
        ByteBuffer out = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        switch (type.kind()) {
            case STRING, BYTES -> {
                return keyBytes;
            }
            case DECIMAL -> {
                return ((BigDecimal) KeyCodec.toValue(type, keyBytes))
                        .unscaledValue()
                        .toByteArray();
            }
            case FLOAT -> out.putFloat((float) number(keyBytes, zero));
            case DOUBLE -> out.putDouble(number(keyBytes, zero));
            case BOOLEAN -> out.put((byte) integer(keyBytes));
            case TINYINT, SMALLINT, INT, DATE -> out.putInt((int) integer(keyBytes));
            default -> out.putLong(integer(keyBytes));
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    static boolean isNaN(byte[] keyBytes) {
        return Double.isNaN(number(keyBytes, 0));
    }

    private static double number(byte[] keyBytes, double zero) {
        double value = (Double) KeyCodec.toValue(DataType.DOUBLE, keyBytes);
        return value == 0 ? zero : value;
    }

    private static long integer(byte[] keyBytes) {
        return (Long) KeyCodec.toValue(DataType.BIGINT, keyBytes);
    }
}
