package io.varve.jobs.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.KafkaAccess;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.internal.memory.LargeRows;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Messages of many megabytes that compress to almost nothing, so that one fetch brings them all. */
class LargeMessagesTest {
    private static final int ALONE = (int) Math.min(LargeRows.ALONE_BYTES, 48 << 20);
    private static final int[] SIZES = {5, ALONE + 1, 5, ALONE * 3 / 4, ALONE * 3 / 4, ALONE * 3 / 4, 5, ALONE + 1};

    private static String topic;

    @BeforeAll
    static void send() throws Exception {
        topic = SharedKafka.newTopic("large", 1);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                SharedKafka.address(),
                "compression.type",
                "zstd",
                "max.request.size",
                64 << 20,
                "buffer.memory",
                64 << 20);
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int i = 0; i < SIZES.length; i++) {
                String row = "{\"id\":%s,\"v\":\"%s\\n\"}".formatted(keyOf(i), value(i).strip());
                producer.send(new ProducerRecord<>(topic, row.getBytes(UTF_8))).get();
            }
        }
    }

    /** A small change follows a large one of its key, and a large one a small one. */
    private static int keyOf(int message) {
        return (message + 1) / 2 % 4;
    }

    private static String value(int message) {
        return message + "x".repeat(SIZES[message]) + "\n";
    }

    @Test
    void pollUnpacksOnlyWhatFitsAndALargeMessageComesAlone() {
        TopicPartition partition = new TopicPartition(topic, 0);
        List<List<Long>> polls = new ArrayList<>();
        try (Fetcher fetcher = new Fetcher(new KafkaAccess(SharedKafka.address(), Map.of()), 1)) {
            fetcher.assign(Set.of(partition));
            fetcher.read(partition, 0, SIZES.length);
            while (!fetcher.partitions().isEmpty()) {
                for (MessageBatch batch : fetcher.poll(Duration.ofSeconds(5))) {
                    List<Long> offsets = new ArrayList<>();
                    for (Message next; (next = batch.next()) != null; ) {
                        offsets.add(next.offset());
                    }
                    polls.add(offsets);
                }
            }
        }

        assertThat(polls).containsExactly(List.of(0L), List.of(1L), List.of(2L, 3L, 4L), List.of(5L, 6L), List.of(7L));
    }

    @Test
    void quarantinedLargeMessagesAreReplayedInOrder(@TempDir Path folder) {
        Path table = folder.resolve("t");
        Cli.run("create", table, "--columns", "id INT", "--key", "id");
        ingest(table, "--schema-changes", "fail", "--on-error", "quarantine");
        assertThat(Tables.log(table).cached().rejects()).isNotEmpty();

        Cli.run("replay", table, "--schema-changes", "evolve");

        assertThat(Tables.log(table).cached().rejects()).isEmpty();
        assertHasLastValues(table);
    }

    @Test
    void largeAndSmallChangesKeepTheirOrderAndCountOnce(@TempDir Path folder) {
        Path table = Tables.create(folder.resolve("t"));

        ingest(table);

        assertHasLastValues(table);
        assertThat(Tables.messages(table)).isEqualTo(SIZES.length);
    }

    private static void ingest(Path table, Object... flags) {
        Cli.run(SharedKafka.ingestion(topic, table, Cli.concat(List.of("--until-caught-up"), flags)));
    }

    private static void assertHasLastValues(Path table) {
        Map<Integer, Integer> expected = new HashMap<>();
        for (int i = 0; i < SIZES.length; i++) {
            expected.put(keyOf(i), value(i).hashCode());
        }
        Map<Integer, Integer> found = new HashMap<>();
        Tables.rows(table).forEach((id, value) -> found.put(id, value.hashCode()));
        assertThat(found).isEqualTo(expected);
    }
}
