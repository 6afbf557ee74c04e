package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.memory.Heap;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What a warehouse's job does about a store that is slow, and paid by the request. */
@ExtendWith(SharedFlink.class)
class SlowStoreTest {
    @TempDir
    Path folder;

    @Test
    void otherTablesGoOnWhileOneIsMadeOrAltered() throws InterruptedException {
        Lake lake = new Lake(folder);
        String slow = lake.topic("slow");
        String quick = lake.topic("quick");
        Map<String, CountDownLatch> gates = Map.of("create", new CountDownLatch(1), "alter", new CountDownLatch(1));
        CountDownLatch altering = new CountDownLatch(1);
        String warehouse = Faults.at(folder, (path, content, effect) -> {
            for (String kind : gates.keySet()) {
                if (path.contains("/slow/") && content.contains("\"kind\":\"" + kind + "\"")) {
                    if (kind.equals("alter")) {
                        altering.countDown();
                    }
                    assertThat(gates.get(kind).await(1, TimeUnit.MINUTES)).isTrue();
                }
            }
            return effect.apply();
        });
        SharedKafka.send(List.of(row(slow, 1, ""), row(quick, 1, "")));

        try (Cli.Running job = Cli.start(
                lake.ingestInto(warehouse, "--format", "json", "--checkpoint-interval", "100ms", "--parallelism", 1))) {
            Tables.awaitMessages(lake.table("quick"), 1, job);
            gates.get("create").countDown();
            Tables.awaitMessages(lake.table("slow"), 1, job);

            SharedKafka.send(List.of(row(slow, 2, ""), row(slow, 3, ",\"added\":7"), row(slow, 4, "")));
            assertThat(altering.await(1, TimeUnit.MINUTES)).isTrue();
            SharedKafka.send(List.of(row(quick, 2, "")));
            Tables.awaitMessages(lake.table("quick"), 2, job);
            gates.get("alter").countDown();
            Tables.awaitMessages(lake.table("slow"), 4, job);
        }

        assertThat(Tables.messages(lake.table("slow"))).isEqualTo(4);
        assertThat(Cli.rows("scan", lake.table("slow")))
                .extracting(row -> row.get("id") + " " + row.get("added"))
                .containsExactlyInAnyOrder("1 null", "2 null", "3 7", "4 null");
    }

    /** Holds up the commits that alter the table {@code slow}, until it is opened. */
    private final class Gate {
        final CountDownLatch reached = new CountDownLatch(1);
        final CountDownLatch opened = new CountDownLatch(1);
        final String warehouse = Faults.at(folder, (path, content, effect) -> {
            if (path.contains("/slow/") && content.contains("\"kind\":\"alter\"")) {
                reached.countDown();
                assertThat(opened.await(1, TimeUnit.MINUTES)).isTrue();
            }
            return effect.apply();
        });
    }

    private static ProducerRecord<byte[], byte[]> in(int partition, ProducerRecord<byte[], byte[]> message) {
        return new ProducerRecord<>(message.topic(), partition, message.key(), message.value());
    }

    @Test
    void aSharedTopicsOtherPartitionsGoOnWhileAStatementIsFollowed() throws InterruptedException {
        Lake lake = new Lake(folder);
        String topic = lake.prefix() + ".all";
        SharedKafka.broker().createTopic(topic, 2);
        Gate gate = new Gate();
        String statement = """
                {"database":"db","table":"slow","type":"ALTER","isDdl":true,
                 "sql":"ALTER TABLE slow ADD COLUMN added INT NOT NULL DEFAULT 7"}""";
        SharedKafka.send(List.of(
                in(0, Envelopes.canal(topic, "db", "slow", 1, "a")),
                in(0, Envelopes.canal(topic, "db", "quick", 1, "a")),
                in(0, SharedKafka.message(topic, null, statement)),
                in(0, Envelopes.canal(topic, "db", "quick", 2, "a"))));
        Object[] flags = {"--format", "canal-json", "--checkpoint-interval", "100ms", "--parallelism", 1};
        try (Cli.Running job = Cli.start(lake.ingestInto(gate.warehouse, flags))) {
            assertThat(gate.reached.await(1, TimeUnit.MINUTES)).isTrue();
            SharedKafka.send(List.of(in(1, Envelopes.canal(topic, "db", "quick", 3, "a"))));
            Tables.awaitMessages(lake.table("quick"), 2, job);
            assertThat(lake.keys("quick")).containsExactly(1, 3);
            gate.opened.countDown();
            Tables.awaitMessages(lake.table("quick"), 3, job);
        }
        assertThat(lake.keys("quick")).containsExactly(1, 2, 3);
        assertThat(Tables.messages(lake.table("quick"))).isEqualTo(3);
        assertThat(Cli.rows("scan", lake.table("slow")))
                .extracting(row -> row.get("id") + " " + row.get("added"))
                .containsExactly("1 7");
    }

