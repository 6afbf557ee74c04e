package io.varve.jobs.ingest;

import io.varve.connectors.internal.decode.NewTableLayout;
import io.varve.connectors.internal.sql.Names;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.TableOptions;
import io.varve.schema.TableDefinition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that lay out the tables which {@code ingest} makes. A table that exists stays as it is. */
final class NewTableOptions {
    @Option(
            names = "--buckets",
            paramLabel = "N",
            order = 200,
            description = "For new tables: buckets in each partition, a power of two. Default: ${DEFAULT-VALUE}.")
    private int buckets = TableDefinition.DEFAULT_BUCKETS;

    @Option(
            names = "--partition-by",
            paramLabel = "PARTS",
            order = 201,
            description = "For new tables: folders made from key columns, as in day(c).")
    private @Nullable String partitionBy;

    @Option(
            names = "--order-by",
            paramLabel = "COLUMN",
            order = 202,
            description = "For new tables: ignores a change whose value in this column is lower than the row's.")
    private @Nullable String orderBy;

    @Option(
            names = "--set",
            paramLabel = "OPTION=VALUE",
            order = 203,
            description = "For new tables: a table option. Repeatable.")
    private Map<String, String> options = new LinkedHashMap<>();

    static int checked(int buckets) {
        if (buckets < 1 || Integer.bitCount(buckets) != 1) {
            throw new InvalidInputException("--buckets is a power of two, such as 4 or 16, and not " + buckets + ".");
        }
        return buckets;
    }

    NewTableLayout layout() {
        return new NewTableLayout(
                checked(buckets),
                partitionBy == null ? List.of() : Names.partitions(partitionBy),
                orderBy == null ? null : Names.one(orderBy),
                TableOptions.checked(options).values());
    }
}
