package io.varve.jobs.golden;

import static io.varve.jobs.testing.Cli.run;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.history.Tags;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.FailureFile;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.KafkaPartition;
import io.varve.internal.transactions.Stamp;
import io.varve.internal.warehouse.CutNote;
import io.varve.internal.warehouse.ServerNote;
import io.varve.internal.warehouse.Warehouse;
import io.varve.internal.write.Write;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.TableDefinition;
import io.varve.table.Table;
import io.varve.table.TableConsumer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import software.amazon.awssdk.services.glue.GlueClient;

/**
 * Writes the golden files of the features that came after release 0.1.0, with the arguments of {@link GoldenWriter}. No
 * test runs it. Most tables have no Iceberg view, so that each shows what its own features ask of a program.
 */
public final class FeatureWriter {
    /** The key of the hashed column. It guards nothing. */
    static final String HASH_KEY = "golden";

    static final Instant NOTED = Instant.parse("2026-01-01T00:00:00Z");
    static final KafkaPartition LOADED = new KafkaPartition("db.shop.loaded", 0);

    /** A field whose default PostgreSQL's connector would state in the same way for a sequence. */
    static final String TRIES = ",{\"field\":\"tries\",\"type\":\"int32\",\"optional\":false,\"default\":0}";

    private static final String NO_VIEW = "--set=iceberg-view=false";

    private final Path folder;

    private FeatureWriter(Path folder) {
        this.folder = folder;
    }

    public static void main(String[] args) throws IOException {
        FeatureWriter writer = new FeatureWriter(Files.createDirectory(Path.of(args[0])));
        List<String> chosen = List.of(args).subList(1, args.length);
        for (String name : chosen.isEmpty() ? Golden.FEATURE_NAMES : chosen) {
            writer.write(name);
        }
        // The broker's threads would keep the JVM alive.
        System.exit(0);
    }

    private void write(String name) throws IOException {
        switch (name) {
            case "converted" -> converted();
            case "reordered" -> reordered();
            case "audited" -> audited();
            case "forgotten" -> forgotten();
            case "rejected" -> rejected();
            case "dropped" -> dropped();
            case "live" -> live();
            case "glued" -> glued();
            case "fed" -> fed();
            case "sharded" -> sharded();
            case "truncated" -> truncated();
            case "shop" -> shop();
            case "bank" -> bank();
            case "troubled" -> troubled();
            case "pending" -> pending();
            case "moving" -> moving();
            case "depot" -> depot();
            case "unmade" -> unmade();
            default -> throw new IllegalArgumentException(name + " is not among " + Golden.FEATURE_NAMES);
        }
    }

    private Table create(String name, String columns, String key, Object... flags) {
        Path path = folder.resolve(name);
        run(Cli.concat(List.of("create", path, "--columns", columns, "--key", key, "--buckets=1", NO_VIEW), flags));
        return Table.open(path.toString());
    }

    private Log log(String name) {
        return Log.open(Storages.open(folder.resolve(name).toString()));
    }

    /** A base and a delta from before a column was converted, one filled, and two joined. */
    private void converted() {
        Table table = create("converted", "id INT, code INT, tier STRING, nick STRING, alias STRING", "id");
        table.newWriter().upsert(1, 10, null, "ann", null).commit();
        table.compact();
        table.newWriter().upsert(2, -20, "gold", null, "bo").commit();
        run("alter", table.location(), "--retype=code STRING", "--fill=tier=basic", "--join=nick=alias");
        table.newWriter().upsert(3, "x30", null, "cy").commit();
    }

    /** Two changes of one key from before the table had an order, the later with the lower value. */
    private void reordered() {
        Table table = create("reordered", "id INT, v STRING, seq INT", "id");
        table.newWriter().upsert(1, "first", 9).commit();
        table.newWriter().upsert(1, "second", 5).upsert(2, "kept", 5).commit();
        run("alter", table.location(), "--order-by=seq");
        table.newWriter().upsert(2, "late", 4).commit();
    }

    /** An audit's notice, a late change that awaits the next audit, and a consumer in the middle of its second pull. */
    private void audited() {
        Table table = create("audited", "id INT, v STRING, seq INT", "id", "--order-by=seq");
        TableConsumer billing = table.consumer("billing");
        table.newWriter().upsert(1, "a", 5).commit();
        billing.acknowledge(billing.next().orElseThrow());
        table.newWriter().upsert(1, "late", 4).upsert(2, "b", 5).commit();
        billing.next();
        Audit.run(log("audited"));
        table.newWriter().upsert(2, "late", 3).upsert(3, "c", 5).commit();
    }

