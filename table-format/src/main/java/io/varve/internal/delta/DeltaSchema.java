package io.varve.internal.delta;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.DataFile;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The Avro schema of a delta file: a {@link ChangeLayout} and then a stamp. */
final class DeltaSchema {
    /** Names that every Avro reader takes, and that cannot clash with ours, which start with an underscore. */
    private static final Pattern PLAIN_NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_]*");

    private DeltaSchema() {}

    static String of(ChangeLayout layout, DataFile.Kind kind) {
        List<Json> fields = new ArrayList<>();
        layout.key().forEach(column -> fields.add(field(column, type(column))));
        fields.add(new Json()
                .put("name", "_kind")
                .put(
                        "type",
                        new Json()
                                .put("type", "enum")
                                .put("name", "Kind")
                                .put("symbols", List.of("UPSERT", "DELETE"))));
        fields.add(new Json().put("name", "_unchanged").put("type", array("int")));
        layout.values().forEach(column -> fields.add(field(column, nullable(column))));
        fields.add(new Json()
                .put("name", kind == DataFile.Kind.TOMBSTONE ? "_folded_millis" : "_version")
                .put("type", "long"));
        return record("Change", fields).toString();
    }

    private static Json field(Column column, Object type) {
        boolean plain = PLAIN_NAME.matcher(column.name()).matches();
        return new Json()
                .put("name", plain ? column.name() : "_" + column.id())
                .put("type", type)
                .put("field-id", column.id())
                .put("doc", plain ? null : column.name());
    }

    private static Object nullable(Column column) {
        return List.of("null", type(column));
    }

    private static Object type(Column column) {
        DataType type = column.type();
        List<Column> children = type.children();
        return switch (type.kind()) {
            case BOOLEAN -> "boolean";
            case TINYINT, SMALLINT, INT -> "int";
            case BIGINT -> "long";
            case FLOAT -> "float";
            case DOUBLE -> "double";
            case DECIMAL ->
                logical("bytes", "decimal").put("precision", type.precision()).put("scale", type.scale());
            case STRING -> "string";
            case BYTES -> "bytes";
            case DATE -> logical("int", "date");
            case TIME -> logical("long", "time-micros");
            case TIMESTAMP -> logical("long", "local-timestamp-micros");
            case TIMESTAMP_LTZ -> logical("long", "timestamp-micros");
            case ARRAY -> array(nullable(children.get(0)));
            case MAP ->
                array(record(
                        "Entry" + column.id(),
                        List.of(
                                field(children.get(0), type(children.get(0))),
                                field(children.get(1), nullable(children.get(1))))));
            case ROW ->
                record(
                        "Row" + column.id(),
                        children.stream()
                                .map(child -> field(child, nullable(child)))
                                .toList());
        };
    }

    private static Json logical(String type, String name) {
        return new Json().put("type", type).put("logicalType", name);
    }

    private static Json array(Object items) {
        return new Json().put("type", "array").put("items", items);
    }

    private static Json record(String name, List<Json> fields) {
        return new Json().put("type", "record").put("name", name).put("fields", fields);
    }
}
