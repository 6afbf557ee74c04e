package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.Notice;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.table.Table;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(SharedFlink.class)
class PartialChangesTest {
    @TempDir
    Path table;

    private String topic = SharedKafka.newTopic("oracle", 1);

    private void send(String... operations) {
        for (String operation : operations) {
            String message = "{'table':'SHOP.t','primary_keys':['id'],'op_type':" + operation + "}";
            SharedKafka.send(topic, "SHOP.t", message.replace('\'', '"'));
        }
    }

    private Object[] ingest(Object... flags) {
        String brokers = SharedKafka.address();
        return Cli.concat(
                List.of("ingest", "--brokers", brokers, "--topic", topic, "--table", table, "--format", "ogg-json"),
                flags);
    }

    private Map<String, Long> notices() {
        return Tables.log(table).cached().alerts().notices().stream()
                .collect(Collectors.toMap(Notice::kind, Notice::count));
    }

    @Test
    void aBoundedRunEndsWithItsNoticesAndCountsNothingTwice() {
        Cli.run("create", table, "--columns", "id INT, v STRING, seq INT", "--key", "id", "--order-by", "seq");
        send(
                "'I','after':{'id':1,'v':'a','seq':5}",
                "'U','after':{'id':1,'seq':6}",
                "'U','after':{'id':1,'v':'late','seq':4}",
                "'U','after':{'id':2,'seq':1}");
        Cli.run(ingest("--until-caught-up"));
        assertThat(notices()).isEqualTo(Map.of("missing-values", 1L, "late-changes", 1L));

        send("'U','after':{'id':1,'seq':3}", "'D','before':{'id':2,'seq':2}", "'U','after':{'id':2,'seq':3}");
        Cli.run(ingest("--until-caught-up", "--no-compaction"));
        Cli.run("compact", table, "--major");
        assertThat(notices()).isEqualTo(Map.of("missing-values", 2L, "late-changes", 2L));
        Cli.run(ingest("--until-caught-up"));
        assertThat(notices()).isEqualTo(Map.of("missing-values", 2L, "late-changes", 2L));
        assertThat(Tables.rows(table)).hasSize(2).containsEntry(1, "a").containsEntry(2, null);
    }

    @Test
    void aRunningJobAuditsItsCommits() {
        Tables.create(table);
        send("'I','after':{'id':1,'v':'a'}", "'U','after':{'id':1}", "'U','after':{'id':2}");
        try (Cli.Running job = Cli.start(ingest("--checkpoint-interval", "100ms"))) {
            Tables.awaitMessages(table, 3, job);
            Cli.waitUntil("the notice appears", () -> !notices().isEmpty());
        }
        assertThat(notices()).isEqualTo(Map.of("missing-values", 1L));
    }

    @Test
    void aKeyChangeStopsTheJobAndTheNextRunMovesTheWholeRow() {
        send("'I','after':{'id':1,'v':'a'}", "'U','before':{'id':1},'after':{'id':2}", "'U','after':{'id':2}");
        Tables.create(table);
        assertThat(Cli.refusal(ingest("--until-caught-up"))).contains("offset 1", "changes the row's key");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "a"));
        Cli.run(ingest("--until-caught-up"));
        assertThat(Tables.rows(table)).isEqualTo(Map.of(2, "a"));
        assertThat(notices()).isEmpty();
    }

    @Test
    void onSeveralPartitionsTheRowIsMovedByHand() {
        topic = SharedKafka.newTopic("oracle", 2);
        send("'I','after':{'id':1,'v':'a'}", "'U','before':{'id':1},'after':{'id':2}", "'U','after':{'id':2}");
        Tables.create(table);
        Cli.refusal(ingest("--until-caught-up", "--parallelism", 2));
        assertThat(Cli.refusal(ingest("--until-caught-up"))).contains("several Kafka partitions");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "a"));

        Table.open(table.toString()).newWriter().delete(1).upsert(2, "a").commit();
        Cli.run(ingest("--until-caught-up", "--on-error", "quarantine"));
        Cli.run("replay", table, "--discard");
        assertThat(Tables.rows(table)).isEqualTo(Map.of(2, "a"));
        assertThat(notices()).isEmpty();
    }

    @Test
    void aFeedThatBeginsWithAKeyChangeGetsPastIt() {
        send("'U','before':{'id':1},'after':{'id':2}");
        Tables.create(table);
        Cli.run(ingest("--until-caught-up"));
        assertThat(Tables.rows(table)).containsOnlyKeys(2);
        assertThat(notices()).isEqualTo(Map.of("missing-values", 1L));
    }
}
