package io.varve.internal.iceberg;

import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.PartitionField;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Snapshot;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition;
import io.varve.schema.Schema;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A table's partitions and buckets as an Iceberg partition spec, with each base file's values. What Iceberg cannot
 * express is left out, which costs its readers some pruning and never a row.
 */
final class IcebergPartitions {
    private static final int FIRST_FIELD_ID = 1000;

    /** A field of the spec, with a value for each file. */
    private record Level(int id, String name, String transform, int sourceId, DataType type, List<Object> values) {}

    private final Schema schema;
    private final List<Level> levels = new ArrayList<>();
    private final int lastFieldId;

    IcebergPartitions(Snapshot snapshot, List<DataFile> bases) {
        schema = snapshot.schema();
        KeyCodec codec = new KeyCodec(schema.key());
        List<List<Object>> keys =
                bases.stream().map(file -> codec.toValues(file.firstKey())).toList();
        int id = FIRST_FIELD_ID;
        for (PartitionField field : snapshot.partitions()) {
            addPartition(id++, field, keys);
        }
        lastFieldId = id;
        Column key = schema.key().get(0);
        int count = snapshot.bucketCount();
        if (schema.keyIds().size() == 1
                && key.type().kind() != DataType.Kind.BOOLEAN
                && bases.stream().allMatch(file -> file.bucket().count() == count)) {
            List<Object> indexes =
                    bases.stream().<Object>map(file -> file.bucket().index()).toList();
            String name = freeName(key.name() + "_bucket");
            levels.add(new Level(id, name, "bucket[" + count + "]", key.id(), DataType.INT, indexes));
        }
    }

    private void addPartition(int id, PartitionField field, List<List<Object>> keys) {
        Column source = schema.column(field.columnId());
        int position = schema.keyIds().indexOf(source.id());
        List<Object> values = keys.stream()
                .map(key -> field.valueOf(source, key.get(position)))
                .toList();
        DataType type = switch (field.transform()) {
            case IDENTITY, TRUNCATE -> source.type().widensTo(DataType.INT) ? DataType.INT : source.type();
            case DAY -> DataType.DATE;
            case YEAR, MONTH, HOUR -> DataType.INT;
        };
        if (!values.stream().allMatch(value -> fits(field, type, value))) {
            return;
        }
        String label = field.transform().name().toLowerCase(Locale.ROOT);
        boolean own = field.transform() == Partition.Transform.IDENTITY && !isLevel(source.name());
        String name = own ? source.name() : freeName(source.name() + "_" + label);
        String transform = field.width() > 0 ? label + "[" + field.width() + "]" : label;
        levels.add(new Level(id, name, transform, source.id(), type, values));
    }

    /** Hours far from 1970, and values that truncate to below their type's least, overflow in Iceberg. */
    private static boolean fits(PartitionField field, DataType type, Object value) {
        if (value instanceof Long number) {
            return type.kind() == DataType.Kind.INT
                    ? number == number.intValue()
                    : field.width() == 0 || number != Long.MIN_VALUE;
        }
        return !(value instanceof BigDecimal decimal) || decimal.precision() <= type.precision();
    }

    /** Iceberg lets only an identity partition share its name with a column. */
    private String freeName(String wanted) {
        String name = wanted;
        while (schema.find(name).isPresent() || isLevel(name)) {
            name += "_";
        }
        return name;
    }

    private boolean isLevel(String name) {
        return levels.stream().anyMatch(level -> level.name.equals(name));
    }

    int lastFieldId() {
        return lastFieldId;
    }

    List<Json> specFields() {
        return levels.stream()
                .map(level -> new Json()
                        .put("name", level.name)
                        .put("transform", level.transform)
                        .put("source-id", level.sourceId)
                        .put("field-id", level.id))
                .toList();
    }

    /** The fields of a manifest's partition record. They are named by id, since Avro does not take any text as a name. */
    List<Json> avroFields() {
        return levels.stream()
                .map(level -> new Json()
                        .put("name", "p" + level.id)
                        .put("type", List.of("null", IcebergTypes.avroType(level.type, "f" + level.id)))
                        .put("field-id", level.id))
                .toList();
    }

    /** Writes the partition record of the base at {@code file} in the list that this was made from. */
    void writeAvro(int file, ByteSink out) {
        for (Level level : levels) {
            out.writeByte(Values.PRESENT);
            IcebergTypes.writeAvro(level.type, level.values.get(file), out);
        }
    }
}