    @Test
    void oneTablesOtherPartitionsGoOnWhileItIsAltered() throws InterruptedException {
        String topic = SharedKafka.newTopic("slow", 2);
        Path table = Tables.create(folder.resolve("slow"));
        Gate gate = new Gate();
        // These are more than a partition may keep in hand, so some are fetched again.
        String large = ",\"added\":\"" + "x".repeat((int) Math.min(Heap.BYTES / 1024, 500_000)) + "\"";
        SharedKafka.send(IntStream.rangeClosed(1, 8)
                .mapToObj(id -> in(0, row(topic, id, large)))
                .toList());
        try (Cli.Running job = Cli.start(SharedKafka.ingestion(
                topic, gate.warehouse + "/slow", "--checkpoint-interval", "100ms", "--parallelism", 1))) {
            assertThat(gate.reached.await(1, TimeUnit.MINUTES)).isTrue();
            SharedKafka.send(List.of(in(1, row(topic, 9, ""))));
            Tables.awaitMessages(table, 1, job);
            assertThat(Tables.rows(table)).containsOnlyKeys(9);
            Cli.waitUntil(
                    "the waiting messages count as lag",
                    () -> SharedFlink.gauge("lag").anyMatch(lag -> lag == 8));
            gate.opened.countDown();
            Tables.awaitMessages(table, 9, job);
        }
        assertThat(Tables.rows(table)).hasSize(9);
        assertThat(Tables.messages(table)).isEqualTo(9);
    }

    @Test
    void aTransactionsTablesWaitSideBySideAndNoCommitFallsMeanwhile() {
        Bank bank = new Bank(new Lake(folder), false);
        Queue<Long> early = new ConcurrentLinkedQueue<>();
        Map<String, CountDownLatch> asked = Map.of("accounts", new CountDownLatch(1), "wallets", new CountDownLatch(1));
        String warehouse = Faults.at(folder, (path, content, effect) -> {
            for (String table : asked.keySet()) {
                if (path.endsWith("_sources/" + table)) {
                    asked.get(table).countDown();
                    for (CountDownLatch each : asked.values()) {
                        assertThat(each.await(1, TimeUnit.MINUTES)).isTrue();
                    }
                    if (table.equals("wallets")) {
                        // Some checkpoints pass, with only the accounts' half of the transaction read.
                        Thread.sleep(1500);
                        early.add(Tables.messages(folder.resolve("accounts")));
                    }
                }
            }
            return effect.apply();
        });
        bank.transfer(2, 1, "");
        bank.transfer(2, 10, "");
        bank.send(message -> true);
        try (Cli.Running job = Cli.start(bank.ingestInto(warehouse, "--checkpoint-interval", "50ms"))) {
            Tables.awaitMessages(folder.resolve("wallets"), 4, job);
        }
        assertThat(early).containsOnly(0L);
        assertThat(bank.consistentSums()).isSubsetOf(0L, 2L, 22L).contains(22L);
    }

    private static ProducerRecord<byte[], byte[]> row(String topic, int id, String more) {
        return SharedKafka.message(topic, "{\"id\":" + id + "}", "{\"id\":" + id + ",\"v\":\"a\"" + more + "}");
    }

    @Test
    void aQuietTableWaitsWhileABusyOneIsCommitted() {
        Lake lake = new Lake(folder);
        String topic = lake.topic("all");
        SharedKafka.send(
                List.of(Envelopes.canal(topic, "db", "quiet", 1, "a"), Envelopes.canal(topic, "db", "busy", 1, "a")));
        Object[] flags = {
            "--format",
            "canal-json",
            "--checkpoint-interval",
            "100ms",
            "--quiet-commit-interval",
            "1d",
            "--parallelism",
            1
        };

        try (Cli.Running job = Cli.start(lake.ingest(flags))) {
            SharedKafka.send(List.of(Envelopes.canal(topic, "db", "busy", 2, "b".repeat(70_000))));
            Tables.awaitMessages(lake.table("busy"), 2, job);
            SharedKafka.send(List.of(
                    Envelopes.canal(topic, "db", "quiet", 2, "a"), Envelopes.canal(topic, "db", "busy", 3, "c")));
            Tables.awaitMessages(lake.table("busy"), 3, job);
            assertThat(lake.keys("quiet")).doesNotContain(2);
        }
        Cli.run(lake.ingest(Cli.concat(List.of(flags), "--until-caught-up")));

        assertThat(lake.keys("quiet")).containsExactly(1, 2);
        assertThat(Tables.messages(lake.table("quiet"))).isEqualTo(2);
        assertThat(Tables.messages(lake.table("busy"))).isEqualTo(3);
    }
}
