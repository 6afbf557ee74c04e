package io.varve.connectors.internal.sql;

import io.varve.connectors.internal.rowdata.FlinkTypes;
import io.varve.connectors.internal.rowdata.RowChanges;
import io.varve.connectors.internal.sink.StreamWrite;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.ViewUpkeep;
import io.varve.internal.write.Write;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * INSERT, INSERT OVERWRITE, TRUNCATE, UPDATE and DELETE. An UPDATE writes only the columns that it sets, and marks the others
 * unchanged, so that they never pass through Flink's types.
 */
final class SqlSink
        implements DynamicTableSink,
                SupportsOverwrite,
                SupportsRowLevelUpdate,
                SupportsRowLevelDelete,
                SupportsTruncate {
    private final String location;
    private final Schema schema;
    private List<Column> columns;
    private boolean overwrite;
    private @Nullable Long readVersion;
    private boolean setsOrder;

    SqlSink(String location, Schema schema, List<Column> columns) {
        for (Column column : identifying(schema)) {
            if (!columns.contains(column)) {
                throw new InvalidInputException(
                        "To write to %s, declare its column `%s`: it is part of the key, or orders the changes."
                                .formatted(location, column.name()));
            }
        }
        this.location = location;
        this.schema = schema;
        this.columns = columns;
    }

    private static List<Column> identifying(Schema schema) {
        return Stream.concat(schema.key().stream(), schema.orderBy().stream())
                .distinct()
                .toList();
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        if (requested.containsOnly(RowKind.INSERT)) {
            return requested;
        }
        if (schema.orderBy().isEmpty()) {
            return ChangelogMode.upsert();
        }
        // A delete needs its order-by value too. The builder asks for whole rows in deletes, while upsert() allows keys
        // alone.
        return ChangelogMode.newBuilder()
                .addContainedKind(RowKind.INSERT)
                .addContainedKind(RowKind.UPDATE_AFTER)
                .addContainedKind(RowKind.DELETE)
                .build();
    }

    @Override
    public void applyOverwrite(boolean replacing) {
        overwrite = replacing;
    }

    @Override
    public void executeTruncation() {
        Log log = Log.open(Storages.open(location));
        Write.of(List.of()).overwriting().commit(log);
        ViewUpkeep.publishOrWarn(log);
    }

    @Override
    public RowLevelUpdateInfo applyRowLevelUpdate(
            List<org.apache.flink.table.catalog.Column> updated, @Nullable RowLevelModificationScanContext context) {
        List<Column> set =
                updated.stream().map(column -> schema.column(column.getName())).toList();
        for (Column column : set) {
            if (schema.key().contains(column)) {
                throw new InvalidInputException(
                        "UPDATE cannot set `%s`, which is part of the key. INSERT the row under its new key, and DELETE the old one."
                                .formatted(column.name()));
            }
        }
        setsOrder = schema.orderBy().filter(set::contains).isPresent();
        return modify(set, context);
    }

    @Override
    public RowLevelDeleteInfo applyRowLevelDelete(@Nullable RowLevelModificationScanContext context) {
        return modify(List.of(), context);
    }

    /** The columns that Flink is to pass on for an UPDATE or a DELETE. */
    private record Required(Optional<List<org.apache.flink.table.catalog.Column>> requiredColumns)
            implements RowLevelUpdateInfo, RowLevelDeleteInfo {}

    private Required modify(List<Column> set, @Nullable RowLevelModificationScanContext context) {
        for (Column column : identifying(schema)) {
            if (!FlinkTypes.isExact(column.type())) {
                throw new InvalidInputException(
                        "UPDATE and DELETE need the exact value of `%s`, which is %s, and Flink's TIME stops at milliseconds. Change such a table through its feed or the Java library."
                                .formatted(column.name(), column.type()));
            }
        }
        readVersion = ((ReadVersions) Objects.requireNonNull(context)).of(location);
        columns = Stream.concat(identifying(schema).stream(), set.stream())
                .distinct()
                .toList();
        return new Required(Optional.of(columns.stream()
                .<org.apache.flink.table.catalog.Column>map(column -> org.apache.flink.table.catalog.Column.physical(
                        column.name(), DataTypes.of(FlinkTypes.toFlink(column))))
                .toList()));
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        if (overwrite && !context.isBounded()) {
            throw new InvalidInputException(
                    "INSERT OVERWRITE runs in batch mode only: SET 'execution.runtime-mode' = 'batch'.");
        }
        return (DataStreamSinkProvider) this::attach;
    }

    private DataStreamSink<?> attach(ProviderContext context, DataStream<RowData> input) {
        requireCommits(input);
        StreamWrite write = new StreamWrite(location, schema.id());
        context.generateUid("varve").ifPresent(write::uid);
        DataStream<RowData> rows = input;
        if (overwrite) {
            write.overwrite();
        }
        if (readVersion != null) {
            write.readAt(readVersion);
            if (setsOrder) {
                rows = input.filter(new OrderGuard(location, readVersion, schema, columns))
                        .name("Check order-by");
                rows.getTransformation().setParallelism(input.getParallelism(), false);
            }
        }
        return write.attach(rows, new RowChanges(schema, columns));
    }

    /** Flink's SQL client takes no checkpoints unless it is told to, and then an endless INSERT would never commit. */
    private void requireCommits(DataStream<RowData> input) {
        boolean endless = input.getTransformation().getTransitivePredecessors().stream()
                .anyMatch(step -> step instanceof SourceTransformation<?, ?, ?> source
                        && source.getBoundedness() == Boundedness.CONTINUOUS_UNBOUNDED);
        if (endless && !input.getExecutionEnvironment().getCheckpointConfig().isCheckpointingEnabled()) {
            throw new InvalidInputException(
                    "A streaming INSERT commits to %s at checkpoints, and they are off. SET 'execution.checkpointing.interval' = '10s'."
                            .formatted(location));
        }
    }

    @Override
    public DynamicTableSink copy() {
        SqlSink copy = new SqlSink(location, schema, columns);
        copy.overwrite = overwrite;
        copy.readVersion = readVersion;
        copy.setsOrder = setsOrder;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Varve";
    }
}
