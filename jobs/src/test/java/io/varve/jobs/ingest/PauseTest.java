package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.internal.log.LogFiles;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedFlink.class)
class PauseTest {
    private static final long TOO_BIG = 1L << 40;

    @TempDir
    Path folder;

    private Lake lake;

    @BeforeEach
    void makeLake() {
        lake = new Lake(folder);
        Cli.run("create", lake.table("narrow"), "--columns", "id INT, n INT", "--key", "id");
    }

    private static void insert(String topic, int id, long n) {
        SharedKafka.send(
                topic, "{\"id\":%s}".formatted(id), "{\"op\":\"c\",\"after\":{\"id\":%s,\"n\":%s}}".formatted(id, n));
    }

    private static void insert(String topic, String table, int id, long n) {
        SharedKafka.send(
                topic,
                null,
                "{\"database\":\"shop\",\"table\":\"%s\",\"type\":\"insert\",\"data\":{\"id\":%s,\"n\":%s}}"
                        .formatted(table, id, n));
    }

    private void assertThatAnAlterResumes(Object[] ingest, Runnable feedTheOther) {
        String error = Cli.refusal(Cli.concat(List.of(ingest), "--until-caught-up"));
        assertThat(error).contains("Paused: narrow", "offset 1");
        assertThat(Tables.messages(lake.table("fine"))).isEqualTo(1);
        assertThat(lake.state("narrow")).isEqualTo("paused");
        assertThat(lake.status().get("narrow").get("reason").asText()).contains("offset 1", "`n`");
        assertThat(lake.state("fine")).isEqualTo("ok");

        try (Cli.Running job = Cli.start(Cli.concat(List.of(ingest), "--checkpoint-interval", "100ms"))) {
            feedTheOther.run();
            Tables.awaitMessages(lake.table("fine"), 2, job);
            assertThat(Tables.messages(lake.table("narrow"))).isEqualTo(1);
            Cli.run("alter", lake.table("narrow"), "--widen", "n BIGINT");
            Tables.awaitMessages(lake.table("narrow"), 3, job);
        }

        assertThat(Cli.run("scan", lake.table("narrow")).lines())
                .containsExactlyInAnyOrder("{\"id\":1,\"n\":" + TOO_BIG + "}", "{\"id\":2,\"n\":2}");
        assertThat(Tables.messages(lake.table("fine"))).isEqualTo(2);
        assertThat(lake.state("narrow")).isEqualTo("ok");
    }

    @Test
    void aTableWithATopicOfItsOwnWaitsUntilItIsAltered() {
        String narrow = lake.topic("narrow");
        String fine = lake.topic("fine");
        insert(narrow, 1, 1);
        insert(narrow, 1, TOO_BIG);
        insert(narrow, 2, 2);
        insert(fine, 1, 1);

        assertThatAnAlterResumes(lake.ingest("--on-error", "pause"), () -> insert(fine, 2, 2));
    }

    @Test
    void aTableOfASharedTopicWaitsUntilItIsAltered() {
        String topic = lake.topic("binlog");
        insert(topic, "narrow", 1, 1);
        insert(topic, "narrow", 1, TOO_BIG);
        insert(topic, "fine", 1, 1);
        insert(topic, "narrow", 2, 2);

        assertThatAnAlterResumes(
                lake.ingest("--on-error", "pause", "--format", "maxwell-json", "--key", "id"),
                () -> insert(topic, "fine", 2, 2));
    }

    @Test
    void aResetTakesAPausedTablePastItsMessageBesideTheJob() {
        String topic = lake.topic("narrow");
        insert(topic, 1, TOO_BIG);
        insert(topic, 2, 2);

        try (Cli.Running job = Cli.start(lake.ingest("--on-error", "pause", "--checkpoint-interval", "100ms"))) {
            Cli.waitUntil("the table is paused", () -> lake.state("narrow").equals("paused"));
            Cli.run(
                    "offsets",
                    lake.table("narrow"),
                    "--topic",
                    topic,
                    "--brokers",
                    SharedKafka.address(),
                    "--reset",
                    "0:1");
            Tables.awaitMessages(lake.table("narrow"), 1, job);
        }

        assertThat(Cli.run("scan", lake.table("narrow")).lines()).containsExactly("{\"id\":2,\"n\":2}");
    }

