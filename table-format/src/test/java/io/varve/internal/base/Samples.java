package io.varve.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Schemas and seeded rows of every type, for the tests of base files and of other engines. */
public final class Samples {
    private static final List<String> PIECES = List.of(
            "a", "b", "\0", "\u007f", "é", "¿", "東", "\uffff", "😀", "\udbff\udfff", " ", "long enough to matter");
    private static final double[] ODD_DOUBLES = {
        0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
    };

    /** The years 1 to 9999 lie within this many microseconds of 1970, and every engine holds them. */
    private static final long MAX_MICROS = 60_000_000_000_000_000L;

    private Samples() {}

    /** A BIGINT key, and then every primitive type. */
    public static List<Column> primitives() {
        return List.of(
                Column.of("id", DataType.BIGINT).notNull(),
                Column.of("flag", DataType.BOOLEAN),
                Column.of("tiny", DataType.TINYINT),
                Column.of("small", DataType.SMALLINT),
                Column.of("whole", DataType.INT),
                Column.of("big", DataType.BIGINT),
                Column.of("single", DataType.FLOAT),
                Column.of("double", DataType.DOUBLE),
                Column.of("cents", DataType.decimal(9, 2)),
                Column.of("money", DataType.decimal(18, 4)),
                Column.of("wide", DataType.decimal(19, 0)),
                Column.of("widest", DataType.decimal(38, 10)),
                Column.of("a \"text\".of 東/京", DataType.STRING),
                Column.of("bytes", DataType.BYTES),
                Column.of("day", DataType.DATE),
                Column.of("time", DataType.time(6)),
                Column.of("local", DataType.timestamp(6)),
                Column.of("instant", DataType.timestampLtz(6)));
    }

    public static List<Column> everyType() {
        List<Column> columns = new ArrayList<>(primitives());
        DataType point =
                DataType.row(List.of(Column.of("x", DataType.INT), Column.of("tags", DataType.array(DataType.STRING))));
        columns.add(Column.of("numbers", DataType.array(DataType.INT)));
        columns.add(Column.of("grid", DataType.array(DataType.array(DataType.FLOAT))));
        columns.add(Column.of("points", DataType.map(DataType.STRING, point)));
        columns.add(Column.of("names", DataType.map(DataType.INT, DataType.STRING)));
        columns.add(Column.of(
                "all", DataType.row(primitives().subList(1, primitives().size()))));
        return columns;
    }

    /** Numbers the columns. The first {@code keyColumns} of them are the key. */
    public static Schema schema(List<Column> columns, int keyColumns) {
        int[] lastId = {0};
        List<Column> numbered = number(columns, lastId);
        List<Integer> keyIds =
                numbered.stream().limit(keyColumns).map(Column::id).toList();
        return new Schema(0, numbered, keyIds, null, lastId[0], Set.of());
    }

    private static List<Column> number(List<Column> columns, int[] lastId) {
        List<Column> numbered = new ArrayList<>();
        for (Column column : columns) {
            int id = ++lastId[0];
            DataType type = column.type().withChildren(number(column.type().children(), lastId));
            numbered.add(new Column(id, column.name(), type, column.nullable(), column.name(), Column.Origin.ROW));
        }
        return numbered;
    }

