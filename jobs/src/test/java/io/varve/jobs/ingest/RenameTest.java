package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedFlink.class)
class RenameTest {
    @TempDir
    Path lake;

    @ParameterizedTest
    @ValueSource(strings = {"alter", "sql"})
    void aRenameAtTheSourceIsMendedByDroppingTheNewColumnAndRenamingTheOld(String command) {
        Path table = lake.resolve("t");
        Cli.run("create", table, "--columns", "id INT, w STRING", "--key", "id");
        Shop shop = new Shop(1);
        SharedKafka.send(shop.topic, null, "{\"id\":1,\"w\":\"admin\"}");
        SharedKafka.send(shop.topic, null, "{\"id\":2,\"v\":\"guest\"}");
        shop.catchUp(table);

        if (command.equals("alter")) {
            Cli.run("alter", table, "--drop", "v", "--rename", "w=v");
        } else {
            Cli.run("sql", "--warehouse", lake, "-e", "ALTER TABLE t DROP v; ALTER TABLE t RENAME w TO v");
        }
        SharedKafka.send(shop.topic, null, "{\"id\":2,\"v\":\"editor\"}");
        shop.catchUp(table);

        assertThat(Tables.rows(table)).isEqualTo(Map.of(1, "admin", 2, "editor"));
    }
}