    /** A partition that has been emptied, and then forgotten by expiry. */
    private void forgotten() {
        Table table = create("forgotten", "region STRING, id INT", "region,id", "--partition-by=region");
        table.newWriter().upsert("east", 1).upsert("west", 2).commit();
        table.compact();
        table.newWriter().delete("east", 1).commit();
        table.compact();
        table.expire(Duration.ZERO);
    }

    /** The rejects of versions 1 and 3 in one file. */
    private void rejected() {
        Table table = create("rejected", "id INT", "id");
        reject(7, "not json");
        table.newWriter().upsert(1).commit();
        reject(9, "{");
        table.compact();
    }

    private void reject(long offset, String value) {
        Log log = log("rejected");
        Reject reject = new Reject("orders", 0, offset, 1_000 + offset, "It is not JSON.", null, value.getBytes(UTF_8));
        DataFile file = Rejects.write(log, List.of(reject));
        Write.of(List.of(file)).commit(log);
    }

    /** A drop that was cut short after its first step. */
    private void dropped() {
        create("dropped", "id INT", "id").newWriter().upsert(1).commit();
        log("dropped").markDropped();
    }

    /** A live view with a base, patches, delete files and a tag. */
    private void live() {
        PlacedTable table = new PlacedTable(folder.resolve("live"));
        List<Column> columns = List.of(Column.of("id", DataType.INT), Column.of("v", DataType.STRING));
        Log.create(table.storage(), TableDefinition.of(columns, List.of("id")).withBuckets(1));
        table.upsert(List.of(List.of(1, "a"), List.of(2, "b"), List.of(3, "c")));
        Log log = table.log();
        new Tags(log).create("first", Compactor.foldThrough(log, 1));
        IcebergView.publish(log);
        table.upsert(List.of(List.of(2, "B"), List.of(4, "d")));
    }

    /** A table that a Glue table follows. Its view is removed, since that names this folder and can be built again. */
    private void glued() throws IOException {
        String endpoint = Objects.requireNonNull(System.getenv("VARVE_TEST_GLUE"), "Run under scripts/glue_server.py.");
        try (GlueClient glue =
                GlueClient.builder().endpointOverride(URI.create(endpoint)).build()) {
            glue.createDatabase(create -> create.databaseInput(input -> input.name("analytics")));
        }
        Table table = create("glued", "id INT", "id");
        run("alter", table.location(), "--set=iceberg-view=true", "--set=glue=analytics.glued");
        table.newWriter().upsert(1).commit();
        table.compact();
        for (Path file : Golden.files(folder.resolve("glued/metadata"))) {
            Files.delete(file);
        }
    }

    /** A table that is made from its feed's schema. */
    private void fed() {
        topic("fed");
        SharedKafka.send("fed", "{\"id\":1}", """
                {"schema":{"type":"struct","fields":[{"field":"op","type":"string"},{"field":"after","type":"struct",
                 "optional":true,"fields":[{"field":"id","type":"int32"},{"field":"v","type":"string","optional":true}]}]},
                 "payload":{"op":"c","after":{"id":1,"v":"a"},"source":{"db":"shop","table":"fed","ts_ms":1000}}}""");
        ingest("--topic=fed", "--table", folder.resolve("fed"));
    }

    private void sharded() {
        topic("sharded");
        create("sharded", "id INT, v STRING", "id");
        SharedKafka.send("sharded", "{\"id\":1,\"region\":\"eu\"}", "{\"op\":\"c\",\"after\":{\"id\":1,\"v\":\"a\"}}");
        ingest("--topic=sharded", "--table", folder.resolve("sharded"));
    }

    private void truncated() {
        topic("truncated");
        create("truncated", "id INT", "id");
        SharedKafka.send("truncated", "{\"id\":1}", change("truncated", "c", "{\"id\":1}", 1, null));
        ingest("--topic=truncated", "--table", folder.resolve("truncated"));
        SharedKafka.send("truncated", null, change("truncated", "t", null, 2, null));
        SharedKafka.send("truncated", "{\"id\":2}", change("truncated", "c", "{\"id\":2}", 3, null));
        ingest("--topic=truncated", "--table", folder.resolve("truncated"));
    }

