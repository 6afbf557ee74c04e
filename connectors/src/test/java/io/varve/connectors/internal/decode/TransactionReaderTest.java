package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.KafkaPartition;
import io.varve.internal.transactions.Stamp;
import io.varve.internal.transactions.Transaction;
import io.varve.internal.transactions.Wait;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionReaderTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The connector's first delivery stops at some message, and its second starts from the first transaction. */
    @ParameterizedTest
    @ValueSource(strings = {"topic", "source"})
    void everyCutOfARealCaptureThatIsSentTwiceHasTheSameTotal(String tableFrom) throws IOException {
        List<JsonNode> feed = new ArrayList<>();
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(
                new GZIPInputStream(getClass().getResourceAsStream("/captures/pg-bank/feed.jsonl.gz")), UTF_8))) {
            for (String line; (line = lines.readLine()) != null; ) {
                feed.add(JSON.readTree(line));
            }
        }
        List<JsonNode> sent = new ArrayList<>(feed.subList(0, 1250));
        sent.addAll(feed.subList(80, feed.size()));
        TransactionReader reader = new TransactionReader(
                DecoderSettings.fromMap(Map.of("format", "debezium-json", "table-from", tableFrom)));
        Cut cut = new Cut();
        Map<KafkaPartition, List<JsonNode>> rows = new HashMap<>();
        for (String table : List.of("accounts", "wallets")) {
            rows.put(new KafkaPartition("bank.public." + table, 0), new ArrayList<>());
        }
        rows.keySet().forEach(partition -> cut.open(partition, 0, 0));
        Map<KafkaPartition, Integer> applied = new HashMap<>();
        Map<String, Long> balances = new HashMap<>();
        int cuts = 0;
        long events = 0;
        for (JsonNode line : sent) {
            KafkaPartition partition = new KafkaPartition(line.get("topic").asText(), 0);
            byte[] value = line.get("payload").asText().getBytes(UTF_8);
            List<JsonNode> own = rows.get(partition);
            if (own == null) {
                assertThat(reader.addEvent(message(partition.topic(), events++, value), cut))
                        .isNull();
            } else {
                cut.add(partition, reader.stamp(message(partition.topic(), own.size(), value)));
                own.add(JSON.readTree(value).at("/payload/after"));
            }
            Map<KafkaPartition, Long> ends = new HashMap<>();
            rows.forEach((same, all) -> ends.put(same, (long) all.size()));
            cut.noteEnds(ends, events);
            if (cut.advance() && cut.isWhole()) {
                cut.offsets().forEach((same, offset) -> {
                    for (JsonNode row : rows.get(same).subList(applied.getOrDefault(same, 0), offset.intValue())) {
                        balances.put(
                                same.topic() + row.get("id"), row.get("balance").asLong());
                    }
                    applied.put(same, offset.intValue());
                });
                assertThat(balances.values().stream().mapToLong(Long::longValue).sum())
                        .isEqualTo(80_000);
                cuts++;
            }
        }
        assertThat(cuts).isGreaterThan(900);
        assertThat(cut.takeFlaws()).isEmpty();
        rows.forEach((partition, all) -> assertThat(applied).containsEntry(partition, all.size()));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "7fb52209-003f-11f2-ab81-02fc00000001:9 | 7fb52209-003f-11f2-ab81-02fc00000001:10",
                "7fb52209-003f-11f2-ab81-02fc00000001:tag:9 | 7fb52209-003f-11f2-ab81-02fc00000001:tag:10",
                "file=mysql-bin.000001,pos=99 | file=mysql-bin.000001,pos=100",
                "file=mysql-bin.999999,pos=1073741824 | file=mysql-bin.1000000,pos=4",
                "0-2-9 | 0-1-10"
            })
    void idsOfMysqlRankInCommitOrder(String earlier, String later) {
        Transaction first = stamp(earlier).transaction();
        Transaction second = stamp(later).transaction();
        assertThat(first.log()).isNotEmpty().isEqualTo(second.log());
        assertThat(first.rank()).isLessThan(second.rank());
        assertThat(stamp(later).table()).isEqualTo("shop.orders");
    }

    @ParameterizedTest
    @ValueSource(strings = {"00000025:00000d08:0025", "571", "0a001b00e9030000", ""})
    void idsOfOtherDatabasesAreRefused(String id) {
        assertThatThrownBy(() -> stamp(id)).hasMessageContaining("Leave out --transactions");
    }

    @Test
    void changeToAnExcludedTableNamesItAndIsNotCounted() {
        String value = """
                {"op":"c","source":{"db":"shop","table":"audit"},"transaction":{"id":"0-1-2","total_order":1}}""";
        Stamp stamp = new TransactionReader(DecoderSettings.fromMap(
                        Map.of("format", "debezium-json", "table-from", "source", "exclude-tables", "audit")))
                .stamp(message("db.shop.audit", 0, value.getBytes(UTF_8)));
        assertThat(stamp).isEqualTo(Stamp.of(Stamp.Kind.OTHER, 0, "shop.audit", 0));
    }

    @ParameterizedTest
    @CsvSource({
        "first,FIRST_OF_SNAPSHOT,5",
        "first_in_data_collection,FIRST_OF_TABLE,5",
        "incremental,INCREMENTAL,10005"
    })
    void snapshotRowSaysWhatMayFollowIt(String mark, Stamp.Kind kind, long millis) {
        String value = """
                {"op":"r","source":{"db":"shop","table":"orders","ts_ms":5,"snapshot":"%s"}}""".formatted(mark);
        Stamp stamp = new TransactionReader(DecoderSettings.of(Format.DEBEZIUM_JSON))
                .stamp(message("orders", 0, value.getBytes(UTF_8)));
        assertThat(stamp).isEqualTo(Stamp.of(kind, 0, "shop.orders", millis));
    }

    @Test
    void truncateWithoutATransactionIsDatedAtTheEndOfItsSecond() {
        String value = """
                {"op":"t","source":{"db":"shop","table":"orders","ts_ms":5000}}""";
        Stamp stamp = new TransactionReader(DecoderSettings.of(Format.DEBEZIUM_JSON))
                .stamp(message("orders", 0, value.getBytes(UTF_8)));
        assertThat(stamp).isEqualTo(Stamp.of(Stamp.Kind.TRUNCATE, 0, "shop.orders", 5999));
    }

    @Test
    void avroGivesTheSameCounts() throws IOException {
        String change = """
                {"type":"record","name":"Envelope","fields":[
                 {"name":"after","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"}]}]},
                 {"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"db","type":"string"},
                   {"name":"schema","type":"string"},{"name":"table","type":"string"},{"name":"lsn","type":["null","long"]}]}},
                 {"name":"transaction","type":["null",{"type":"record","name":"block","fields":[
                   {"name":"id","type":"string"},{"name":"total_order","type":"long"}]}]},
                 {"name":"op","type":"string"}]}""";
        String event = """
                {"type":"record","name":"Event","fields":[{"name":"status","type":"string"},{"name":"id","type":"string"},
                 {"name":"data_collections","type":["null",{"type":"array","items":["null",{"type":"record","name":"collection",
                   "fields":[{"name":"data_collection","type":"string"},{"name":"event_count","type":"long"}]}]}]}]}""";
        String row = """
                {"after":{"Value":{"id":1}},"source":{"db":"shop","schema":"public","table":"t","lsn":{"long":5}},
                 "transaction":%s,"op":"%s"}""";
        try (LoopbackRegistry registry = new LoopbackRegistry()) {
            TransactionReader reader = new TransactionReader(
                    DecoderSettings.fromMap(Map.of("format", "debezium-avro", "registry", registry.url())));
            Cut cut = new Cut();
            KafkaPartition partition = new KafkaPartition("routed", 0);
            cut.open(partition, 0, 0);
            byte[] counted =
                    avro(registry, change, row.formatted("{\"block\":{\"id\":\"7:5\",\"total_order\":1}}", "c"));
            cut.add(partition, reader.stamp(message("routed", 0, counted)));
            byte[] end = avro(registry, event, """
                    {"status":"END","id":"7:9","data_collections":{"array":[
                      {"collection":{"data_collection":"public.t","event_count":2}}]}}""");
            assertThat(reader.addEvent(message("events", 0, end), cut)).isNull();
            cut.advance();
            assertThat(cut.waitsFor()).isEqualTo(new Wait.ForChanges("7:9", "public.t", 1, 2));
            assertThat(reader.stamp(message("routed", 1, avro(registry, change, row.formatted("null", "r"))))
                            .kind())
                    .isEqualTo(Stamp.Kind.LOOSE);
        }
    }

    private static byte[] avro(LoopbackRegistry registry, String schemaText, String json) throws IOException {
        Schema schema = new Schema.Parser().parse(schemaText);
        GenericRecord record = new GenericDatumReader<GenericRecord>(schema)
                .read(null, DecoderFactory.get().jsonDecoder(schema, json));
        return LoopbackRegistry.frame(registry.register(schema), record);
    }

    private static Stamp stamp(String id) {
        String value = """
                {"op":"c","source":{"db":"shop","table":"orders"},"transaction":{"id":"%s","total_order":1}}""";
        return new TransactionReader(DecoderSettings.of(Format.DEBEZIUM_JSON))
                .stamp(message("orders", 0, value.formatted(id).getBytes(UTF_8)));
    }

    private static Message message(String topic, long offset, byte[] value) {
        return new Message().at(topic, 0, offset, 0).holding(null, value);
    }
}
