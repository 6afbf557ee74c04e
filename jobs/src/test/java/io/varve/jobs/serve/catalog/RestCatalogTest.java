package io.varve.jobs.serve.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.serve.TestClient;
import io.varve.jobs.serve.TestServer;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.TableDefinition;
import io.varve.table.Table;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The catalog as Iceberg's own client sees it. */
class RestCatalogTest {
    private static final String TOKEN = "a-token-for-the-catalog";
    private static final Namespace DEFAULT = Namespace.of("default");
    private static final String TABLES = "/v1/namespaces/default/tables";
    private static final TableDefinition DEFINITION = TableDefinition.of(
                    List.of(Column.of("id", DataType.INT), Column.of("v", DataType.STRING)), List.of("id"))
            .withBuckets(1);

    @TempDir
    Path folder;

    private Path lake;
    private TestServer server;
    private RESTCatalog catalog;

    @BeforeEach
    void start() throws IOException {
        lake = Files.createDirectory(folder.resolve("lake"));
        server = TestServer.start(lake, TOKEN);
        catalog = connect("token", TOKEN);
    }

    @AfterEach
    void stop() throws IOException {
        catalog.close();
        server.close();
    }

    private RESTCatalog connect(String property, String value) {
        RESTCatalog client = new RESTCatalog();
        client.setConf(new Configuration());
        client.initialize("lake", Map.of("uri", server.url(), "rest-page-size", "2", property, value));
        return client;
    }

    /** The table has one row, which holds its name. */
    private Table publish(String name) {
        Table table = Table.create(lake.resolve(name).toString(), DEFINITION);
        table.newWriter().upsert(1, name).commit();
        table.publishIcebergView();
        return table;
    }

    private static TableIdentifier id(String name) {
        return TableIdentifier.of(DEFAULT, name);
    }

    private List<String> listed() {
        return catalog.listTables(DEFAULT).stream().map(TableIdentifier::name).toList();
    }

