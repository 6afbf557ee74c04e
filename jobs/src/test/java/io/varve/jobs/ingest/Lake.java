package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A warehouse with topics of its own, and the commands that the tests run on it. */
record Lake(Path folder, String prefix) {
    Lake(Path folder) {
        this(folder, "db" + UUID.randomUUID().toString().substring(0, 8));
    }

    String topic(String name) {
        SharedKafka.broker().createTopic(prefix + "." + name, 1);
        return prefix + "." + name;
    }

    Path table(String name) {
        return folder.resolve(name);
    }

    Set<Integer> keys(String table) {
        return Tables.rows(table(table)).keySet();
    }

    Object[] ingest(Object... flags) {
        return ingestInto(folder, flags);
    }

    Object[] ingestInto(Object warehouse, Object... flags) {
        return Cli.concat(
                List.of(
                        "ingest",
                        "--brokers",
                        SharedKafka.address(),
                        "--topic-pattern",
                        prefix + "\\..*",
                        "--warehouse",
                        warehouse),
                flags);
    }

    /** The lines of {@code varve status}, by table. */
    Map<String, JsonNode> status() {
        return Cli.rows("status", folder).stream()
                .collect(Collectors.toMap(line -> line.get("table").asText(), line -> line));
    }

    String state(String table) {
        JsonNode line = status().get(table);
        return line == null ? "absent" : line.get("state").asText();
    }

    static List<String> notices(Path table) {
        return Cli.rows("notices", table).stream()
                .map(line -> line.get("kind").asText())
                .toList();
    }

    /** Runs the command with which an error ends. */
    static void takeTheWayOn(String error) {
        Matcher command = Pattern.compile("varve (offsets .*)").matcher(error);
        assertThat(command.find()).as(error).isTrue();
        Cli.run((Object[]) command.group(1).strip().split(" "));
    }
}
