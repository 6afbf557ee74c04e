package io.varve.internal.base;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Values;
import io.varve.internal.storage.LocalStorage;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Struct;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What DuckDB's {@code read_parquet} makes of a base file. */
class DuckDbTest {
    private static final Schema SCHEMA = Samples.schema(Samples.everyType(), 1);

    @TempDir
    Path folder;

    private static Connection connect() throws SQLException {
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        offline.setProperty("autoload_known_extensions", "false");
        offline.setProperty("threads", "1");
        return DriverManager.getConnection("jdbc:duckdb:", offline);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void readsEveryType(int seed) throws IOException, SQLException {
        List<List<Object>> rows = Samples.rows(SCHEMA.columns(), 5_000, seed);
        Samples.write(new LocalStorage(folder), "base.parquet", new Bucket("", 0, 1), SCHEMA, rows);
        String columns = SCHEMA.columns().stream()
                .map(column -> selected(column.type(), quoted(column.name())))
                .collect(Collectors.joining(", "));

        List<List<Object>> found = new ArrayList<>();
        try (Connection duckDb = connect();
                PreparedStatement query = duckDb.prepareStatement("SELECT " + columns + " FROM read_parquet(?)")) {
            query.setString(1, folder.resolve("base.parquet").toString());
            try (ResultSet result = query.executeQuery()) {
                while (result.next()) {
                    List<Object> row = new ArrayList<>();
                    for (Column column : SCHEMA.columns()) {
                        row.add(toVarve(column.type(), result.getObject(row.size() + 1)));
                    }
                    found.add(row);
                }
            }
        }

        Samples.assertSameRows(found, rows);
    }

    /** Times leave DuckDB as numbers, since JDBC's classes bring the JVM's zone and the Julian calendar into it. */
    private static String selected(DataType type, String value) {
        return switch (type.kind()) {
            case DATE -> "(" + value + " - DATE '1970-01-01')";
            case TIME, TIMESTAMP, TIMESTAMP_LTZ -> "epoch_us(" + value + ")";
            case ROW ->
                type.children().stream()
                        .map(field -> quoted(field.name()) + " := "
                                + selected(field.type(), value + "." + quoted(field.name())))
                        .collect(Collectors.joining(
                                ", ", "CASE WHEN " + value + " IS NOT NULL THEN struct_pack(", ") END"));
            default -> value;
        };
    }

    private static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    private static Object toVarve(DataType type, Object value) throws SQLException {
        if (value instanceof Array || value instanceof Struct) {
            Object[] items =
                    value instanceof Array array ? (Object[]) array.getArray() : ((Struct) value).getAttributes();
            List<Object> list = new ArrayList<>();
            for (Object item : items) {
                list.add(toVarve(type.child(value instanceof Array ? 0 : list.size()), item));
            }
            return list;
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                entries.put(toVarve(type.child(0), entry.getKey()), toVarve(type.child(1), entry.getValue()));
            }
            return entries;
        }
        if (value instanceof Blob blob) {
            return blob.getBytes(1, (int) blob.length());
        }
        return value instanceof Long number ? Values.ofLong(type, number) : value;
    }
}
