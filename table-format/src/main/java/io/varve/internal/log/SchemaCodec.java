package io.varve.internal.log;

import io.varve.internal.encoding.Json;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Maps schemas to JSON and back. */
final class SchemaCodec {
    private SchemaCodec() {}

    static Json toJson(Schema schema) {
        return new Json()
                .put("id", schema.id())
                .put("columns", toJson(schema.columns()))
                .put("key", schema.keyIds())
                .put("orderBy", schema.orderById())
                .put("lastColumnId", schema.lastColumnId())
                .put("ignoredFeedNames", new TreeSet<>(schema.ignoredFeedNames()));
    }

    static List<Json> toJson(List<Column> columns) {
        List<Json> all = new ArrayList<>();
        for (Column column : columns) {
            DataType type = column.type();
            all.add(new Json()
                    .put("id", column.id())
                    .put("name", column.name())
                    .put("type", type.kind().name())
                    .put("precision", type.precision() == 0 ? null : type.precision())
                    .put("scale", type.scale() == 0 ? null : type.scale())
                    .put("fields", type.kind().isNested() ? toJson(type.children()) : null)
                    .put("nullable", column.nullable())
                    .put(column.origin() == Column.Origin.METADATA ? "metadata" : "feedName", column.feedName()));
        }
        return all;
    }

    static Schema fromJson(Json json) {
        return new Schema(
                json.integer("id"),
                json.objects("columns", SchemaCodec::column),
                json.list("key", Number.class).stream().map(Number::intValue).toList(),
                json.has("orderBy") ? json.integer("orderBy") : null,
                json.integer("lastColumnId"),
                Set.copyOf(json.list("ignoredFeedNames", String.class)));
    }

    static Column column(Json json) {
        DataType type = new DataType(
                DataType.Kind.valueOf(json.text("type")),
                (int) json.number("precision", 0),
                (int) json.number("scale", 0),
                json.objects("fields", SchemaCodec::column));
        boolean metadata = json.has("metadata");
        return new Column(
                json.integer("id"),
                json.text("name"),
                type,
                json.flag("nullable"),
                json.text(metadata ? "metadata" : "feedName"),
                metadata ? Column.Origin.METADATA : Column.Origin.ROW);
    }
}
