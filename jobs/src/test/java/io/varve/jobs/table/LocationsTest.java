package io.varve.jobs.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.varve.jobs.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocationsTest {
    @TempDir
    Path lake;

    private Path table;

    @BeforeEach
    void createTable() {
        table = lake.resolve("orders");
        Cli.run("create", table, "--columns=id INT", "--key=id");
    }

    private static String refusal(String call, Path location) {
        return Cli.refusal(Stream.of(call.split(" "))
                .map(word -> word.equals("@") ? location : word)
                .toArray());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scan @",
                "describe @",
                "create @ --columns=`id`INT --key=id",
                "ingest --table @ --brokers=127.0.0.1:1 --topic=t"
            })
    void warehouseIsNotTakenForTable(String call) {
        assertThat(refusal(call, lake))
                .contains("is a warehouse", "It has: orders.")
                .hasLineCount(1);
        assertThat(lake.toFile().list()).containsExactly("orders");
    }

    @Test
    void tableIsNotTakenForWarehouse() {
        assertThat(refusal("sql --warehouse @", table)).contains("is a table, not a warehouse");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scan @",
                "compact @",
                "demo --dir @",
                "sql --warehouse @",
                "ingest --warehouse @ --brokers=127.0.0.1:1 --topic=t"
            })
    void fileInThePathIsNamed(String call) throws IOException {
        Path file = Files.createFile(lake.resolve("notes.txt"));
        assertThat(refusal(call, file.resolve("t")))
                .contains(file + " is a file")
                .hasLineCount(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter @ --set=retention=7d",
                "compact @",
                "expire @",
                "demo --dir @",
                "ingest --table @ --brokers=127.0.0.1:1 --topic=t"
            })
    void folderThatCannotBeWrittenIsRefusedBeforeAnyWork(String call) {
        assertThat(table.toFile().setWritable(false)).isTrue();
        assumeFalse(Files.isWritable(table), "root may write anywhere");
        assertThat(refusal(call, table))
                .contains("no permission to write to " + table)
                .hasLineCount(1);
    }
}
