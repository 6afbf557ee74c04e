package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A table with a topic of its own never comes back with only some of its rows. */
@ExtendWith(SharedFlink.class)
class DroppedTableTest {
    @TempDir
    Path folder;

    private void drop(String table) {
        new Warehouse(Storages.open(folder.toString())).drop(table);
    }

    @Test
    void aReaderThatHasSeenNoMessageYetDoesNotCarryItsOffsetOverToANewTable() {
        Lake lake = new Lake(folder);
        String topic = lake.topic("orders");
        SharedKafka.send(List.of(Envelopes.debezium(topic, 1, "a"), Envelopes.debezium(lake.topic("other"), 1, "a")));
        Cli.run(lake.ingest("--until-caught-up"));
        SharedKafka.send(List.of(Envelopes.debezium(lake.prefix() + ".other", 2, "b")));

        try (Cli.Running job = Cli.start(lake.ingest("--checkpoint-interval", "100ms", "--parallelism", 1))) {
            Tables.awaitMessages(lake.table("other"), 2, job);
            drop("orders");
            SharedKafka.send(List.of(Envelopes.debezium(topic, 2, "b")));
            Tables.awaitMessages(lake.table("orders"), 2, job);
        }

        assertThat(lake.keys("orders")).containsExactly(1, 2);
    }

    @Test
    void ifKafkaNoLongerHasItsStartTheJobRefusesUntilThatIsAccepted() throws Exception {
        Lake lake = new Lake(folder);
        String topic = lake.topic("orders");
        SharedKafka.send(List.of(Envelopes.debezium(topic, 1, "a"), Envelopes.debezium(topic, 2, "b")));
        Cli.run(lake.ingest("--until-caught-up"));
        SharedKafka.dropBefore(topic, 0, 1);
        drop("orders");

        String error = Cli.refusal(lake.ingest("--until-caught-up"));
        assertThat(error).contains("orders was dropped");
        assertThat(lake.state("orders")).isEqualTo("attention");
        Lake.takeTheWayOn(error);
        Cli.run(lake.ingest("--until-caught-up"));

        assertThat(lake.keys("orders")).containsExactly(2);
        assertThat(Lake.notices(lake.table("orders"))).containsExactly("missing-start");
        assertThat(Cli.rows("notices", lake.table("orders"), "--clear")).hasSize(1);
        assertThat(lake.state("orders")).isEqualTo("ok");
    }

    @Test
    void aJobOfOneTableEnds() {
        Shop shop = new Shop(1);
        Path table = Tables.create(folder.resolve("t"));
        try (Cli.Running job = shop.send(5).stream(table)) {
            shop.await(table, job);
            drop("t");
            shop.send(5);

            assertThat(job.await().status()).isEqualTo(1);
            assertThat(job.err()).contains("dropped or replaced");
        }
        shop.catchUp(Tables.create(table));
        shop.assertIn(table);
    }
}
