package io.varve.jobs.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.Log;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.read.PullReader;
import io.varve.internal.storage.Storages;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import io.varve.table.Pull;
import io.varve.table.Table;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DurationVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both encodings against the library's own rows: JSON as {@link ValueForms} spells them, and Arrow as Arrow reads it. */
class PullEncoderTest {
    @TempDir
    static Path folder;

    private static Table table;

    @BeforeAll
    static void createTable() {
        table = EveryType.create(folder, 1500);
    }

    private static byte[] encode(
            long from, long to, boolean withBefore, BiFunction<ChangeLayout, Boolean, PullEncoder> format)
            throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (PullReader pull = new PullReader(Log.open(Storages.open(table.location())), from, to, withBefore)) {
            PullEncoder encoder = format.apply(pull.layout(), withBefore);
            while (encoder.fill(pull)) {
                encoder.drainTo(out);
            }
            encoder.finish(from, to, out);
        }
        return out.toByteArray();
    }

    private static List<List<Object>> events(long from, long to, boolean withBefore) {
        Pull pull = table.pull(from, to);
        List<Column> key = table.latest().schema().key();
        return (withBefore ? pull.changesWithBefore() : pull.changes())
                .toList().stream()
                        .map(change -> Arrays.<Object>asList(
                                switch (change.kind()) {
                                    case INSERT -> "c";
                                    case UPDATE -> "u";
                                    case DELETE -> "d";
                                },
                                withBefore || change.before() == null
                                        ? change.before()
                                        : new Row(key, new Object[] {
                                            "north", change.before().get("id")
                                        }),
                                change.after(),
                                change.version()))
                        .toList();
    }

    @ParameterizedTest
    @CsvSource({"0,2,false", "1,2,false", "1,2,true", "2,2,false"})
    void linesSpellValuesAsEveryCommandDoes(long from, long to, boolean withBefore) throws IOException {
        List<List<Object>> events = events(from, to, withBefore);
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        try (RowWriter rows = RowWriter.jsonLines(expected, List.of("op", "before", "after", "version"))) {
            events.forEach(rows::write);
        }
        List<String> lines = new ArrayList<>(expected.toString(UTF_8).lines().toList());
        lines.add("{\"op\":\"end\",\"changes\":%s,\"from\":%s,\"to\":%s}".formatted(events.size(), from, to));
        assertThat(new String(encode(from, to, withBefore, ChangeLines::new), UTF_8).lines())
                .isEqualTo(lines);
    }

    @Test
    void largeRowIsSpelledAsASmallOneIs(@TempDir Path own) throws IOException {
        String text = "\u00e9\"\u20ac\ud83d\ude00 and\n".repeat(LargeRows.LARGE_BYTES / 8);
        byte[] bytes = new byte[LargeRows.LARGE_BYTES];
        new Random(1).nextBytes(bytes);
        Table large = Table.create(
                own.toString(),
                TableDefinition.of(
                        List.of(
                                Column.of("id", DataType.INT),
                                Column.of("s", DataType.STRING),
                                Column.of("b", DataType.BYTES)),
                        List.of("id")));
        large.newWriter().upsert(1, text, bytes).commit();

        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (PullReader pull = new PullReader(Log.open(Storages.open(large.location())), 0, 1, false)) {
            ChangeLines lines = new ChangeLines(pull.layout(), false);
            lines.fill(pull);
            lines.drainTo(out);
        }

        String expected = "{\"op\":\"u\",\"before\":null,\"after\":{\"id\":1,\"s\":%s,\"b\":%s},\"version\":1}\n"
                .formatted(ValueForms.json(null, text), ValueForms.json(null, bytes));
        assertThat(Arrays.mismatch(out.toByteArray(), expected.getBytes(UTF_8))).isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({"0,2,false", "1,2,false", "1,2,true", "2,2,false"})
    void arrowReadsTheSameValues(long from, long to, boolean withBefore) throws IOException {
        byte[] stream = encode(from, to, withBefore, ArrowChanges::new);
        Schema schema = table.latest().schema();
        List<List<Object>> read = new ArrayList<>();
        List<Integer> sizes = new ArrayList<>();
        try (RootAllocator memory = new RootAllocator();
                ArrowStreamReader reader = new ArrowStreamReader(new ByteArrayInputStream(stream), memory)) {
            VectorSchemaRoot batch = reader.getVectorSchemaRoot();
            while (reader.loadNextBatch()) {
                sizes.add(batch.getRowCount());
                for (int i = 0; i < batch.getRowCount(); i++) {
                    read.add(Arrays.asList(
                            value(DataType.STRING, batch.getVector("op"), i),
                            value(
                                    DataType.row(withBefore ? schema.columns() : schema.key()),
                                    batch.getVector("before"),
                                    i),
                            value(DataType.row(schema.columns()), batch.getVector("after"), i),
                            value(DataType.BIGINT, batch.getVector("version"), i)));
                }
            }
            assertThat(batch.getVector("after").getField().toString())
                    .contains("millis: Timestamp(MICROSECOND, UTC)", "micros: Timestamp(MICROSECOND, null)")
                    .contains("time: Duration(MICROSECOND)", "entries: Map(false)");
        }
        assertThat(read).isEqualTo(events(from, to, withBefore));
        assertThat(sizes.indexOf(0))
                .as("the empty batch that ends a whole stream")
                .isEqualTo(sizes.size() - 1);
        assertThat(new String(stream, UTF_8)).contains("{\"op\":\"end\",\"changes\":" + read.size() + ",");
    }

    private static Object value(DataType type, ValueVector vector, int row) {
        if (vector.isNull(row)) {
            return null;
        }
        return switch (type.kind()) {
            case STRING -> vector.getObject(row).toString();
            case DATE -> Values.ofLong(type, ((DateDayVector) vector).get(row));
            case TIME -> Values.ofLong(type, DurationVector.get(vector.getDataBuffer(), row));
            case TIMESTAMP, TIMESTAMP_LTZ -> Values.ofLong(type, ((TimeStampVector) vector).get(row));
            case ROW ->
                new Row(
                        type.children(),
                        type.children().stream()
                                .map(field -> value(field.type(), ((StructVector) vector).getChild(field.name()), row))
                                .toArray());
            case ARRAY -> elements(type.child(0), (ListVector) vector, row);
            case MAP -> {
                Map<Object, Object> map = new HashMap<>();
                elements(DataType.row(type.children()), (ListVector) vector, row)
                        .forEach(entry -> map.put(((Row) entry).get(0), ((Row) entry).get(1)));
                yield map;
            }
            default -> vector.getObject(row);
        };
    }

    private static List<Object> elements(DataType type, ListVector list, int row) {
        return IntStream.range(list.getElementStartIndex(row), list.getElementEndIndex(row))
                .mapToObj(i -> value(type, list.getDataVector(), i))
                .toList();
    }
}
