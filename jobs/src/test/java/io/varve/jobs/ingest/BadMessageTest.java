package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.schema.Alteration;
import io.varve.schema.DataType;
import io.varve.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedFlink.class)
class BadMessageTest {
    @TempDir
    Path folder;

    private Path table;
    private Shop shop;

    @BeforeEach
    void createTable() {
        table = folder.resolve("t");
        Cli.run("create", table, "--columns", "id INT, v STRING, n TINYINT", "--key", "id");
        shop = new Shop(1);
    }

    private void send(int id, String value, int number) {
        SharedKafka.send(shop.topic, null, "{\"id\":%s,\"v\":\"%s\",\"n\":%s}".formatted(id, value, number));
    }

    private List<String> replay(Object... flags) {
        return Cli.rows(Cli.concat(List.of("replay", table), flags)).stream()
                .map(row -> row.get("offset") + " " + row.get("outcome").asText())
                .toList();
    }

    @Test
    void aBadMessageStopsAnEndlessJobAfterWhatCameBeforeIt() {
        send(1, "good", 1);
        send(2, "bad", 1000);
        send(3, "later", 1);
        assertThat(Cli.refusal(shop.ingest(table, "--checkpoint-interval", "7d")))
                .contains(shop.topic, "partition 0", "offset 1", "`n`", "--on-error quarantine");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "good"));
        assertThat(Tables.messages(table)).isEqualTo(1);
    }

    @Test
    void metricsCountTheRejectsAndShowNoLagOnceCaughtUp() {
        send(1, "good", 1);
        send(2, "bad", 1000);
        try (Cli.Running job = shop.stream(table, "--on-error", "quarantine")) {
            Tables.awaitMessages(table, 2, job);
            assertThat(SharedFlink.gauge("rejects").sum()).isEqualTo(1);
            Cli.waitUntil("the lag is 0", () -> SharedFlink.gauge("lag").max().orElse(-1) == 0);
            assertThat(SharedFlink.gauge("commitMillis")).hasSize(1);
        }
    }

    @Test
    void aRestartOnTheWayToTheFailureDoesNotHideIt() {
        send(1, "good", 1);
        send(2, "bad", 1000);
        AtomicBoolean armed = new AtomicBoolean(true);
        String faulty = Faults.at(table, (path, content, effect) -> {
            if (armed.getAndSet(false)) {
                throw new IOException("planted");
            }
            return effect.apply();
        });
        assertThat(Cli.refusal(shop.ingest(faulty, "--until-caught-up"))).contains("offset 1");
    }

    @Test
    void anUnforeseenFailureOfTheDecoderStopsAnEndlessJobAtItsMessage() {
        send(1, "good", 1);
        SharedKafka.send(shop.topic, null, "{\"id\":2,\"extra\":1}");
        String faulty = Faults.at(table, (path, content, effect) -> {
            if (content.contains("\"extra\"")) {
                throw new IllegalStateException("planted");
            }
            return effect.apply();
        });
        assertThat(Cli.refusal(shop.ingest(faulty, "--on-error", "quarantine"))).contains("offset 1", "planted");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "good"));
        assertThat(Tables.messages(table)).isEqualTo(1);
    }

    @Test
    void aReplayAppliesWhatIsMendedAndHoldsWhatWouldOverwriteANewerRow() {
        send(1, "untouched since", 1000);
        send(2, "updated since", 1000);
        send(3, "deleted since", 1000);
        send(4, "needs a wider column still", 100_000);
        assertThat(shop.catchUp(table, "--on-error", "quarantine").err()).contains("Quarantined 4");
        send(2, "newer", 1);
        send(4, "newer", 1);
        SharedKafka.send(shop.topic, "{\"id\":3}", null);
        shop.catchUp(table);
        assertThat(replay()).containsExactly("0 bad", "1 bad", "2 bad", "3 bad");

        widen(DataType.SMALLINT);
        assertThat(replay()).containsExactly("0 applied", "1 held", "2 held", "3 bad");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "untouched since", 2, "newer", 4, "newer"));

        assertThat(Cli.rows("replay", table))
                .map(row -> row.get("row_key").toString())
                .containsExactly("[2]", "[3]", "null");

        widen(DataType.INT);
        assertThat(replay()).containsExactly("1 held", "2 held", "3 held");
        Cli.run("expire", table, "--retain", "0s");
        assertThat(replay()).containsExactly("1 held", "2 held", "3 held");

        assertThat(replay("--only", "0:1", "--overwrite")).containsExactly("1 applied");
        assertThat(replay("--discard")).containsExactly("2 discarded", "3 discarded");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "untouched since", 2, "updated since", 4, "newer"));
        assertThat(Cli.rows("rejects", table)).isEmpty();
        Cli.run("verify", table);
    }

    private void widen(DataType type) {
        Table.open(table.toString()).alter(new Alteration.Widen(List.of("n"), type));
    }

    @Test
    void theCommandsThatMendTakeTheirSecretsFromAFile() throws IOException {
        Path kafka = Files.writeString(
                folder.resolve("kafka.yaml"),
                "brokers: %s\nkafka:\n  client.id: me\n".formatted(SharedKafka.address()));
        send(1, "passed over", 1);
        assertThat(Cli.rows("offsets", table, "--topic", shop.topic, "--reset", "latest", "--config", kafka))
                .map(row -> row.get("offset").asInt())
                .containsExactly(1);
        Path registry = Files.writeString(folder.resolve("registry.yaml"), "registry-auth: me:secret\n");
        assertThat(replay("--config", registry)).isEmpty();
    }

    @Test
    void aRejectWaitsForTheTableThatALaterMessageMakes() {
        Path made = folder.resolve("made");
        Object[] ingest = {
            "ingest",
            "--brokers",
            SharedKafka.address(),
            "--topic",
            shop.topic,
            "--table",
            made,
            "--on-error",
            "quarantine",
            "--until-caught-up"
        };
        SharedKafka.send(shop.topic, null, "not JSON");
        assertThat(Cli.refusal(ingest)).contains("offset 0", "varve create");

        SharedKafka.send(List.of(Envelopes.debezium(shop.topic, 1, "first")));
        Cli.run(ingest);
        assertThat(Tables.rows(made)).isEqualTo(Map.of(1, "first"));
        assertThat(Tables.messages(made)).isEqualTo(2);
        assertThat(Cli.rows("rejects", made)).hasSize(1);
    }
}
