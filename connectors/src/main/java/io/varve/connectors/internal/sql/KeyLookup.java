package io.varve.connectors.internal.sql;

import io.varve.connectors.internal.rowdata.FieldEncoder;
import io.varve.connectors.internal.source.Scan;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.history.Versions;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storages;
import io.varve.schema.Column;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.LookupFunction;
import org.jspecify.annotations.Nullable;

/** The side of a lookup join. It reads the table's files by key, and moves on to newer versions as they come. */
public final class KeyLookup extends LookupFunction {
    private final Scan scan;
    private final List<Column> given;
    private final @Nullable Duration pollInterval;

    private transient @Nullable Log log;
    private transient @Nullable RowsByKey finder;
    private transient long polledNanos;
    private transient @Nullable List<BiPredicate<RowData, RowData>> otherEqualities;

    /** {@code given} are the join's columns, with the whole key. With no interval it stays at the scan's version. */
    KeyLookup(Scan scan, List<Column> given, @Nullable Duration pollInterval) {
        this.scan = scan;
        this.given = given;
        this.pollInterval = pollInterval;
    }

    @Override
    public Collection<RowData> lookup(RowData values) {
        RowData row = TaskFailures.guard(() -> Optional.ofNullable(finder().find(values)))
                .orElse(null);
        if (row == null) {
            return List.of();
        }
        for (BiPredicate<RowData, RowData> equality : Objects.requireNonNull(otherEqualities)) {
            if (!equality.test(values, row)) {
                return List.of();
            }
        }
        return List.of(row);
    }

    private RowsByKey finder() {
        if (log == null) {
            log = Log.open(Storages.open(scan.location()));
            List<Column> key = log.schema(scan.schemaId()).key();
            otherEqualities = given.stream()
                    .filter(column -> !key.contains(column))
                    .map(this::equality)
                    .toList();
        }
        if (finder == null || (pollInterval != null && System.nanoTime() - polledNanos >= pollInterval.toNanos())) {
            Snapshot snapshot = pollInterval == null ? Versions.at(log, scan.version()) : log.latest();
            polledNanos = System.nanoTime();
            if (finder == null || finder.version() != snapshot.version()) {
                close();
                finder = new RowsByKey(log, scan.narrow(snapshot), log.schema(scan.schemaId()), given, scan.columns());
            }
        }
        return finder;
    }

    /** Flink leaves every equality of the join to the lookup, also those on columns outside the key. */
    private BiPredicate<RowData, RowData> equality(Column column) {
        FieldEncoder asked = new FieldEncoder(column.notNull(), given.indexOf(column));
        FieldEncoder stored = new FieldEncoder(column.notNull(), scan.columns().indexOf(column));
        ByteSink left = new ByteSink();
        ByteSink right = new ByteSink();
        return (values, row) -> {
            try {
                asked.writeRequired(values, left.clear());
                stored.writeRequired(row, right.clear());
                return left.compare(right) == 0;
            } catch (InvalidInputException nullOrMisfit) {
                return false;
            }
        };
    }

    @Override
    public void close() {
        if (finder != null) {
            finder.close();
        }
    }
}
