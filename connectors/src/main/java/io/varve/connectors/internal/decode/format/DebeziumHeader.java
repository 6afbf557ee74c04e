package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.JsonScanner;
import io.varve.connectors.internal.decode.scan.Slice;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.log.SourceTable;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the table of a Debezium message in a topic that carries many. It passes over the rows and parses no embedded
 * schema, so the number of tables does not slow it down.
 */
public final class DebeziumHeader {
    private static final String KEY_SUFFIX = ".Key";

    private final Cell root;
    private final @Nullable Reader avro;
    private final Origin bare;
    private final Origin wrapped;
    private final Cell payload;
    private final Cell bareOp;
    private final Cell wrappedOp;
    private final MessageKey key;

    /** The readers are null for JSON. */
    public DebeziumHeader(Input input, @Nullable Reader avroValues, @Nullable Reader avroKeys) {
        root = new Cell(input);
        avro = avroValues;
        payload = root.fields().cell("payload");
        bare = new Origin(root.fields().cell("source"));
        wrapped = new Origin(payload.fields().cell("source"));
        bareOp = root.fields().cell("op");
        wrappedOp = payload.fields().cell("op");
        key = new MessageKey(input, avroKeys);
    }

    /** Returns the message's table. It is null for a tombstone, and for a message that is no change, such as a heartbeat. */
    public @Nullable SourceTable read(Slice value) {
        if (value.isNull()) {
            root.clear();
        } else if (avro != null) {
            avro.read(value, root);
        } else {
            JsonScanner.document(value, root);
        }
        SourceTable table = (payload.isPresent() ? wrapped : bare).read();
        Cell op = payload.isPresent() ? wrappedOp : bareOp;
        if (table == null && op.hasValue() && !op.textOr("").equals("m")) {
            throw new Unreadable("The message has no `source.table`, which --table-from source needs.");
        }
        return table;
    }

    public boolean isDelete() {
        return (payload.isPresent() ? wrappedOp : bareOp).textOr("").equals("d");
    }

    public boolean isTombstone() {
        return !root.hasValue() || payload.kind() == Cell.NULL;
    }

    /**
     * The one of {@code known} that a tombstone's key names, or null. The topic router and Flink CDC add a field that holds
     * the table's dotted name. Any other transform leaves the key's schema with the name of the table's first topic.
     */
    public @Nullable SourceTable tableOfTombstone(Slice keyBytes, String topic, Collection<SourceTable> known) {
        key.read(keyBytes);
        List<Cell> fields = key.hasFields() ? key.root().fields().present() : List.of();
        if (fields.size() > 1) {
            Cell added = fields.stream()
                    .filter(field -> KeyFields.namesShard(field.name()))
                    .findFirst()
                    .orElse(fields.get(fields.size() - 1));
            SourceTable named = onlyMatch(added.textOr(""), known);
            if (named != null || KeyFields.namesShard(added.name())) {
                return named;
            }
        }
        String schema = schemaName(keyBytes);
        if (!schema.endsWith(KEY_SUFFIX)) {
            return null;
        }
        String first = schema.substring(0, schema.length() - KEY_SUFFIX.length());
        // The topic router names every key's schema after the shared topic, which says nothing of the table.
        return first.replace('-', '_').equals(topic.replace('-', '_')) ? null : onlyMatch(first, known);
    }

    private String schemaName(Slice keyBytes) {
        if (!MessageKey.isObject(keyBytes)) {
            return "";
        }
        Cell whole = new Cell(root.input());
        Cell name = whole.fields().cell("schema").fields().cell("name");
        JsonScanner.document(keyBytes, whole);
        return name.textOr("");
    }

    /**
     * The one table that a dotted name stands for, or null if there are none or several. Debezium names a topic after
     * the server, the schema and the table. Only for SQL Server does it put in the database too, so a match without the
     * database is tried next.
     */
    private static @Nullable SourceTable onlyMatch(String dottedName, Collection<SourceTable> known) {
        String name = "." + dottedName;
        List<SourceTable> found = known.stream()
                .filter(table -> !table.qualifier().isEmpty() && name.endsWith("." + table.qualifiedName()))
                .distinct()
                .toList();
        if (found.isEmpty()) {
            found = known.stream()
                    .filter(table -> table.qualifier().contains("."))
                    .filter(table -> name.endsWith(
                            "." + SourceTable.of(table.qualifier()).name() + "." + table.name()))
                    .filter(table -> dottedName.split("\\.", -1).length <= 3)
                    .distinct()
                    .toList();
        }
        return found.size() == 1 ? found.get(0) : null;
    }
}
