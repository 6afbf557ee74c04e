package io.varve.jobs.table;

import io.varve.connectors.internal.sql.Names;
import io.varve.error.UnknownOutcomeException;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.ViewUpkeep;
import io.varve.jobs.console.Amounts;
import io.varve.jobs.syntax.ColumnSyntax;
import io.varve.schema.TableDefinition;
import java.nio.file.FileSystemException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "create",
        header = "Makes a table.",
        description = "`ingest` makes a table by itself, and infers the types if the messages carry no schema. Use this"
                + " to choose the types. The key, buckets and partitions cannot change later.",
        footer = {
            "  varve create lake/orders --columns 'id BIGINT, total DECIMAL(12,2), tags ARRAY<STRING>' --key id",
            "  varve create lake/events --key at,id --partition-by 'day(at)' --order-by pos \\",
            "      --columns \"at TIMESTAMP(3), id INT, pos STRING METADATA FROM 'source.position'\""
        })
public final class CreateCommand extends TableCommand {
    @Option(
            names = "--columns",
            required = true,
            paramLabel = "COLUMNS",
            description = "The columns, in Flink SQL's syntax.")
    private String columns;

    @Option(names = "--key", required = true, paramLabel = "A,B", description = "The columns that identify a row.")
    private String key;

    @Option(
            names = "--buckets",
            paramLabel = "N",
            description = "Buckets in each partition, a power of two. They bound how many subtasks can write at once."
                    + " Default: ${DEFAULT-VALUE}.")
    private int buckets = TableDefinition.DEFAULT_BUCKETS;

    @Option(
            names = "--partition-by",
            paramLabel = "PARTS",
            description = "Folders made from key columns: c, year(c), month(c), day(c), hour(c) or truncate(c, width).")
    private @Nullable String partitionBy;

    @Option(
            names = "--order-by",
            paramLabel = "COLUMN",
            description = "Ignores a change whose value in this column is lower than the row's.")
    private @Nullable String orderBy;

    @Option(
            names = "--set",
            paramLabel = "OPTION=VALUE",
            completionCandidates = OptionNames.class,
            description = "Sets a table option: ${COMPLETION-CANDIDATES}. Repeatable.")
    private Map<String, String> options = new LinkedHashMap<>();

    @Override
    protected void run() {
        TableDefinition definition = TableDefinition.of(ColumnSyntax.parse(columns), Names.list(key))
                .withBuckets(buckets)
                .withPartitions(partitionBy == null ? List.of() : Names.partitions(partitionBy))
                .withOrderBy(orderBy == null ? null : Names.one(orderBy))
                .withOptions(options);
        Storage storage = Locations.open(location());
        Locations.refuseWarehouse(storage);
        Locations.requireWritable(storage);
        try {
            ViewUpkeep.publishOrWarn(Log.create(storage, definition));
        } catch (UnknownOutcomeException failure) {
            // A local disk's refusal leaves no doubt about the outcome.
            throw failure.getCause() instanceof FileSystemException refusal && !Log.exists(storage)
                    ? storage.failure("make a table", refusal)
                    : failure;
        }
        console()
                .say("Created %s with %s."
                        .formatted(
                                location(), Amounts.count(definition.columns().size(), "column")));
    }
}
