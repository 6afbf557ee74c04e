package io.varve.jobs.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.jobs.testing.Traces;
import io.varve.table.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the commands of docs/erasing.md as they are printed, and searches the stored bytes before and afterwards. */
class ErasingTest {
    private static final Path PAGE = Path.of("../docs/erasing.md");
    private static final Pattern ARGUMENT = Pattern.compile("\"([^\"]*)\"|\\S+");

    /** Kit has the lowest key and the lowest name, so that both are quoted as bounds. */
    private static final String KIT = "kit@example.org";

    private static final String KITS_NAME = "Aldous Kitteridge";
    private static final String SSN = "078-05-";

    @TempDir
    Path folder;

    private final String topic = SharedKafka.newTopic("erasing", 1);
    private Path table;
    private Path copy;

    @BeforeEach
    void place() {
        table = folder.resolve("lake/users");
        copy = folder.resolve("backup/users");
    }

    @ParameterizedTest
    @CsvSource({"--partition-by=region, true", "--set=table-type=copy-on-write, true", "--partition-by=region, live"})
    void aColumnIsErased(String shape, String view) throws IOException {
        fill(shape, view);
        assertPatchesHold(SSN, view);
        assertFoundIn(SSN, "/base-", "/reject-", ".json", "/manifest-", "_tags/");
        List<JsonNode> expected = Cli.rows("scan", table, "--columns", "email,region,name,seq");

        follow("## Erase a column");
        List<String> pulled = follow("## Remove the bytes");

        assertThat(Traces.filesHolding(folder, SSN)).isEmpty();
        assertThat(Traces.filesHolding(folder, "social_security"))
                .as("the name of a column that was dropped earlier")
                .isNotEmpty()
                .allMatch(file -> file.toString().matches(".*(/_log/.*|\\.metadata\\.json)"));
        assertThat(pulled).noneMatch(line -> line.contains("\"op\""));
        assertBothHold(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "--partition-by=region, true",
        "--set=table-type=copy-on-write, true",
        "--order-by=seq, true",
        "--partition-by=region, live"
    })
    void aPersonIsErased(String shape, String view) throws IOException {
        fill(shape, view);
        assertPatchesHold(KITS_NAME, view);
        assertFoundIn(KIT, "/base-", "/reject-", ".json", "/manifest-", "_tags/");
        assertFoundIn(KITS_NAME, "/base-", "/reject-", ".json", "/manifest-", "_tags/");
        List<JsonNode> expected = new ArrayList<>(Cli.rows("scan", table));
        assertThat(expected.removeIf(row -> row.get("email").asText().equals(KIT)))
                .isTrue();

        follow("## Erase a person's rows");
        if (shape.startsWith("--order-by")) {
            assertThat(Cli.run("notices", table).out()).contains(KIT);
            follow("### Under order-by");
        }
        List<String> pulled = follow("## Remove the bytes");

        assertThat(Traces.filesHolding(folder, KIT)).isEmpty();
        assertThat(Traces.filesHolding(folder, KITS_NAME)).isEmpty();
        assertThat(pulled)
                .filteredOn(line -> line.contains("\"op\""))
                .singleElement()
                .asString()
                .contains("\"d\"", KIT);
        assertBothHold(expected);
    }

    @Test
    void aWarehouseIsRewrittenWholeAndAnEmptiedTableKeepsNoKey() {
        Path other = folder.resolve("lake/other");
        for (Path each : List.of(table, other)) {
            Cli.run("create", each, "--columns", "email STRING", "--key", "email");
            Table.open(each.toString()).newWriter().upsert(KIT).commit();
            Table.open(each.toString()).newWriter().delete(KIT).commit();
        }
        Cli.run("compact", other, "--major");
        Cli.run("expire", other, "--retain", "0s");
        assertThat(Traces.filesHolding(other, KIT)).isNotEmpty();

        Cli.run("compact", folder.resolve("lake"), "--rewrite");
        List.of(table, other).forEach(each -> Cli.run("expire", each, "--retain", "0s"));

        assertThat(Traces.filesHolding(folder, KIT)).isEmpty();
        assertThat(Cli.refusal("compact", table, "--rewrite", "--major")).contains("at most one");
    }