    @Test
    void aTableThatCannotBeMadeWaitsUntilAPersonMakesIt() {
        SharedKafka.send(lake.topic("audit"), null, "{\"op\":\"c\",\"after\":{\"id\":1,\"v\":\"a\"}}");

        try (Cli.Running job =
                Cli.start(lake.ingest("--key", "code", "--on-error", "pause", "--checkpoint-interval", "100ms"))) {
            Cli.waitUntil("the table is paused", () -> lake.state("audit").equals("paused"));
            assertThat(lake.status().get("audit").get("version").isNull()).isTrue();
            Tables.create(lake.table("audit"));
            Tables.awaitMessages(lake.table("audit"), 1, job);
        }

        assertThat(lake.state("audit")).isEqualTo("ok");
    }

    @Test
    void neitherALostPositionNorADamagedLogStopsTheOthers() throws Exception {
        List<String> topics =
                Stream.of("lost", "damaged", "fine").map(lake::topic).toList();
        topics.forEach(topic -> insert(topic, 1, 1));
        Cli.run(lake.ingest("--until-caught-up"));
        topics.forEach(topic -> insert(topic, 2, 2));
        SharedKafka.dropBefore(topics.get(0), 0, 2);
        Files.writeString(lake.table("damaged").resolve(LogFiles.commitPath(1)), "{}");

        assertThat(Cli.refusal(lake.ingest("--until-caught-up", "--on-error", "pause")))
                .contains("Paused: lost", "Paused: damaged");

        assertThat(Tables.messages(lake.table("fine"))).isEqualTo(2);
        assertThat(lake.status().get("damaged").get("reason").asText()).contains("checksum");
        assertThat(lake.state("lost")).isEqualTo("paused");
        assertThat(Cli.refusal("offsets", folder, "--topic", topics.get(0), "--reset", "available"))
                .contains("checksum");
        assertThat(Lake.notices(lake.table("lost"))).containsExactly("accepted-gap");
    }

    @Test
    void aKeyChangeThatNeedsTheOldRowWaitsOnlyUntilThatIsCommitted() {
        String topic = lake.topic("ogg");
        String change = "{\"table\":\"S.T\",\"primary_keys\":[\"id\"],%s}";
        Tables.create(lake.table("T"));
        SharedKafka.send(topic, null, change.formatted("\"op_type\":\"I\",\"after\":{\"id\":1,\"v\":\"kept\"}"));
        SharedKafka.send(topic, null, change.formatted("\"op_type\":\"U\",\"before\":{\"id\":1},\"after\":{\"id\":2}"));

        try (Cli.Running job = Cli.start(
                lake.ingest("--format", "ogg-json", "--on-error", "pause", "--checkpoint-interval", "100ms"))) {
            Tables.awaitMessages(lake.table("T"), 2, job);
        }

        assertThat(Tables.rows(lake.table("T"))).isEqualTo(Map.of(2, "kept"));
    }

    @Test
    void statusShowsAJobThatFailedAndRejectsAndLag() {
        String topic = lake.topic("narrow");
        insert(topic, 1, 1);
        Cli.run(lake.ingest("--until-caught-up"));
        insert(topic, 1, TOO_BIG);
        assertThat(lake.state("narrow")).isEqualTo("behind");
        assertThat(lake.status().get("narrow").get("lag_messages").asLong()).isEqualTo(1);

        Cli.refusal(lake.ingest("--until-caught-up"));
        assertThat(lake.state("narrow")).isEqualTo("attention");
        assertThat(lake.status().get("narrow").get("reason").asText()).contains("The job failed", "offset 1");

        Cli.run(lake.ingest("--until-caught-up", "--on-error", "quarantine"));
        JsonNode line =
                Cli.rows("status", lake.table("narrow"), "--brokers", "no port").get(0);
        assertThat(line.get("state").asText()).isEqualTo("attention");
        assertThat(line.get("reason").asText()).contains("varve rejects").doesNotContain("failed");
        assertThat(line.get("rejects").asLong()).isEqualTo(1);
        assertThat(line.get("lag_messages").isNull()).isTrue();
    }
}
