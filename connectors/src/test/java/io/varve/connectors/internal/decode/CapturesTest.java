package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.varve.internal.compaction.Audit;
import io.varve.internal.log.Log;
import io.varve.schema.Column;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real feeds end equal to the databases that they came from. */
class CapturesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql-shop",
                "pg-evolve",
                "pg-flat",
                "pg-redelivery",
                "pg-schemaless",
                "pg-shop",
                "pg-toast",
                "pg-types"
            })
    void tablesEqualTheSource(String name) throws IOException {
        JsonNode spec = JSON.readTree(resource(name + "/case.json"));
        Format format = Format.parse(spec.get("format").asText());
        String decimals = spec.path("decimals").textValue();
        Lake lake = new Lake(folder, format, "decimals", decimals);
        for (Map.Entry<String, JsonNode> table : spec.get("tables").properties()) {
            if (table.getValue().has("columns")) {
                List<Column> columns =
                        Ddl.columns(table.getValue().get("columns").asText());
                lake.create(table.getKey(), TableDefinition.of(columns, keyOf(table.getValue())));
            }
        }

        List<JsonNode> feed = lines(name + "/feed.jsonl.gz");
        send(feed.subList(0, feed.size() / 2), lake);
        for (String table : lake.folders.keySet()) {
            if (Log.exists(lake.folder(table).storage())) {
                lake.scan(table);
                lake.table(table).compact();
            }
        }
        Lake restarted = new Lake(folder, format, "decimals", decimals);
        send(feed.subList(feed.size() / 2, feed.size()), restarted);

        for (Map.Entry<String, JsonNode> table : spec.get("tables").properties()) {
            List<JsonNode> expected = lines(name + "/expected/" + table.getKey() + ".jsonl.gz");
            List<Row> rows = restarted.scan(table.getKey());
            Schema schema = restarted.table(table.getKey()).latest().schema();
            List<Column> columns = expected.get(0).properties().stream()
                    .map(field -> schema.column(field.getKey()))
                    .toList();
            assertThat(schema.key()).map(Column::name).isEqualTo(keyOf(table.getValue()));
            assertThat(rows.stream().map(row -> rowOf(columns, column -> row.get(column.name()))))
                    .as(table.getKey())
                    .containsExactlyInAnyOrderElementsOf(expected.stream()
                            .map(row ->
                                    rowOf(columns, column -> Reference.printed(column.type(), row.get(column.name()))))
                            .toList());
            Log log = Log.open(restarted.folder(table.getKey()).storage());
            Audit.run(log);
            assertThat(log.cached().alerts().notices()).as(table.getKey()).isEmpty();
        }
    }

    private static Row rowOf(List<Column> columns, Function<Column, Object> value) {
        return new Row(columns, columns.stream().map(value).toArray());
    }

    private static void send(List<JsonNode> messages, Lake lake) {
        for (JsonNode message : messages) {
            lake.send(message.get("topic").asText(), bytes(message.get("key")), bytes(message.get("payload")));
        }
    }

    private static byte[] bytes(JsonNode text) {
        return text.isNull() ? null : text.asText().getBytes(UTF_8);
    }

    private static List<String> keyOf(JsonNode table) {
        return table.get("key").valueStream().map(JsonNode::asText).toList();
    }

    private static InputStream resource(String path) {
        return CapturesTest.class.getResourceAsStream("/captures/" + path);
    }

    private static List<JsonNode> lines(String path) throws IOException {
        try (InputStream in = new GZIPInputStream(resource(path))) {
            return JSON.readerFor(JsonNode.class).<JsonNode>readValues(in).readAll();
        }
    }
}