    private static Map<Object, Object> rows(org.apache.iceberg.Table view) {
        Map<Object, Object> rows = new HashMap<>();
        try (CloseableIterable<Record> records = IcebergGenerics.read(view).build()) {
            records.forEach(row -> assertThat(rows.put(row.get(0), row.get(1))).isNull());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return rows;
    }

    @Test
    void aTableThatAJobMakesAppearsAndEachLoadIsAVersionThatItHad() {
        String topic = SharedKafka.newTopic("catalog", 1);
        Path orders = lake.resolve("orders");
        Map<Object, Object> sent = new HashMap<>();
        assertThat(listed()).isEmpty();
        try (Cli.Running job = Cli.start(SharedKafka.ingestion(
                topic, orders, "--key", "id", "--buckets", 2, "--checkpoint-interval", "100ms"))) {
            for (int round = 0; round < 3; round++) {
                for (long id = round; id < 12; id++) {
                    String value = id % 5 == 4 - round ? null : "round " + round;
                    sent.compute(id, (key, old) -> value);
                    SharedKafka.send(
                            topic,
                            "{\"id\":%d}".formatted(id),
                            value == null ? null : "{\"id\":%d,\"v\":\"%s\"}".formatted(id, value));
                }
                Cli.waitUntil("the catalog shows the round", () -> {
                    assertThat(job.isDone()).as(job.err()).isFalse();
                    return listed().contains("orders") && checkedRows(orders).equals(sent);
                });
                if (round == 0) {
                    // The later rounds then delete rows of a base.
                    Table.open(orders.toString()).compact();
                }
            }
        }
        assertThat(catalog.loadTable(id("orders")).currentSnapshot().summary().get("total-position-deletes"))
                .isNotEqualTo("0");
    }

    private Map<Object, Object> checkedRows(Path table) {
        org.apache.iceberg.Table view = catalog.loadTable(id("orders"));
        Map<Object, Object> had = new HashMap<>();
        Table.open(table.toString())
                .asOf(view.currentSnapshot().summary().get("varve.version"))
                .scan()
                .toList()
                .forEach(row -> had.put(row.get(0), row.get(1)));
        assertThat(rows(view)).isEqualTo(had);
        return had;
    }

    @Test
    void oddNamesAreListedInPagesAndLoad() throws IOException {
        List<String> names = List.of("%5Fleading", "Mixed", "a b", "a+c", "public.orders", "semi;colon", "заказы");
        names.forEach(this::publish);
        Files.createDirectory(lake.resolve("no-table"));

        assertThat(listed()).isEqualTo(names);
        for (String name : names) {
            assertThat(catalog.tableExists(id(name))).as(name).isTrue();
            assertThat(rows(catalog.loadTable(id(name)))).isEqualTo(Map.of(1, name));
        }
        assertThat(server.get(TABLES + "?pageSize=2").json().get("identifiers")).hasSize(names.size());
        JsonNode first = server.get(TABLES + "?pageSize=2&pageToken=").json();
        assertThat(first.findValuesAsText("name")).isEqualTo(names.subList(0, 2));
        assertThat(server.get(TABLES + "?pageToken="
                                + first.get("next-page-token").asText())
                        .json()
                        .findValuesAsText("name"))
                .isEqualTo(names.subList(2, names.size()));
        assertThat(server.get(TABLES + "?pageToken=zz").refusal(400)).contains("pageToken");
        assertThat(server.get(TABLES + "?pageToken=&pageSize=0").refusal(400)).contains("pageSize");
    }

    @Test
    void aLoweredNameFindsItsTableUnlessTwoWouldFit() {
        publish("Users");
        assertThat(rows(catalog.loadTable(id("users")))).isEqualTo(Map.of(1, "Users"));
        publish("USERS");
        assertThat(catalog.tableExists(id("users"))).isFalse();
        assertThat(rows(catalog.loadTable(id("USERS")))).isEqualTo(Map.of(1, "USERS"));
    }

    @Test
    void aTableIsThereOnlyWhileItsViewFollowsIt() throws IOException {
        // A job makes a table in this way, and publishes its view later.
        Log.create(Storages.open(lake.resolve("t").toString()), DEFINITION);
        Table table = Table.open(lake.resolve("t").toString());
        assertAbsent("t", "not been published yet");
        table.publishIcebergView();
        assertThat(listed()).containsExactly("t");
        assertThat(rows(catalog.loadTable(id("t")))).isEmpty();

        table.alter(new Alteration.SetOption("iceberg-view", "false"));
        assertAbsent("t", "--set iceberg-view=live");
        table.alter(new Alteration.SetOption("iceberg-view", "compacted"));
        assertThat(listed()).containsExactly("t");

        Files.move(lake.resolve("t"), lake.resolve("moved"));
        assertAbsent("t", "no table");
        assertAbsent("moved", "not been published yet");
        Table.open(lake.resolve("moved").toString()).publishIcebergView();
        assertThat(catalog.loadTable(id("moved")).location()).endsWith("/moved");

        new Warehouse(Storages.open(lake.toString())).drop("moved");
        assertAbsent("moved", "no table");
        publish("../beside");
        assertAbsent("../beside", "no table");
    }

    private void assertAbsent(String name, String reason) {
        assertThat(listed()).isEmpty();
        assertThat(catalog.tableExists(id(name))).isFalse();
        assertThatThrownBy(() -> catalog.loadTable(id(name)))
                .isInstanceOf(NoSuchTableException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aDamagedViewIsListedAndSaysWhatIsWrong() throws IOException {
        publish("t");
        Files.writeString(lake.resolve("t/metadata/v2.metadata.json"), "{");
        assertThat(listed()).containsExactly("t");
        assertThat(server.get(TABLES + "/t").refusal(500)).contains("v2.metadata.json");
    }

    @Test
    void theETagChangesWithTheViewAlsoWhenAFilesNameComesAgain() {
        publish("t");
        TestClient.Answer first = server.get(TABLES + "/t");
        String tag = first.header("ETag");
        org.apache.iceberg.Table held = catalog.loadTable(id("t"));
        assertThat(server.get(TABLES + "/t", "If-None-Match", tag).status()).isEqualTo(304);
        assertThat(rows(catalog.loadTable(id("t")))).hasSize(1);

        Table table = Table.open(lake.resolve("t").toString());
        table.newWriter().upsert(2, "b").commit();
        table.publishIcebergView();
        held.refresh();
        assertThat(rows(held)).hasSize(2);
        assertThat(rows(catalog.loadTable(id("t")))).hasSize(2);

        new Warehouse(Storages.open(lake.toString())).drop("t");
        publish("t");
        assertThat(server.get(TABLES + "/t", "If-None-Match", tag).json().get("metadata-location"))
                .isEqualTo(first.json().get("metadata-location"));
    }

    @Test
    void thereIsOneNamespaceAndMetadataTablesLoad() {
        publish("t");
        assertThat(catalog.listNamespaces()).containsExactly(DEFAULT);
        assertThat(catalog.listNamespaces(DEFAULT)).isEmpty();
        assertThat(catalog.loadNamespaceMetadata(DEFAULT)).isEmpty();
        assertThat(catalog.namespaceExists(DEFAULT)).isTrue();
        assertThat(catalog.namespaceExists(Namespace.of("default", "t"))).isFalse();
        assertThatThrownBy(() -> catalog.listTables(Namespace.of("other")))
                .isInstanceOf(NoSuchNamespaceException.class);
        assertThat(catalog.loadTable(TableIdentifier.of("default", "t", "snapshots"))
                        .name())
                .endsWith("t.snapshots");
        assertThat(server.get("/v1/namespaces/default/views").json().get("identifiers"))
                .isEmpty();
    }

    @Test
    void writesAreRefused() {
        publish("t");
        assertThatThrownBy(() -> catalog.dropTable(id("t"))).isInstanceOf(UnsupportedOperationException.class);
        for (String request : List.of(
                "DELETE " + TABLES + "/t?purgeRequested=true",
                "POST " + TABLES + "/t",
                "POST " + TABLES,
                "POST /v1/namespaces",
                "POST /v1/tables/rename",
                "POST /v1/transactions/commit")) {
            String[] parts = request.split(" ");
            assertThat(server.send(parts[0], parts[1]).join().refusal(403)).contains("read-only");
        }
        assertThat(server.post(TABLES + "/t/metrics").status()).isEqualTo(204);
        assertThat(rows(catalog.loadTable(id("t")))).hasSize(1);
    }

    @Test
    void theTokenMayComeAsAHeaderAndAWrongOneIsNamed() throws IOException {
        try (RESTCatalog client = connect("header.Authorization", "Bearer " + TOKEN)) {
            assertThat(client.listNamespaces()).containsExactly(DEFAULT);
        }
        assertThatThrownBy(() -> connect("token", "wrong"))
                .isInstanceOf(NotAuthorizedException.class)
                .hasMessageContaining("The token is wrong");
    }
}
