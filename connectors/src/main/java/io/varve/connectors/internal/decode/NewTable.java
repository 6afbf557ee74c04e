package io.varve.connectors.internal.decode;

import static java.util.Objects.requireNonNullElse;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.KeyFields;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.format.PlainEvent;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Creation;
import io.varve.internal.log.Findings;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.TableRules;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A table as the first message of its source, and the user's settings, define it.
 *
 * @param schemaless whether Debezium sent the row without the schema that names its dates, times and decimals
 */
record NewTable(TableDefinition definition, TableRules rules, List<Notice> notices, boolean schemaless) {
    private static final Logger LOG = LoggerFactory.getLogger(NewTable.class);

    /** Null if the message has no row, and so nothing to store or to go by. */
    static @Nullable NewTable define(SourceTable source, Op op, Event event, Context context, TableSettings given) {
        Map<String, DataType> fields = op == Op.TOMBSTONE ? Map.of() : fields(op, event, context);
        if (fields.isEmpty()) {
            if (op == Op.TOMBSTONE || op == Op.DELETE || op == Op.TRUNCATE || !event.select(0)) {
                return null;
            }
            throw new Unreadable("The message's row has no values, so no table can be made from it.");
        }
        TableSettings.Layout own = given.layout();
        List<String> wanted = requireNonNullElse(
                own.key(),
                context.settings.key().isEmpty()
                        ? KeyOnlyFields.tableKey(event, fields.keySet(), context)
                        : context.settings.key());
        TableRules rules = context.rules.table();
        boolean keyless = wanted.isEmpty() && given.mode() == null && own.orderBy() == null;
        if (keyless && event.hasUnnamedKey()) {
            throw new InvalidInputException(
                    ("%s has a primary key, which DMS names only in the control record create-table, under"
                                    + " IncludeControlDetails. If another partition has that record, start again. Otherwise give --key, or the table's own `key`.")
                            .formatted(source));
        }
        TableRules.Mode mode = keyless ? TableRules.Mode.LOG : rules.mode();
        Map<String, DataType> keyOnly =
                mode == TableRules.Mode.LOG ? Map.of() : KeyOnlyFields.columns(wanted, event, fields.keySet(), context);
        boolean sharded =
                keyOnly.keySet().stream().anyMatch(name -> context.format.isDebezium() || KeyFields.namesShard(name));
        fields.putAll(keyOnly);
        List<Column> columns = columns(source, fields, mode, context);
        boolean schemaless =
                !event.rowType().isKnown() && context.format == Format.DEBEZIUM_JSON && !event.isDocument();
        NewTableLayout job = context.settings.newTables();
        List<Partition> partitions = mode == TableRules.Mode.LOG
                ? logPartitions(source, own.partitions(), job.partitions())
                : requireNonNullElse(own.partitions(), job.partitions());
        List<String> key = new ArrayList<>(
                mode == TableRules.Mode.LOG ? ModeColumns.LOG_KEY : key(source, wanted, columns, rules));
        List<String> moving = mode == TableRules.Mode.LOG ? List.of() : movingKey(source, partitions, key, context);
        key.addAll(moving);
        Map<String, String> options = new HashMap<>(job.options());
        options.putAll(own.options());
        String orderBy = own.orderBy() != null || mode == TableRules.Mode.LOG ? own.orderBy() : job.orderBy();
        Map<String, String> settings = new TreeMap<>(rules.settings());
        if (!moving.isEmpty()) {
            settings.put("full-before-images", "true");
        }
        return new NewTable(
                new TableDefinition(
                        columns, key, requireNonNullElse(own.buckets(), job.buckets()), partitions, orderBy, options),
                new TableRules(
                        mode,
                        rules.columns(),
                        rules.excluded(),
                        rules.hashed(),
                        rules.secretCheck(),
                        rules.types(),
                        moving,
                        settings,
                        Findings.NONE.withShard(sharded ? Findings.MANY_SHARDS : "")),
                keyless ? List.of(keyless(source)) : List.of(),
                schemaless);
    }

    /** Several readers may define a table, and each may do so more than once. Only the one that makes it calls this. */
    void warnIfSchemaless(SourceTable source) {
        if (schemaless) {
            LOG.warn(
                    "The messages of {} have no schema, so its dates, times and decimals are stored as the numbers and"
                            + " strings that Debezium sends. For their own types, declare them under `types`, or make"
                            + " the table first with `varve create`.",
                    source);
        }
    }

