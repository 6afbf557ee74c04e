package io.varve.internal.log;

import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Words;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How a table is made from its source's changes. The rules are stored with the table, so that every job and command that
 * decodes for it follows them. Names are those of the feed's fields, in any letter case.
 *
 * @param columns the only fields that are taken; empty for all
 * @param secretCheck tells whether a secret is the one that the hashes were made with; empty if nothing is hashed
 * @param types the types declared for fields that become columns
 * @param movingKey the key columns that were added to the source's key so that the table could be partitioned by them
 * @param settings the decoder's settings in which this table differs from its job
 */
public record TableRules(
        Mode mode,
        List<String> columns,
        List<String> excluded,
        List<String> hashed,
        String secretCheck,
        List<Column> types,
        List<String> movingKey,
        Map<String, String> settings,
        Findings findings) {
    public static final TableRules NONE = new TableRules(
            Mode.MIRROR, List.of(), List.of(), List.of(), "", List.of(), List.of(), Map.of(), Findings.NONE);

    /** The metadata keys of the columns that a mode adds begin with this. */
    public static final String MODE_METADATA = "change.";

    /** What a table holds. */
    public enum Mode {
        /** The source's rows. */
        MIRROR,
        /** The source's rows, and the deleted ones with their last values. */
        SOFT_DELETE,
        /** One row for each change. */
        LOG;

        @Override
        public String toString() {
            return Words.of(this);
        }
    }

    public TableRules with(Findings other) {
        return new TableRules(mode, columns, excluded, hashed, secretCheck, types, movingKey, settings, other);
    }

    /** Whether a field of the feed may be stored at all. */
    public boolean admits(String field) {
        return !has(excluded, field) && (columns.isEmpty() || has(columns, field));
    }

    public boolean hashes(String field) {
        return has(hashed, field);
    }

    /** Whether a message may hold values that must not be stored or shown. */
    public boolean isPrivate() {
        return !columns.isEmpty() || !excluded.isEmpty() || !hashed.isEmpty();
    }

    /** Whether a user has chosen the field's type, which then does not follow the feed's. */
    public boolean declares(String field) {
        return has(types.stream().map(Column::name).toList(), field);
    }

    /** The type of a new column for a field that the feed sends as {@code sent}. */
    public DataType typeOf(String field, DataType sent) {
        return hashes(field)
                ? DataType.STRING
                : types.stream()
                        .filter(declared -> declared.name().equalsIgnoreCase(field))
                        .map(Column::type)
                        .findFirst()
                        .orElse(sent);
    }

    private static boolean has(List<String> names, String field) {
        return names.stream().anyMatch(field::equalsIgnoreCase);
    }

    Json toJson() {
        return findings.addTo(new Json()
                .put("mode", mode.toString())
                .put("columns", columns)
                .put("excluded", excluded)
                .put("hashed", hashed)
                .put("secretCheck", secretCheck)
                .put("types", SchemaCodec.toJson(types))
                .put("movingKey", movingKey)
                .put("settings", new TreeMap<>(settings)));
    }

    static TableRules fromJson(Json json) {
        return new TableRules(
                Words.read(Mode.class, json.text("mode")),
                json.list("columns", String.class),
                json.list("excluded", String.class),
                json.list("hashed", String.class),
                json.text("secretCheck"),
                json.objects("types", SchemaCodec::column),
                json.list("movingKey", String.class),
                json.map("settings", Json::text),
                Findings.fromJson(json));
    }
}
