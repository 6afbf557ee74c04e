package io.varve.jobs.read;

import io.varve.connectors.internal.sql.Names;
import io.varve.internal.encoding.Batch;
import io.varve.internal.log.Snapshot;
import io.varve.internal.read.Filter;
import io.varve.internal.read.Split;
import io.varve.internal.read.SplitScan;
import io.varve.internal.read.Splits;
import io.varve.internal.read.TableReader;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.output.RowWriter;
import io.varve.jobs.table.TableCommand;
import io.varve.schema.Column;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "scan",
        header = "Prints a table's rows.",
        description =
                "Rows come bucket by bucket, and within a bucket in key order. To filter or sort, use `varve sql`.",
        footer = {
            "  varve scan lake/orders --columns id,total --limit 10",
            "  varve scan lake/orders --as-of 2026-01-31T12:00:00Z --output csv > orders.csv"
        })
public final class ScanCommand extends TableCommand {
    @Option(names = "--columns", paramLabel = "A,B", description = "Reads only these columns.")
    private @Nullable String columnNames;

    @Option(names = "--limit", paramLabel = "N", description = "Stops after N rows.")
    private long limit = Long.MAX_VALUE;

    @Option(
            names = "--read-optimized",
            description = "Reads base files only: quicker, but each bucket is as of its last major compaction.")
    private boolean readOptimized;

    @Mixin
    private ReadOptions source;

    @Mixin
    private OutputOptions output;

    @Override
    protected void run() throws IOException {
        if (limit < 0) {
            throw wrongCall("--limit cannot be negative.");
        }
        if (readOptimized && source.isFresh()) {
            throw wrongCall("--read-optimized leaves out the newest changes, so it does not go with --fresh.");
        }
        source.read(
                openLog(), (snapshot, reader) -> print(readOptimized ? snapshot.readOptimized() : snapshot, reader));
    }

    private void print(Snapshot snapshot, TableReader reader) {
        List<Column> columns = columnNames == null
                ? snapshot.schema().columns()
                : Names.list(columnNames).stream()
                        .distinct()
                        .map(snapshot.schema()::column)
                        .toList();
        long left = limit;
        try (RowWriter rows = output.open(columns)) {
            for (Iterator<Split> splits = Splits.plan(snapshot, Filter.NONE).iterator();
                    left > 0 && splits.hasNext(); ) {
                try (SplitScan scan = reader.scan(splits.next(), columns)) {
                    for (Batch batch; left > 0 && (batch = scan.next()) != null; ) {
                        for (int row = 0; row < batch.size() && left > 0; row++, left--) {
                            rows.write(batch.row(row, columns));
                        }
                    }
                }
            }
        }
    }
}
