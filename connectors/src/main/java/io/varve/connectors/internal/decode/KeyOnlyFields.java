package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.KeyFields;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.schema.DataType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a new table makes of the fields that are in the message key, but not in the row. */
final class KeyOnlyFields {
    private static final List<String> ENVELOPE_FIELDS = List.of("after", "before", "data");

    private KeyOnlyFields() {}

    /** The key that the message gives a new table, by the names of the fields that fill it. */
    static List<String> tableKey(Event event, Set<String> rowFields, Context context) {
        List<String> key = new ArrayList<>();
        for (String name : event.sourceKey()) {
            if (isDocumentId(name, event, context)) {
                key.add(KeyFields.DOCUMENT_ID);
            } else if (has(rowFields, name) || !onlyNamesTable(name, context)) {
                key.add(name);
            }
        }
        return key;
    }

    /** Debezium's transform for MongoDB leaves the key's field as {@code id}, while the document's is {@code _id}. */
    private static boolean isDocumentId(String name, Event event, Context context) {
        Cell sent = event.key().root().fields().find(name);
        Cell own = event.after().fields().find(name);
        Cell id = event.after().fields().find(KeyFields.DOCUMENT_ID);
        return context.format.isFlat() && name.equals("id") && isEqual(sent, id) && !isEqual(sent, own);
    }

    private static boolean isEqual(@Nullable Cell one, @Nullable Cell other) {
        return one != null && other != null && one.hasValue() && one.text().equals(other.text());
    }

    /**
     * Whether a key field only says which source table the row is from, and so need not be in the new table's key.
     * Flink CDC adds such a field to every key. So does Debezium's topic router, whose field is not needed if each
     * source gets a table of its own.
     */
    private static boolean onlyNamesTable(String name, Context context) {
        return name.equals(KeyFields.FLINK_CDC_TABLE)
                || (context.format.isDebezium() && context.settings.namesTables());
    }

    /** The types of those of the {@code key}'s columns that only the message key can fill. */
    static Map<String, DataType> columns(List<String> key, Event event, Set<String> rowFields, Context context) {
        Map<String, DataType> types = new LinkedHashMap<>();
        // An envelope that is read as a plain row lacks the key's fields too, and that mistake must be refused.
        boolean misread = context.format.isFlat()
                && key.stream().noneMatch(name -> has(rowFields, name))
                && ENVELOPE_FIELDS.stream()
                        .map(event.after().fields()::find)
                        .anyMatch(cell -> cell != null && cell.kind() >= Cell.ARRAY);
        if (event.key().hasFields() && !misread) {
            for (Cell cell : event.key().root().fields().present()) {
                if (cell.hasValue() && has(key, cell.name()) && !has(rowFields, cell.name())) {
                    FeedType sent = event.key().type().child(cell.name());
                    types.put(cell.name(), sent.isKnown() ? context.rules.columnType(sent) : FeedType.infer(cell));
                }
            }
        }
        return types;
    }

    private static boolean has(Collection<String> names, String name) {
        return names.stream().anyMatch(name::equalsIgnoreCase);
    }
}