    /** One topic with a mark, and tables with each kind of rule, with an ENUM, and with a stop at a bad message. */
    private void shop() throws IOException {
        topic("canal");
        for (String message : List.of(
                Golden.canalInsert("bins", 1),
                user("INSERT", 1),
                user("INSERT", 2),
                ticket(1, 2),
                Golden.canalInsert("visits", 1),
                user("DELETE", 2),
                Golden.canalInsert("bins", 2).replace("\"id\":\"2\"", "\"id\":\"two\""))) {
            SharedKafka.send("canal", null, message);
        }
        Path config = Files.writeString(Files.createTempFile(Path.of("target"), "golden-", ".yaml"), """
                tables:
                  users: {mode: soft-delete, exclude-columns: [ssn], hash-columns: [email], types: {id: BIGINT}}
                  visits: {mode: log, columns: [id]}
                """);
        Cli.attempt(ingestion(
                "--topic=canal",
                "--warehouse=" + folder.resolve("shop"),
                "--format=canal-json",
                "--on-error=pause",
                "--hash-secret=" + HASH_KEY,
                "--config=" + config));
    }

    static String user(String type, int id) {
        return """
                {"database":"shop","table":"users","type":"%s","es":1000,"pkNames":["id"],\
                "mysqlType":{"id":"int","email":"varchar(40)","ssn":"varchar(11)"},\
                "data":[{"id":"%s","email":"user%2$s@example.org","ssn":"000-00-000%2$s"}]}""".formatted(type, id);
    }

    static String ticket(int id, int position) {
        return """
                {"database":"shop","table":"tickets","type":"INSERT","pkNames":["id"],\
                "mysqlType":{"id":"int","state":"enum('open','closed')"},"data":[{"id":"%s","state":"%s"}]}""".formatted(id, position);
    }

    /** Two whole transactions with a tag between them, and a third whose change to the wallets has not come. */
    private void bank() {
        Path bank = folder.resolve("bank");
        topic("db.transaction");
        for (String table : List.of("accounts", "wallets")) {
            topic("db.shop." + table);
            create("bank/" + table, "id INT, balance INT", "id");
        }
        Object[] flags = {"--topic-pattern=db\\.shop\\..*", "--warehouse=" + bank, "--transactions=db.transaction"};
        transfer(1, 10, "accounts", "wallets");
        ingest(flags);
        run("tag", bank, "opening");
        transfer(2, 25, "accounts", "wallets");
        transfer(3, 70, "accounts");
        ingest(flags);
    }

    /** The notes of three kinds of failed housekeeping, and that of a job's server. */
    private void troubled() {
        create("troubled", "id INT", "id");
        Log log = log("troubled");
        Alterations.apply(log, List.of(new Alteration.SetOption("glue", "analytics")));
        new CompactionFailure(NOTED, "The disk is full.").record(log.storage());
        new FailureFile("publication").write(log.storage(), NOTED, "The store is down.");
        new FailureFile("glue").write(log.storage(), NOTED, "Access is denied.");
        new ServerNote(log.storage(), "0d9c5b0e-91c4-4e7a-8f1d-02ab6f1d02ab").write("http://localhost:8181", NOTED);
    }

    /** A snapshot that has begun, and a truncate that cannot be applied, since a second topic feeds the table. */
    private void pending() {
        topic("snapshots");
        topic("truncates");
        Object[] flags = {
            "--topic=snapshots", "--topic=truncates", "--table=" + folder.resolve("pending"), "--on-snapshot=replace"
        };
        String first =
                change("pending", "r", "{\"id\":1}", 1, null).replace("\"row\":0", "\"row\":0,\"snapshot\":\"first\"");
        SharedKafka.send("snapshots", "{\"id\":1}", first);
        ingest(flags);
        SharedKafka.send("truncates", null, change("pending", "t", null, 2, null));
        Cli.attempt(ingestion(flags));
    }

    /** A table that is partitioned outside its source's key, with a default from its first message and one in doubt. */
    private void moving() {
        topic("moving");
        SharedKafka.send("moving", "{\"id\":1}", order("", "c", null, "{\"id\":1,\"region\":\"eu\",\"tier\":3}"));
        SharedKafka.send(
                "moving", "{\"id\":2}", order(TRIES, "c", null, "{\"id\":2,\"region\":\"eu\",\"tier\":4,\"tries\":5}"));
        ingest("--topic=moving", "--table", folder.resolve("moving"), "--partition-by=region", "--full-before-images");
    }

