package io.varve.connectors.internal.sql;

import io.varve.connectors.internal.rowdata.FlinkTypes;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.factories.FactoryUtil;

/** Translates between a table and Flink's description of one. */
final class CatalogTables {
    private CatalogTables() {}

    static CatalogTable describe(Storage storage, Snapshot snapshot) {
        Schema schema = snapshot.schema();
        var described = physical(schema.columns());
        // Keys that differ only in microseconds look equal to Flink, which must then not count on their being unique.
        if (schema.key().stream().allMatch(column -> FlinkTypes.isExact(column.type()))) {
            described.primaryKey(schema.key().stream().map(Column::name).toList());
        }
        return CatalogTable.newBuilder()
                .schema(described.build())
                .options(options(storage, snapshot))
                .build();
    }

    /** The table for a {@link TimeTravelSource}. It declares no key, since a metadata column cannot be part of one. */
    static CatalogTable describePast(Storage storage, Snapshot snapshot) {
        List<Column> columns = snapshot.schema().columns();
        Column last = columns.get(columns.size() - 1);
        Map<String, String> options = options(storage, snapshot);
        options.put(SqlOptions.AS_OF.key(), Long.toString(snapshot.version()));
        return CatalogTable.newBuilder()
                .schema(physical(columns.subList(0, columns.size() - 1))
                        .columnByMetadata(
                                last.name(),
                                DataTypes.of(FlinkTypes.toFlink(last)),
                                TimeTravelSource.metadataKey(snapshot.version()))
                        .build())
                .options(options)
                // The planner's last search for scans to share ignores metadata, and goes by this.
                .snapshot(snapshot.version())
                .build();
    }

    private static org.apache.flink.table.api.Schema.Builder physical(List<Column> columns) {
        var described = org.apache.flink.table.api.Schema.newBuilder();
        columns.forEach(column -> described.column(column.name(), DataTypes.of(FlinkTypes.toFlink(column))));
        return described;
    }

    private static Map<String, String> options(Storage storage, Snapshot snapshot) {
        Schema schema = snapshot.schema();
        Map<String, String> options = new TreeMap<>(snapshot.options().values());
        options.put(FactoryUtil.CONNECTOR.key(), SqlOptions.IDENTIFIER);
        options.put(SqlOptions.PATH.key(), storage.location());
        options.put(SqlOptions.BUCKETS.key(), Integer.toString(snapshot.bucketCount()));
        schema.orderBy().ifPresent(column -> options.put(SqlOptions.ORDER_BY.key(), column.name()));
        if (!snapshot.partitions().isEmpty()) {
            options.put(SqlOptions.PARTITION_BY.key(), String.join(", ", Names.partitionsOf(snapshot, Names::quoted)));
        }
        return options;
    }

    static TableDefinition definition(ResolvedCatalogTable table) {
        ResolvedSchema schema = table.getResolvedSchema();
        List<String> key = schema.getPrimaryKey()
                .orElseThrow(() -> new InvalidInputException(
                        "A Varve table needs a key. Add PRIMARY KEY (...) NOT ENFORCED to its columns."))
                .getColumns();
        List<Column> columns = schema.getColumns().stream()
                .filter(column -> column.isPersisted())
                .map(CatalogTables::column)
                .toList();
        Configuration settings = Configuration.fromMap(table.getOptions());
        Optional<TableDistribution> distribution = table.getDistribution();
        if (distribution
                .filter(by -> by.getKind() == TableDistribution.Kind.RANGE
                        || !(by.getBucketKeys().isEmpty() || by.getBucketKeys().equals(key)))
                .isPresent()) {
            throw new InvalidInputException(
                    "Rows go to buckets by the hash of the whole key. Write DISTRIBUTED INTO n BUCKETS.");
        }
        List<Partition> partitions = new ArrayList<>();
        table.getPartitionKeys().forEach(name -> partitions.add(Partition.of(Partition.Transform.IDENTITY, name)));
        settings.getOptional(SqlOptions.PARTITION_BY).ifPresent(text -> partitions.addAll(Names.partitions(text)));
        Map<String, String> options = new HashMap<>(table.getOptions());
        options.keySet().removeAll(SqlOptions.FIXED);
        return new TableDefinition(
                columns,
                key,
                distribution
                        .flatMap(TableDistribution::getBucketCount)
                        .orElseGet(() -> settings.get(SqlOptions.BUCKETS)),
                partitions,
                settings.get(SqlOptions.ORDER_BY),
                options);
    }

    /** A METADATA column is stored like any other, and ingestion fills it from the message's metadata. */
    static Column column(org.apache.flink.table.catalog.Column declared) {
        Column column = withMillis(
                FlinkTypes.column(declared.getName(), declared.getDataType().getLogicalType()));
        return declared instanceof org.apache.flink.table.catalog.Column.MetadataColumn metadata
                ? column.fromMetadata(metadata.getMetadataKey().orElse(column.name()))
                : column;
    }

    /** Flink's DDL turns every TIME(p) into TIME(0), whose values have milliseconds all the same. */
    private static Column withMillis(Column column) {
        DataType type = column.type();
        return column.withType(
                type.equals(DataType.time(0))
                        ? DataType.time(3)
                        : type.withChildren(type.children().stream()
                                .map(CatalogTables::withMillis)
                                .toList()));
    }

    /** The stored column that each of a Flink table's physical columns names. They must agree in type. */
    static List<Column> match(ResolvedSchema declared, Schema stored) {
        List<Column> columns = new ArrayList<>();
        for (var column : declared.getColumns()) {
            if (column.isPhysical()) {
                Column found = stored.column(column.getName());
                DataType type = column(column).type();
                if (!FlinkTypes.shape(type).equals(FlinkTypes.shape(found.type()))) {
                    throw new InvalidInputException("Column `%s` is declared as %s, but the table has it as %s."
                            .formatted(found.name(), type, found.type()));
                }
                columns.add(found);
            }
        }
        return columns;
    }
}
