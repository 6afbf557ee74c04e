package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedFlink.class)
class LostPositionTest {
    @TempDir
    Path folder;

    private Path table;
    private final Shop shop = new Shop(2);

    @BeforeEach
    void createTable() {
        table = Tables.create(folder.resolve("t"));
    }

    private Map<Integer, Long> offsets(Object... flags) {
        return Cli.rows(Cli.concat(List.of("offsets", table), flags)).stream()
                .collect(Collectors.toMap(
                        row -> row.get("partition").asInt(),
                        row -> row.get("offset").asLong()));
    }

    @Test
    void anOffsetThatRetentionPassedStopsTheJobUntilAReset() throws Exception {
        SharedKafka.send(List.of(shop.change(0, 1, "kept")));
        shop.catchUp(table);
        SharedKafka.send(List.of(shop.change(1, 2, "lost"), shop.change(1, 3, "kept"), shop.change(0, 4, "kept")));
        SharedKafka.dropBefore(shop.topic, 1, 1);

        String error = Cli.refusal(shop.ingest(table));
        assertThat(error).contains("offset 0", "partition 1", shop.topic);
        Lake.takeTheWayOn(error);
        assertThat(offsets()).isEqualTo(Map.of(0, 1L, 1, 1L));
        shop.catchUp(table);
        assertThat(Tables.rows(table)).containsOnlyKeys(1, 3, 4);

        assertThat(offsets("--reset", "earliest")).isEqualTo(Map.of(0, 0L, 1, 1L));
        assertThat(offsets("--reset", "0:1")).isEqualTo(Map.of(0, 1L, 1, 1L));
        assertThat(offsets("--reset", "latest")).isEqualTo(Map.of(0, 2L, 1, 2L));
        assertThat(Cli.refusal("offsets", table, "--reset", "0:99")).contains("no offset 99");
        assertThat(Cli.refusal("offsets", table, "--reset", "soon")).contains("earliest");
        assertThat(offsets("--reset", "forget")).isEmpty();
    }

    @Test
    void aTopicThatWasMadeAgainStopsTheJobUntilAReset() throws Exception {
        shop.send(20).catchUp(table);
        try (Admin admin = SharedKafka.broker().admin()) {
            admin.deleteTopics(List.of(shop.topic)).all().get();
        }
        SharedKafka.broker().createTopic(shop.topic, 2);
        shop.send(200);

        String error = Cli.refusal(shop.ingest(table));
        assertThat(error).contains("made again", shop.topic);
        assertThat(Tables.messages(table)).isEqualTo(20);
        Lake.takeTheWayOn(error);
        shop.catchUp(table);
        shop.assertIn(table);
    }

    @Test
    void aTopicThatIsMadeAgainUnderARunningJobStopsIt() throws Exception {
        try (Cli.Running job = shop.send(20).stream(table);
                Admin admin = SharedKafka.broker().admin()) {
            shop.await(table, job);
            admin.deleteTopics(List.of(shop.topic)).all().get();
            SharedKafka.broker().createTopic(shop.topic, 2);
            assertThat(job.await().status()).isEqualTo(1);
            assertThat(job.err()).containsAnyOf("made again", "has no topic").contains(shop.topic);
        }
        assertThat(Tables.messages(table)).isEqualTo(20);
    }
}