    @Test
    void aRewriteBesideAJobThatCompactsReplacesEveryFileAndLosesNoRow() {
        String columns = "email STRING, region INT, name STRING, ssn STRING, seq INT";
        Cli.run("create", table, "--columns", columns, "--key", "email", "--set", "major-compaction-age=1s");
        send(KIT, 0, KITS_NAME, "1");
        int rows = 1;
        try (Cli.Running job = Cli.start(SharedKafka.ingestion(topic, table, "--checkpoint-interval=100ms"))) {
            Cli.waitUntil("there is a base", () -> Cli.run("files", table).out().contains("/base-"));
            List<String> old = paths();
            try (Cli.Running rewrite = Cli.start("compact", table, "--rewrite")) {
                while (!rewrite.isDone()) {
                    send("user" + rows++ + "@example.org", 0, "User", "1");
                }
                assertThat(rewrite.await().status()).as(rewrite.err()).isZero();
            }
            assertThat(paths()).doesNotContainAnyElementsOf(old);
            assertThat(job.stop().status()).as(job.err()).isZero();
        }
        ingest();
        assertThat(Cli.rows("scan", table)).hasSize(rows);
    }

    private List<String> paths() {
        return Cli.rows("files", table).stream()
                .map(file -> file.get("path").asText())
                .toList();
    }

    /** Makes a table with bases, deltas, a reject, a tag, a consumer, an Iceberg view and a copy. */
    private void fill(String shape, String view) {
        String columns = "email STRING, region INT, name STRING, ssn STRING, social_security STRING, seq INT";
        Cli.run("create", table, "--columns", columns, "--key", "email,region", "--set", "iceberg-view=" + view, shape);
        send(KIT, 0, KITS_NAME, "5");
        for (int i = 0; i < 20; i++) {
            send("user" + i + "@example.org", i % 2, "User " + i, "5");
        }
        send(KIT, 0, KITS_NAME, "\"no number\"");
        ingest();
        Cli.run("compact", table, "--major");
        Cli.run("tag", table, "year-end");
        Cli.run("copy", table, copy);
        send(KIT, 0, KITS_NAME, "4");
        send("user0@example.org", 0, "User zero", "6");
        ingest();
        Cli.run("alter", table, "--drop", "social_security");
        Cli.run("changes", table, "--consumer", "search-index");
        Cli.run("copy", table, copy);
    }

    private void send(String email, int region, String name, String seq) {
        String row = "{\"email\":\"%s\",\"region\":%s,\"name\":\"%s\",\"ssn\":\"%s%s\",\"seq\":%s}";
        SharedKafka.send(topic, null, row.formatted(email, region, name, SSN, 1100 + email.length(), seq));
    }

    private void ingest() {
        Cli.run(SharedKafka.ingestion(topic, table, "--on-error=quarantine", "--until-caught-up"));
    }

    /** Runs the first block of commands under a heading, and returns what they print. */
    private List<String> follow(String heading) throws IOException {
        List<String> commands = Files.readAllLines(PAGE).stream()
                .dropWhile(line -> !line.equals(heading))
                .dropWhile(line -> !line.equals("```sh"))
                .skip(1)
                .takeWhile(line -> !line.equals("```"))
                .toList();
        assertThat(commands).isNotEmpty().allMatch(command -> command.startsWith("varve "));
        List<String> printed = new ArrayList<>();
        for (String command : commands) {
            Object[] arguments = ARGUMENT.matcher(command)
                    .results()
                    .skip(1)
                    .map(word -> word.group(1) == null ? word.group() : word.group(1))
                    .takeWhile(word -> !word.equals(">"))
                    .map(word -> word.matches("(lake|backup)(/.*)?") ? folder.resolve(word) : word)
                    .toArray();
            printed.addAll(Cli.run(arguments).lines());
        }
        return printed;
    }

    private void assertFoundIn(String value, String... kindsOfFile) {
        for (Path place : List.of(table, copy)) {
            assertThat(Traces.filesHolding(place, value).toString()).contains(kindsOfFile);
        }
    }

    private void assertPatchesHold(String value, String view) {
        if (view.equals("live")) {
            assertFoundIn(value, "/patch-");
        }
    }

    private void assertBothHold(List<JsonNode> rows) {
        for (Path place : List.of(table, copy)) {
            assertThat(Cli.rows("scan", place)).containsExactlyInAnyOrderElementsOf(rows);
            Cli.run("verify", place);
        }
        assertFoundIn("user0@example.org", "/base-", ".state.avro", "/manifest-");
    }
}
