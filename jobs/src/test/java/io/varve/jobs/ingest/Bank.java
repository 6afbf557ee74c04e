package io.varve.jobs.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.schema.Row;
import io.varve.table.Cursor;
import io.varve.table.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A MySQL database whose transfers take from the accounts what they give to the wallets, as Debezium reports it. */
final class Bank {
    private static final int KEYS = 4;

    private final Lake lake;
    private final boolean oneTopic;
    private final String events;
    private final Map<String, Long> balances = new HashMap<>();
    private final List<ProducerRecord<byte[], byte[]>> made = new ArrayList<>();
    private final List<ProducerRecord<byte[], byte[]>> unsent = new ArrayList<>();
    private int transactions;

    Bank(Lake lake, boolean oneTopic) {
        this.lake = lake;
        this.oneTopic = oneTopic;
        events = lake.topic("transaction");
        for (String table : List.of("accounts", "wallets")) {
            Cli.run("create", lake.table(table), "--columns", "id INT, balance INT, note STRING", "--key", "id");
        }
        for (String topic : oneTopic ? List.of("all") : List.of("bank.accounts", "bank.wallets")) {
            SharedKafka.broker().createTopic(lake.prefix() + "." + topic, 2);
        }
    }

    String events() {
        return events;
    }

    Object[] ingest(Object... flags) {
        return ingestInto(lake.folder(), flags);
    }

    Object[] ingestInto(Object warehouse, Object... flags) {
        List<Object> all = new ArrayList<>(List.of(lake.ingestInto(warehouse, "--transactions", events)));
        all.addAll(oneTopic ? List.of("--table-from", "source") : List.of());
        return Cli.concat(all, flags);
    }

    /** Commits one transaction of some transfers, which also writes to a table that has no topic. */
    void transfer(int count, long amount, String note) {
        int number = ++transactions;
        String id = "7fb52209-003f-11f2-ab81-02fc00000001:" + number;
        event("{\"status\":\"BEGIN\",\"id\":\"%s\",\"ts_ms\":%s}".formatted(id, number));
        for (int i = 0; i < count; i++) {
            change("accounts", (number + i) % KEYS, -amount, note, id, 2 * i + 1);
            change("wallets", (number / 2 + i) % KEYS, amount, note, id, 2 * i + 2);
        }
        event("""
                {"status":"END","id":"%s","ts_ms":%s,"data_collections":[{"data_collection":"bank.audit","event_count":1},
                 {"data_collection":"bank.accounts","event_count":%s},{"data_collection":"bank.wallets","event_count":%3$s}]}""".formatted(id, number, count));
    }

    /** Empties both tables. MySQL's truncates belong to no transaction. */
    void truncate() {
        balances.clear();
        for (String table : List.of("accounts", "wallets")) {
            String value = """
                    {"op":"t","source":{"connector":"mysql","name":"db","db":"bank","table":"%s","ts_ms":%s,"file":"bin.1",
                     "pos":%2$s,"row":0}}""".formatted(table, ++transactions);
            add(new ProducerRecord<>(lake.prefix() + ".bank." + table, 0, null, value.getBytes(UTF_8)));
        }
    }

    private void event(String value) {
        add(SharedKafka.message(events, null, value));
    }

    private void change(String table, int key, long amount, String note, String id, int order) {
        long balance = balances.merge(table + key, amount, Long::sum);
        String value = """
                {"op":"u","after":{"id":%s,"balance":%s,"note":"%s"},"transaction":{"id":"%s","total_order":%s},
                 "source":{"connector":"mysql","name":"db","db":"bank","table":"%s","ts_ms":%s,"file":"bin.1","pos":%7$s,"row":%5$s}}""".formatted(key, balance, note, id, order, table, transactions);
        String topic = lake.prefix() + (oneTopic ? ".all" : ".bank." + table);
        add(new ProducerRecord<>(topic, key % 2, ("{\"id\":" + key + "}").getBytes(UTF_8), value.getBytes(UTF_8)));
    }

    private void add(ProducerRecord<byte[], byte[]> message) {
        made.add(message);
        unsent.add(message);
    }

    /** As a connector does that has lost its place. */
    void startAgain() {
        unsent.addAll(made);
    }

    void send(Predicate<ProducerRecord<byte[], byte[]>> which) {
        SharedKafka.send(unsent.stream().filter(which).toList());
        unsent.removeIf(which);
    }

    void sendFirst(int count) {
        SharedKafka.send(List.copyOf(unsent.subList(0, count)));
        unsent.subList(0, count).clear();
    }

    void drop(Predicate<ProducerRecord<byte[], byte[]>> which) {
        unsent.removeIf(which);
    }

    /** What the wallets hold at each consistent warehouse snapshot, once it is seen that the accounts lack as much. */
    List<Long> consistentSums() {
        List<Long> sums = new ArrayList<>();
        for (JsonNode snapshot : Cli.rows("history", lake.folder())) {
            JsonNode versions = snapshot.get("versions");
            if (snapshot.get("consistent").asBoolean() && versions.size() == 2) {
                sums.add(sum("wallets", versions));
                assertThat(sum("accounts", versions)).as("%s", snapshot).isEqualTo(-sum("wallets", versions));
            }
        }
        assertThat(sums).isSorted();
        return sums.stream().distinct().toList();
    }

    long sum(String table) {
        return sum(table, Tables.log(lake.table(table)).cached().version());
    }

    private long sum(String table, JsonNode versions) {
        return sum(table, versions.get(table).asLong());
    }

    private long sum(String table, long version) {
        long sum = 0;
        try (Cursor<Row> rows =
                Table.open(lake.table(table).toString()).asOf(version).scan()) {
            for (Row row : rows) {
                sum += ((Number) row.get("balance")).longValue();
            }
        }
        return sum;
    }
}