    /** A message of Debezium's connector for PostgreSQL, whose schema may have {@code more} fields. */
    static String order(String more, String op, String before, String after) {
        return """
                {"schema":{"type":"struct","fields":[{"field":"op","type":"string"},{"field":"after","type":"struct",
                 "optional":true,"fields":[{"field":"id","type":"int32"},{"field":"region","type":"string"},
                 {"field":"tier","type":"int32","optional":false,"default":3}%s]}]},
                 "payload":{"op":"%s","before":%s,"after":%s,"source":{"connector":"postgresql"}}}""".formatted(more, op, before, after);
    }

    /** A table that has followed its source's ALTER TABLE, a stop for a table that was never made, and a cut after a snapshot. */
    private void depot() {
        Path depot = folder.resolve("depot");
        topic("depot");
        SharedKafka.send("depot", null, Golden.canalInsert("parts", 1));
        SharedKafka.send("depot", null, alterParts("DROP COLUMN name"));
        SharedKafka.send("depot", null, Golden.canalInsert("crates", 1).replace("\"id\":\"1\"", "\"id\":\"one\""));
        Cli.attempt(ingestion("--topic=depot", "--warehouse=" + depot, "--format=canal-json", "--on-error=pause"));

        Cut cut = new Cut();
        cut.open(LOADED, 0, 0);
        cut.add(LOADED, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "shop.loaded", 1000));
        while (cut.wantsEnds()) {
            cut.noteEnds(Map.of(LOADED, 1L), 0);
            cut.advance();
        }
        new CutNote(Map.of(LOADED.topic(), ""), cut, null)
                .write(new Warehouse(Storages.open(depot.toString())), "loaded");
    }

    /** A truncate of a source that has no table yet, which the topic's mark therefore holds. */
    private void unmade() throws IOException {
        topic("unmade");
        SharedKafka.send("unmade", null, """
                {"database":"shop","table":"parts","type":"TRUNCATE","isDdl":true,"es":2000,"ts":2001,"sql":"TRUNCATE TABLE parts"}""");
        ingest("--topic=unmade", "--warehouse=" + folder.resolve("unmade"), "--format=canal-json");
        // The job's last commit forgets the truncate. Without it, the mark is as a kill just before would have left it.
        Files.delete(folder.resolve("unmade/_topics/unmade/_log/00000000000000000003.json"));
    }

    static String alterParts(String clause) {
        return """
                {"database":"shop","table":"parts","type":"ALTER","isDdl":true,"es":1000,"sql":"ALTER TABLE parts %s"}""".formatted(clause);
    }

    private static void transfer(int number, int moved, String... tables) {
        String id = "7fb52209-003f-11f2-ab81-02fc00000001:" + number;
        SharedKafka.send("db.transaction", null, "{\"status\":\"BEGIN\",\"id\":\"%s\"}".formatted(id));
        for (int i = 0; i < tables.length; i++) {
            String row = "{\"id\":1,\"balance\":%s}".formatted(i == 0 ? -moved : moved);
            String transaction = "{\"id\":\"%s\",\"total_order\":%s}".formatted(id, i + 1);
            SharedKafka.send("db.shop." + tables[i], "{\"id\":1}", change(tables[i], "u", row, number, transaction));
        }
        SharedKafka.send("db.transaction", null, """
                {"status":"END","id":"%s","ts_ms":%s000,"data_collections":[
                 {"data_collection":"shop.accounts","event_count":1},{"data_collection":"shop.wallets","event_count":1}]}""".formatted(id, number));
    }

    /** A message of Debezium's connector for MySQL. */
    private static String change(String table, String op, String after, int position, String transaction) {
        return """
                {"op":"%s","after":%s,"transaction":%s,"source":{"connector":"mysql","name":"db","db":"shop",
                 "table":"%s","ts_ms":%s000,"file":"bin.1","pos":%5$s,"row":0}}""".formatted(op, after, transaction, table, position);
    }

    private static void topic(String name) {
        SharedKafka.broker().createTopic(name, 1);
    }

    private static void ingest(Object... flags) {
        run(ingestion(flags));
    }

    private static Object[] ingestion(Object... flags) {
        return Cli.concat(
                List.of(
                        "ingest",
                        "--brokers=" + SharedKafka.address(),
                        "--until-caught-up",
                        "--no-compaction",
                        "--parallelism=1",
                        "--checkpoint-interval=1d",
                        "--buckets=1",
                        NO_VIEW),
                flags);
    }
}
