package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.format.PlainEvent;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Creation;
import io.varve.internal.log.SourceTable;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Defines a table from the first message of its source. */
final class NewTable {
    private static final Logger LOG = LoggerFactory.getLogger(NewTable.class);

    private NewTable() {}

    /** Null if the message has no row, and so nothing to store or to go by. */
    static @Nullable TableDefinition define(SourceTable source, Op op, Event event, Context context) {
        Map<String, DataType> fields = op == Op.TOMBSTONE ? Map.of() : fields(op, event, context);
        if (fields.isEmpty()) {
            if (op == Op.TOMBSTONE || op == Op.DELETE || !event.select(0)) {
                return null;
            }
            throw new Unreadable("The message's row has no values, so no table can be made from it.");
        }
        List<String> wanted = context.settings.key().isEmpty() ? event.sourceKey() : context.settings.key();
        if (wanted.isEmpty()) {
            throw new InvalidInputException(("The messages of %s name no key, and a table needs one. Give --key, or"
                            + " make the table first with `varve create --key`, or give the source table a primary"
                            + " key, or leave it out with --exclude-tables.")
                    .formatted(source));
        }
        List<Column> columns = new ArrayList<>();
        fields.forEach((name, type) -> columns.add(FeedType.column(name, type)));
        for (Column metadata : context.metadataColumns()) {
            if (fields.containsKey(metadata.name())) {
                throw nameClash(source, metadata);
            }
            columns.add(metadata);
        }
        if (!event.rowType().isKnown() && context.format == Format.DEBEZIUM_JSON) {
            LOG.warn(
                    "The messages of {} have no schema, so its dates, times and decimals are stored as the numbers and"
                            + " strings that Debezium sends. For their own types, make the table first with `varve create`.",
                    source);
        }
        DecoderSettings.NewTables layout = context.settings.newTables();
        List<String> key = wanted.stream().map(name -> keyColumn(name, columns)).toList();
        return new TableDefinition(
                columns, key, layout.buckets(), layout.partitions(), layout.orderBy(), layout.options());
    }

    /** The schema that the table would have. */
    static Schema draft(SourceTable source, TableDefinition definition) {
        try {
            return Creation.draft(definition);
        } catch (InvalidInputException wrong) {
            throw new InvalidInputException("No table can be made for " + source + ". " + wrong.getMessage(), wrong);
        }
    }

    static InvalidInputException nameClash(SourceTable source, Column metadata) {
        return new InvalidInputException("%s has a column `%s` already. Give --metadata another name for %s."
                .formatted(source, metadata.name(), metadata.feedName()));
    }

    private static Map<String, DataType> fields(Op op, Event event, Context context) {
        Map<String, DataType> fields = new LinkedHashMap<>();
        event.rowType().children().forEach((name, feed) -> fields.put(name, feed.type()));
        for (int row = 0; event.select(row); row++) {
            Cell image = op == Op.DELETE ? event.deleted() : event.after();
            for (Cell cell : image.fields().present()) {
                if (cell.hasValue()) {
                    fields.computeIfAbsent(cell.name(), name -> FeedType.infer(cell));
                }
            }
        }
        if (context.format == Format.JSON) {
            fields.keySet().removeIf(PlainEvent.DELETED::equalsIgnoreCase);
        }
        return fields;
    }

    private static String keyColumn(String name, List<Column> columns) {
        List<String> names = columns.stream().map(Column::name).toList();
        return names.contains(name)
                ? name
                : names.stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(() -> new Unreadable(
                                "The message has no value for the key column `%s`. Its fields are: %.300s. Check --format and --key."
                                        .formatted(name, String.join(", ", names))));
    }
}
