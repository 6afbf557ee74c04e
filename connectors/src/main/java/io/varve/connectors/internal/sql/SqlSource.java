package io.varve.connectors.internal.sql;

import io.varve.connectors.internal.source.FollowSource;
import io.varve.connectors.internal.source.Following;
import io.varve.connectors.internal.source.Scan;
import io.varve.connectors.internal.source.SnapshotSource;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.read.Filter;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsRowLevelModificationScan;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.jspecify.annotations.Nullable;

/** A table as the planner reads it: a snapshot, a changelog, or the side of a lookup join. */
final class SqlSource
        implements ScanTableSource,
                LookupTableSource,
                SupportsProjectionPushDown,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsStatisticReport,
                SupportsRowLevelModificationScan {
    private final Log log;
    private final Schema schema;
    private final ReadableConfig options;
    private final boolean follows;
    private Snapshot snapshot;
    private List<Column> columns;
    private Filter filter = Filter.NONE;
    private long limit = Long.MAX_VALUE;
    private boolean modifying;

    /** {@code columns} are from {@code schema}, which is the snapshot's or a later one. */
    SqlSource(
            Log log, Snapshot snapshot, Schema schema, ReadableConfig options, boolean follows, List<Column> columns) {
        this.log = log;
        this.snapshot = snapshot;
        this.schema = schema;
        this.options = options;
        this.follows = follows;
        this.columns = columns;
    }

    /**
     * Registers this scan with the statement that is being planned. It is called when the scan is made and again when it is
     * optimized, since the Table API may do that much later.
     */
    SqlSource planned() {
        if (readsWarehouseSnapshot()) {
            StatementCut.plan(log);
        }
        return this;
    }

    /** An UPDATE or a DELETE reads the newest rows, or it would undo later changes. */
    private boolean readsWarehouseSnapshot() {
        return !follows
                && !modifying
                && options.get(SqlOptions.AS_OF) == null
                && !options.get(SqlOptions.READ_OPTIMIZED);
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return follows ? ChangelogMode.all() : ChangelogMode.insertOnly();
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] paths, org.apache.flink.table.types.DataType produced) {
        columns = Stream.of(paths).map(path -> columns.get(path[0])).toList();
    }

    /** Filters only prune, so Flink applies them all again. */
    @Override
    public SupportsFilterPushDown.Result applyFilters(List<ResolvedExpression> conditions) {
        List<ResolvedExpression> used = new ArrayList<>();
        for (ResolvedExpression condition : follows ? List.<ResolvedExpression>of() : conditions) {
            Filter narrowed = Filters.narrow(filter, condition, schema);
            if (!narrowed.equals(filter)) {
                used.add(condition);
                filter = narrowed;
            }
        }
        return SupportsFilterPushDown.Result.of(used, conditions);
    }

    @Override
    public void applyLimit(long rows) {
        limit = rows;
    }

    /** The rows of the files that would be read, which counts a row once for each of its changes in the deltas. */
    @Override
    public TableStats reportStatistics() {
        planned();
        return new TableStats(Math.max(
                1,
                scan().plan(log).stream()
                        .flatMap(
                                split -> Stream.concat(split.files().bases().stream(), split.files().deltas().stream()))
                        .distinct()
                        .mapToLong(DataFile::rows)
                        .sum()));
    }

    @Override
    public RowLevelModificationScanContext applyRowLevelModificationScan(
            RowLevelModificationType type, @Nullable RowLevelModificationScanContext earlier) {
        modifying = true;
        ReadVersions read = earlier instanceof ReadVersions known ? known : ReadVersions.NONE;
        // A subquery may look into the past. That makes no later write a conflict.
        return options.get(SqlOptions.AS_OF) != null || options.get(SqlOptions.READ_OPTIMIZED)
                ? read
                : read.including(log.storage().location(), snapshot.version());
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        if (follows) {
            Following following = new Following(
                    log.storage().location(),
                    options.get(SqlOptions.CONSUMER),
                    options.get(SqlOptions.FROM_VERSION),
                    options.get(SqlOptions.POLL_INTERVAL),
                    true);
            return SourceProvider.of(new FollowSource(following, columns));
        }
        // The Table API may run a query long after it was parsed.
        if (!modifying
                && options.get(SqlOptions.AS_OF) == null
                && StatementReads.snapshotOf(log).isEmpty()
                && log.latest().schema().equals(schema)) {
            snapshot = log.cached();
        }
        return new SourceProvider() {
            @Override
            public boolean isBounded() {
                return true;
            }

            @Override
            public SnapshotSource createSource() {
                return new SnapshotSource(
                        readsWarehouseSnapshot()
                                ? StatementCut.read(SqlSource.this, log)
                                        .map(SqlSource.this::scan)
                                        .orElseGet(SqlSource.this::scan)
                                : scan());
            }
        };
    }

    private Scan scan(StatementCut.Read read) {
        Snapshot recorded = read.snapshot();
        int schemaId = Math.max(schema.id(), recorded.schema().id());
        if (schemaId > schema.id()
                && (!recorded.schema().columns().containsAll(columns)
                        || recorded.migrationFrom(schema.id()).changesRows())) {
            throw new InvalidInputException(
                    "The columns of %s have changed since the statement was parsed. Submit it again."
                            .formatted(log.storage().location()));
        }
        // A compaction does not wait for a transaction's end, so a copy-on-write table's bases alone would not do.
        Scan.Files files = read.transactions() ? Scan.Files.ALL : Scan.Files.VISIBLE;
        return new Scan(log.storage().location(), recorded.version(), schemaId, columns, files, filter, limit);
    }

    private Scan scan() {
        Scan.Files files = options.get(SqlOptions.READ_OPTIMIZED)
                ? Scan.Files.BASES
                : modifying ? Scan.Files.ALL : Scan.Files.VISIBLE;
        return new Scan(log.storage().location(), snapshot.version(), schema.id(), columns, files, filter, limit);
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        List<Column> given =
                Stream.of(context.getKeys()).map(path -> columns.get(path[0])).toList();
        if (!given.containsAll(schema.key())) {
            throw new InvalidInputException(
                    "A lookup join needs an equality for the whole key of %s: %s. For other conditions, use a regular join."
                            .formatted(
                                    log.storage().location(),
                                    schema.key().stream().map(Column::name).collect(Collectors.joining(", "))));
        }
        return LookupFunctionProvider.of(new KeyLookup(
                scan(), given, options.get(SqlOptions.AS_OF) == null ? options.get(SqlOptions.POLL_INTERVAL) : null));
    }

    @Override
    public SqlSource copy() {
        SqlSource copy = new SqlSource(log, snapshot, schema, options, follows, columns);
        copy.filter = filter;
        copy.limit = limit;
        copy.modifying = modifying;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Varve";
    }
}
