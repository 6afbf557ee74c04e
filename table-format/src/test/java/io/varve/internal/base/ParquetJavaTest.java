package io.varve.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.encoding.Values;
import io.varve.internal.storage.LocalStorage;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds our own page encoder, statistics and indexes against parquet-java's reader. */
class ParquetJavaTest {
    private static final int ROWS = 13_000;

    @TempDir
    Path folder;

    private ParquetFileReader writeAndOpen(Schema schema, List<List<Object>> rows, FilterCompat.Filter filter)
            throws IOException {
        Samples.write(new LocalStorage(folder), "base.parquet", new Bucket("", 0, 1), schema, rows);
        return ParquetFileReader.open(
                new LocalInputFile(folder.resolve("base.parquet")),
                ParquetReadOptions.builder()
                        .usePageChecksumVerification()
                        .withRecordFilter(filter)
                        .build());
    }

    private static List<Group> records(ParquetFileReader reader) throws IOException {
        MessageType type = reader.getFileMetaData().getSchema();
        List<Group> records = new ArrayList<>();
        for (PageReadStore pages = reader.readNextFilteredRowGroup();
                pages != null;
                pages = reader.readNextFilteredRowGroup()) {
            RecordReader<Group> group =
                    new ColumnIOFactory().getColumnIO(type).getRecordReader(pages, new GroupRecordConverter(type));
            LongStream.range(0, pages.getRowCount()).forEach(row -> records.add(group.read()));
        }
        return records;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void readsEveryTypeWithChecksumsOn(int seed) throws IOException {
        Schema schema = Samples.schema(Samples.everyType(), 1);
        List<List<Object>> rows = Samples.rows(schema.columns(), 5_000, seed);

        try (ParquetFileReader reader = writeAndOpen(schema, rows, FilterCompat.NOOP)) {
            Samples.assertSameRows(
                    records(reader).stream()
                            .map(group -> fields(schema.columns(), group))
                            .toList(),
                    rows);
        }
    }

    @Test
    void pageIndexLeadsToOnePage() throws IOException {
        Schema schema = Samples.schema(Samples.primitives(), 1);
        List<List<Object>> rows = Samples.rows(schema.columns(), ROWS, 0);
        FilterCompat.Filter filter = FilterCompat.get(FilterApi.eq(FilterApi.longColumn("id"), 10_000L));

        try (ParquetFileReader reader = writeAndOpen(schema, rows, filter)) {
            Samples.assertSameRows(
                    records(reader).stream()
                            .map(group -> fields(schema.columns(), group))
                            .toList(),
                    rows.subList(4096, 8192));
        }
    }

    @Test
    void statisticsAreThoseOfTheValues() throws IOException {
        Schema schema = Samples.schema(Samples.primitives(), 1);
        List<List<Object>> rows = Samples.rows(schema.columns(), 6, 0);
        rows.forEach(row -> row.replaceAll(value -> value instanceof String || value instanceof byte[] ? null : value));

        try (ParquetFileReader reader = writeAndOpen(schema, rows, FilterCompat.NOOP)) {
            List<ColumnChunkMetaData> chunks = reader.getRowGroups().get(0).getColumns();
            for (int c = 0; c < chunks.size(); c++) {
                int position = c;
                Column column = schema.columns().get(c);
                List<Object> values = rows.stream()
                        .map(row -> row.get(position))
                        .filter(Objects::nonNull)
                        .sorted(Comparator.comparing(value -> KeyCodec.ofValue(column, value), Arrays::compareUnsigned))
                        .toList();
                var statistics = chunks.get(c).getStatistics();
                assertThat(statistics.getNumNulls()).isEqualTo(rows.size() - values.size());
                if (!values.isEmpty()) {
                    assertThat(toVarve(column.type(), statistics.genericGetMin()))
                            .isEqualTo(values.get(0));
                    assertThat(toVarve(column.type(), statistics.genericGetMax()))
                            .isEqualTo(values.get(values.size() - 1));
                }
            }
        }
    }

    @Test
    void fullDictionaryGivesWayToPlainPages() throws IOException {
        Schema schema = Samples.schema(
                List.of(Column.of("id", DataType.BIGINT).notNull(), Column.of("text", DataType.STRING)), 1);
        List<List<Object>> rows = LongStream.range(0, ROWS)
                .mapToObj(id -> List.<Object>of(id, "x".repeat(100) + (id < 5_000 ? id % 7 : id)))
                .toList();

        try (ParquetFileReader reader = writeAndOpen(schema, rows, FilterCompat.NOOP)) {
            var encodings = reader.getRowGroups().get(0).getColumns().get(1).getEncodingStats();
            assertThat(encodings.hasDictionaryEncodedPages()).isTrue();
            assertThat(encodings.hasNonDictionaryEncodedPages()).isTrue();
            Samples.assertSameRows(
                    records(reader).stream()
                            .map(group -> fields(schema.columns(), group))
                            .toList(),
                    rows);
        }
    }

    private static List<Object> fields(List<Column> columns, Group group) {
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            assertThat(group.getType().getType(i).getId().intValue())
                    .isEqualTo(columns.get(i).id());
            values.add(
                    group.getFieldRepetitionCount(i) == 0
                            ? null
                            : field(columns.get(i).type(), group, i));
        }
        return values;
    }

    private static Object field(DataType type, Group group, int index) {
        if (type.kind() == DataType.Kind.ROW) {
            return fields(type.children(), group.getGroup(index, 0));
        }
        if (type.kind().isNested()) {
            Group repeated = group.getGroup(index, 0);
            List<Object> list = new ArrayList<>();
            Map<Object, Object> map = new HashMap<>();
            for (int i = 0; i < repeated.getFieldRepetitionCount(0); i++) {
                List<Object> entry = fields(type.children(), repeated.getGroup(0, i));
                list.add(entry.get(0));
                map.put(entry.get(0), entry.get(entry.size() - 1));
            }
            return type.kind() == DataType.Kind.MAP ? map : list;
        }
        PrimitiveTypeName physical =
                group.getType().getType(index).asPrimitiveType().getPrimitiveTypeName();
        return toVarve(
                type,
                switch (physical) {
                    case BOOLEAN -> group.getBoolean(index, 0);
                    case INT32 -> group.getInteger(index, 0);
                    case INT64 -> group.getLong(index, 0);
                    case FLOAT -> group.getFloat(index, 0);
                    case DOUBLE -> group.getDouble(index, 0);
                    default -> group.getBinary(index, 0);
                });
    }

    private static Object toVarve(DataType type, Object stored) {
        if (stored instanceof Binary binary) {
            return switch (type.kind()) {
                case STRING -> binary.toStringUsingUTF8();
                case DECIMAL -> new BigDecimal(new BigInteger(binary.getBytes()), type.scale());
                default -> binary.getBytes();
            };
        }
        return stored instanceof Integer || stored instanceof Long
                ? Values.ofLong(type, ((Number) stored).longValue())
                : stored;
    }
}