    private static List<Column> columns(
            SourceTable source, Map<String, DataType> fields, TableRules.Mode mode, Context context) {
        TableRules rules = context.rules.table();
        List<Column> columns = new ArrayList<>();
        fields.forEach((name, type) -> {
            if (rules.admits(name)) {
                columns.add(FeedType.column(name, rules.typeOf(name, type)));
            }
        });
        for (Column metadata : context.metadataColumns()) {
            if (columns.stream().anyMatch(column -> column.name().equals(metadata.name()))) {
                throw nameClash(source, metadata);
            }
            columns.add(metadata);
        }
        for (Column added : ModeColumns.of(mode)) {
            // The source's own column gives way, as it would if the source added it later.
            columns.replaceAll(
                    column -> column.name().equals(added.name()) ? column.withName(added.name() + "_2") : column);
            columns.add(added);
        }
        return columns;
    }

    private static List<String> key(SourceTable source, List<String> wanted, List<Column> columns, TableRules rules) {
        if (wanted.isEmpty()) {
            throw new InvalidInputException(
                    ("The messages of %s name no key, which its settings call for. Give it a `key`,"
                                    + " or `mode: log`, or give the source table a primary key.")
                            .formatted(source));
        }
        for (String name : wanted) {
            if (!rules.admits(name)) {
                throw new InvalidInputException(
                        ("`%s` is part of the key of %s, so `columns` and `exclude-columns` cannot"
                                        + " leave it out. To keep its values out of the lake, name it in `hash-columns`.")
                                .formatted(name, source));
            }
        }
        return wanted.stream().map(name -> keyColumn(name, columns)).toList();
    }

    /** A delete or a truncate may lack any of the source's columns, so a log takes only the job's partitions that fit it. */
    private static List<Partition> logPartitions(
            SourceTable source, @Nullable List<Partition> own, List<Partition> job) {
        Predicate<Partition> fits = level -> ModeColumns.LOG_KEY.contains(level.column());
        if (own != null && !own.stream().allMatch(fits)) {
            throw new InvalidInputException(
                    "The table of %s is a log, so its `partition-by` can use only %s, as in day(_time)."
                            .formatted(source, ModeColumns.LOG_KEY));
        }
        return own != null ? own : job.stream().filter(fits).toList();
    }

    /**
     * Returns the partition columns that are outside the source's key. A table's key must say which partition its row
     * is in, so these are added to it, and an update that changes one is handled as a change of key.
     */
    private static List<String> movingKey(
            SourceTable source, List<Partition> partitions, List<String> key, Context context) {
        List<String> moving = partitions.stream()
                .map(Partition::column)
                .filter(column -> !key.contains(column))
                .distinct()
                .toList();
        if (!moving.isEmpty() && context.format.isFlat()) {
            throw new InvalidInputException(
                    ("%s cannot be partitioned by `%s`, which is outside its key: a flat message has no earlier"
                                    + " row to say which partition a row was in. Read Debezium's envelopes instead, or partition by a key column.")
                            .formatted(source, moving.get(0)));
        }
        if (!moving.isEmpty() && !context.fullBeforeImages) {
            throw new InvalidInputException(
                    ("%s cannot be partitioned by `%s`, which is outside its key, unless every update"
                                    + " and delete says which partition the row was in. Have the source send the whole earlier row"
                                    + " (REPLICA IDENTITY FULL in PostgreSQL, binlog_row_image=FULL in MySQL, all columns logged in"
                                    + " Oracle), and then give the table `full-before-images: true`.")
                            .formatted(source, moving.get(0)));
        }
        return moving;
    }

    private static Notice keyless(SourceTable source) {
        return Notice.of(
                "no-key",
                1,
                Instant.now(),
                "The messages of %s name no key, so the table is a log, with one row for each change."
                        .formatted(source),
                "If the rows have a key, give it under `key`, drop the table and start again. Otherwise clear this notice.");
    }

    /** The schema that the table would have. */
    Schema draft(SourceTable source) {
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
        event.rowType().children().forEach((name, feed) -> fields.put(name, context.rules.columnType(feed)));
        for (int row = 0; op != Op.TRUNCATE && event.select(row); row++) {
            Cell image = op == Op.DELETE ? event.deleted() : event.after();
            for (Cell cell : image.fields().present()) {
                if (cell.hasValue()) {
                    fields.computeIfAbsent(cell.name(), name -> FeedType.infer(cell));
                }
            }
        }
        if (context.format.isFlat()) {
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