    /**
     * Rows keyed 0, 2, 4 and so on. A column's values are distinct, repeated, repeated only at first, or mostly null,
     * by the seed, so that every column meets every encoding.
     */
    public static List<List<Object>> rows(List<Column> columns, int count, long seed) {
        Random random = new Random(seed);
        List<List<Object>> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            List<Object> row = new ArrayList<>(List.of(2L * i));
            for (int c = 1; c < columns.size(); c++) {
                int style = (int) ((seed + c) % 4);
                boolean repeats = style == 1 || (style == 2 && i < count / 2);
                boolean absent =
                        style == 3 ? i < count / 2 || random.nextInt(4) == 0 : style == 0 && random.nextInt(9) == 0;
                Random source = repeats ? new Random(random.nextInt(20) * 7919L) : random;
                row.add(absent ? null : value(columns.get(c).type(), source));
            }
            rows.add(row);
        }
        return rows;
    }

    public static Object value(DataType type, Random random) {
        return switch (type.kind()) {
            case BOOLEAN -> random.nextBoolean();
            case TINYINT -> (byte) random.nextInt();
            case SMALLINT -> (short) random.nextInt();
            case INT -> random.nextInt();
            case BIGINT -> random.nextLong();
            case FLOAT -> (float) number(random);
            case DOUBLE -> number(random);
            case DECIMAL -> {
                BigInteger digits =
                        new BigInteger(130, random).mod(BigInteger.TEN.pow(1 + random.nextInt(type.precision())));
                yield new BigDecimal(random.nextBoolean() ? digits : digits.negate(), type.scale());
            }
            case STRING ->
                random.ints(random.nextInt(random.nextInt(20) == 0 ? 60 : 8), 0, PIECES.size())
                        .mapToObj(PIECES::get)
                        .collect(Collectors.joining());
            case BYTES -> {
                byte[] bytes = new byte[random.nextInt(random.nextInt(20) == 0 ? 90 : 6)];
                random.nextBytes(bytes);
                yield bytes;
            }
            case DATE -> LocalDate.ofEpochDay(random.nextInt(-700_000, 2_900_000));
            case TIME -> Values.ofLong(type, random.nextLong(86_400_000_000L));
            case TIMESTAMP, TIMESTAMP_LTZ -> Values.ofLong(type, random.nextLong(-MAX_MICROS, MAX_MICROS));
            case ARRAY, MAP, ROW -> nested(type, random);
        };
    }

    private static double number(Random random) {
        return random.nextInt(3000) == 0 ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)] : random.nextGaussian();
    }

    private static Object nested(DataType type, Random random) {
        if (type.kind() == DataType.Kind.ROW) {
            return new Row(
                    type.children(),
                    type.children().stream()
                            .map(field -> nullable(field.type(), random))
                            .toArray());
        }
        List<Object> list = new ArrayList<>();
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            if (type.kind() == DataType.Kind.MAP) {
                map.put(value(type.child(0), random), nullable(type.child(1), random));
            } else {
                list.add(nullable(type.child(0), random));
            }
        }
        return type.kind() == DataType.Kind.MAP ? map : list;
    }

    private static Object nullable(DataType type, Random random) {
        return random.nextInt(4) == 0 ? null : value(type, random);
    }

    /** Writes rows that are in key order as a base file. */
    public static DataFile write(Storage storage, String path, Bucket bucket, Schema schema, List<List<Object>> rows)
            throws IOException {
        Batch batch = new Batch(schema.columns());
        try (BaseWriter writer = new BaseWriter(storage, path, bucket, schema)) {
            for (List<Object> row : rows) {
                if (batch.isFull()) {
                    writer.write(batch);
                    batch.clear();
                }
                append(row, batch);
            }
            writer.write(batch);
            return writer.finish();
        }
    }

    static void append(List<Object> row, Batch batch) {
        ByteSink avro = new ByteSink();
        for (int c = 0; c < row.size(); c++) {
            if (row.get(c) == null) {
                batch.vector(c).appendNull();
            } else {
                Values.write(batch.columns().get(c), row.get(c), avro.clear());
                batch.vector(c).decode(new ByteSource().reset(avro.array(), 0));
            }
        }
    }

    /** A value in a form that {@code equals} compares by content: bytes as hex, and a ROW as a list. */
    public static Object comparable(Object value) {
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (value instanceof Row row) {
            return IntStream.range(0, row.columns().size())
                    .mapToObj(i -> comparable(row.get(i)))
                    .toList();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(Samples::comparable).toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            map.forEach((key, entry) -> entries.put(comparable(key), comparable(entry)));
            return entries;
        }
        return value instanceof Byte || value instanceof Short ? (Object) ((Number) value).intValue() : value;
    }

    /** Compares row by row, so that a failure shows one row. */
    public static void assertSameRows(List<?> actual, List<?> expected) {
        assertThat(actual.size()).as("rows").isEqualTo(expected.size());
        for (int i = 0; i < actual.size(); i++) {
            assertThat(comparable(actual.get(i))).as("row %s", i).isEqualTo(comparable(expected.get(i)));
        }
    }
}
