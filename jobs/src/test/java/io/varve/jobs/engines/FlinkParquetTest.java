package io.varve.jobs.engines;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.base.BaseWriter;
import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.storage.LocalStorage;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.RecordAndPosition;
import org.apache.flink.formats.parquet.ParquetColumnarRowInputFormat;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What flink-parquet makes of a base file, for the types that it supports. */
class FlinkParquetTest {
    private static final int ROWS = 10_000;
    private static final List<Column> POINT =
            List.of(Column.of("x", DataType.INT), Column.of("label", DataType.STRING));

    /** A type, and its value for a number. */
    private record Sample(DataType type, IntFunction<Object> value) {}

    private static final List<Sample> SAMPLES = List.of(
            new Sample(DataType.BOOLEAN, n -> n % 3 == 0),
            new Sample(DataType.TINYINT, n -> (byte) n),
            new Sample(DataType.SMALLINT, n -> (short) -n),
            new Sample(DataType.INT, n -> n * 100_003),
            new Sample(DataType.BIGINT, n -> n * -10_000_000_019L),
            new Sample(DataType.FLOAT, n -> n / 7f),
            new Sample(DataType.DOUBLE, n -> n / -7.0),
            new Sample(DataType.decimal(9, 2), n -> BigDecimal.valueOf(-n, 2)),
            new Sample(DataType.decimal(18, 2), n -> BigDecimal.valueOf(n * 10_000_000_019L, 2)),
            new Sample(
                    DataType.decimal(38, 5),
                    n -> new BigDecimal(BigInteger.valueOf(n - 9).pow(7), 5)),
            new Sample(DataType.STRING, n -> "東京 " + n),
            new Sample(DataType.BYTES, n -> BigInteger.valueOf(n).toByteArray()),
            new Sample(DataType.DATE, n -> LocalDate.ofEpochDay(n - 500)),
            new Sample(
                    DataType.timestamp(6),
                    n -> LocalDateTime.of(2026, 1, 1, 0, 0).plusNanos(n * 1_001_000L)),
            new Sample(DataType.timestampLtz(6), n -> Instant.ofEpochSecond(n, n * 1000L)),
            new Sample(
                    DataType.array(DataType.INT),
                    n -> Arrays.asList(n, null, -n).subList(0, n % 4)),
            new Sample(DataType.map(DataType.STRING, DataType.BIGINT), n -> Map.of("k" + n, (long) n)),
            new Sample(DataType.row(POINT), n -> new Row(POINT, new Object[] {n, n % 2 == 0 ? null : "p" + n})));

    @TempDir
    Path folder;

    /** Row numbers below {@code repeatUntil} give few values, and so dictionary pages; the others give plain ones. */
    @ParameterizedTest
    @ValueSource(ints = {0, ROWS / 2, ROWS})
    void readsPlainAndDictionaryPages(int repeatUntil) throws IOException {
        List<Column> columns =
                new ArrayList<>(List.of(Column.of("id", DataType.BIGINT).notNull()));
        SAMPLES.forEach(sample -> columns.add(Column.of("c" + columns.size(), sample.type())));
        List<List<Object>> rows = new ArrayList<>();
        for (int i = 0; i < ROWS; i++) {
            List<Object> row = new ArrayList<>(List.of((long) i));
            for (Sample sample : SAMPLES) {
                row.add((i + row.size()) % 11 == 0 ? null : sample.value().apply(i < repeatUntil ? i % 20 : i));
            }
            rows.add(row);
        }
        Log log = Log.create(new LocalStorage(folder), TableDefinition.of(columns, List.of("id")));
        DataFile file = write(log, rows);

        List<Object> found = read(file, DataType.row(columns));

        assertThat(found.size()).isEqualTo(ROWS);
        for (int i = 0; i < ROWS; i++) {
            assertThat(found.get(i)).isEqualTo(comparable(rows.get(i)));
        }
    }

    private static DataFile write(Log log, List<List<Object>> rows) throws IOException {
        Schema schema = log.cached().schema();
        Batch batch = new Batch(schema.columns());
        ByteSink avro = new ByteSink();
        for (List<Object> row : rows) {
            for (int c = 0; c < row.size(); c++) {
                if (row.get(c) == null) {
                    batch.vector(c).appendNull();
                } else {
                    Values.write(schema.columns().get(c), row.get(c), avro.clear());
                    batch.vector(c).decode(new ByteSource().reset(avro.array(), 0));
                }
            }
        }
        try (BaseWriter writer = new BaseWriter(log.storage(), "base.parquet", new Bucket("", 0, 1), schema)) {
            writer.write(batch);
            return writer.finish();
        }
    }

    private List<Object> read(DataFile file, DataType type) throws IOException {
        RowType rowType =
                (RowType) LogicalTypeParser.parse(type.toString(), getClass().getClassLoader());
        var format = new ParquetColumnarRowInputFormat<FileSourceSplit>(
                new org.apache.hadoop.conf.Configuration(), rowType, InternalTypeInfo.of(rowType), 1000, true, true);
        var path = new org.apache.flink.core.fs.Path(folder.resolve(file.path()).toUri());
        List<Object> rows = new ArrayList<>();
        try (BulkFormat.Reader<RowData> reader = format.createReader(
                new Configuration(), new FileSourceSplit("0", path, 0, file.bytes(), 0, file.bytes()))) {
            for (var batch = reader.readBatch(); batch != null; batch = reader.readBatch()) {
                for (RecordAndPosition<RowData> next = batch.next(); next != null; next = batch.next()) {
                    rows.add(fromFlink(rowType, next.getRecord()));
                }
                batch.releaseBatch();
            }
        }
        return rows;
    }

    private static Object fromFlink(LogicalType type, Object value) {
        if (value == null) {
            return null;
        }
        List<LogicalType> children = type.getChildren();
        return switch (type.getTypeRoot()) {
            case VARCHAR -> ((StringData) value).toString();
            case DECIMAL -> ((DecimalData) value).toBigDecimal();
            case DATE -> LocalDate.ofEpochDay((Integer) value);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> ((TimestampData) value).toLocalDateTime();
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> ((TimestampData) value).toInstant();
            case ARRAY -> elements(children.get(0), (ArrayData) value);
            case MAP ->
                Map.of(
                        elements(children.get(0), ((MapData) value).keyArray()),
                        elements(children.get(1), ((MapData) value).valueArray()));
            case ROW ->
                IntStream.range(0, children.size())
                        .mapToObj(i -> fromFlink(
                                children.get(i),
                                RowData.createFieldGetter(children.get(i), i).getFieldOrNull((RowData) value)))
                        .toList();
            default -> comparable(value);
        };
    }

    private static List<Object> elements(LogicalType type, ArrayData array) {
        return IntStream.range(0, array.size())
                .mapToObj(
                        i -> fromFlink(type, ArrayData.createElementGetter(type).getElementOrNull(array, i)))
                .toList();
    }

    /** Bytes as hex, a ROW as a list, and a map as one entry from its keys to its values. */
    private static Object comparable(Object value) {
        if (value instanceof Row row) {
            return IntStream.range(0, row.columns().size()).mapToObj(row::get).toList();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(FlinkParquetTest::comparable).toList();
        }
        if (value instanceof Map<?, ?> map) {
            return Map.of(List.copyOf(map.keySet()), List.copyOf(map.values()));
        }
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
    }
}
