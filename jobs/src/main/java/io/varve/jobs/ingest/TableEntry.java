package io.varve.jobs.ingest;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.decode.OnError;
import io.varve.connectors.internal.decode.TableSettings;
import io.varve.connectors.internal.sql.Names;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.TableOptions;
import io.varve.internal.log.TableRules;
import io.varve.jobs.config.Section;
import io.varve.jobs.syntax.ColumnSyntax;
import io.varve.schema.Column;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** One entry under {@code tables} in the config file of {@code ingest}. */
final class TableEntry extends Section<TableSettings> {
    @Override
    protected Function<String, TableSettings> flags() {
        return new Flags();
    }

    private static final class Flags implements Function<String, TableSettings> {
        @Option(names = "--key")
        private @Nullable String key;

        @Option(names = "--buckets")
        private @Nullable Integer buckets;

        @Option(names = "--partition-by")
        private @Nullable String partitionBy;

        @Option(names = "--order-by")
        private @Nullable String orderBy;

        @Option(names = "--set")
        private Map<String, String> options = new LinkedHashMap<>();

        @Option(names = "--on-error")
        private @Nullable OnError onError;

        @Option(names = "--mode")
        private TableRules.@Nullable Mode mode;

        @Option(names = "--columns")
        private @Nullable String columns;

        @Option(names = "--exclude-columns")
        private @Nullable String excluded;

        @Option(names = "--hash-columns")
        private @Nullable String hashed;

        @Option(names = "--types")
        private @Nullable Map<String, String> types;

        @Mixin
        private ValueOptions values;

        @Override
        public TableSettings apply(String name) {
            if (columns != null && columns.isBlank()) {
                throw new InvalidInputException("`columns` names no column. For all of them, write '*'.");
            }
            return new TableSettings(
                    name,
                    values.over(DecoderSettings.fromMap(Map.of())).values(),
                    onError,
                    mode,
                    "*".equals(columns) ? List.of() : names(columns),
                    names(excluded),
                    names(hashed),
                    types == null
                            ? null
                            : types.entrySet().stream().map(Flags::declared).toList(),
                    new TableSettings.Layout(
                            key == null ? null : Names.list(key),
                            buckets == null ? null : NewTableOptions.checked(buckets),
                            partitionBy == null
                                    ? null
                                    : partitionBy.isBlank() ? List.of() : Names.partitions(partitionBy),
                            orderBy == null ? null : Names.one(orderBy),
                            TableOptions.checked(options).values()));
        }

        private static @Nullable List<String> names(@Nullable String text) {
            return text == null ? null : text.isBlank() ? List.of() : Names.list(text);
        }

        private static Column declared(Map.Entry<String, String> column) {
            return Column.of(
                    column.getKey(),
                    ColumnSyntax.parse("c " + column.getValue()).get(0).type());
        }
    }
}
