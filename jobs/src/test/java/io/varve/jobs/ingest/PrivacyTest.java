package io.varve.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.varve.jobs.Main;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.jobs.testing.Traces;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** What a table's settings keep out is in no file, log or report. Each job is a process, so that all its logs are seen. */
@ExtendWith(SharedFlink.class)
class PrivacyTest {
    private static final String SECRET = "sesame-opens-nothing";
    private static final String EMAIL = "kit@example.org";
    private static final String PHONE = "+1-555-0142";
    private static final String SSN = "078-05-1120";
    private static final String CITY = "Ouagadougou";
    private static final String ROW =
            "{'email':'%s','phone':'%s','ssn':'%s','city':'%s','visits':'1'}".formatted(EMAIL, PHONE, SSN, CITY);
    private static final int BAD_KINDS = 6;

    private static final String CONFIG = """
            hash-secret: %s
            max-message-size: 2KB
            buckets: 1
            tables:
              users:
                exclude-columns: [ssn, pasport]
                hash-columns: [email, phone]
                types: {visits: INT}
                set: {iceberg-view: true}
              cards: {mode: log, columns: [email, city, visits], hash-columns: [email], types: {visits: INT}}
              'paused_.*': {on-error: pause, exclude-columns: [ssn], hash-columns: [email, phone], types: {visits: INT}}
              uzers: {exclude-columns: [ssn]}
            """.formatted(SECRET);

    @TempDir
    Path folder;

    private Lake lake;

    /** Makes an insert of a table's row, in the format under test. */
    private BiFunction<String, String, String> insert;

    /** All that the jobs and the commands have printed. */
    private final StringBuilder printed = new StringBuilder();

    @BeforeEach
    void makeLake() {
        lake = new Lake(folder.resolve("lake"));
    }

    /** With a topic for each table, one job can have both policies. */
    @Test
    void ofDebeziumTopics() throws Exception {
        insert = (table, row) -> "{'op':'c','after':%s}".formatted(row);
        for (String table : List.of("users", "cards")) {
            sendEachKind(lake.topic(table), table);
        }
        sendOneKindToEachPausedTable();

        assertThat(ingest("debezium-json", "quarantine", 1)).contains("Paused: paused_0");

        assertThatNothingPrivateIsLeft();
    }

    /** A message that names no table follows the job's policy, so each policy takes a job. */
    @Test
    void ofSharedCanalTopics() throws Exception {
        insert = (table, row) -> "{'database':'shop','table':'%s','type':'INSERT','pkNames':['email'],'data':[%s]}"
                .formatted(table, row);
        String topic = lake.topic("binlog");
        sendEachKind(topic, "users");
        sendEachKind(topic, "cards");
        ingest("canal-json", "quarantine", 0);
        sendOneKindToEachPausedTable();

        assertThat(ingest("canal-json", "pause", 1)).contains("Paused: ");

        assertThatNothingPrivateIsLeft();
    }

    private List<String> badMessages(String table) {
        String good = insert.apply(table, ROW);
        return List.of(
                good.substring(0, good.indexOf(SSN) + SSN.length()),
                good.replace(PHONE, PHONE + "\\ud800"),
                good.replace("'1'", "'" + SSN + "'"),
                insert.apply(table, "'%s %s'".formatted(SSN, EMAIL)),
                String.join(",", SSN, EMAIL, PHONE),
                good.replace(SSN, SSN.repeat(300)));
    }

    private void sendEachKind(String topic, String table) {
        send(topic, insert.apply(table, ROW));
        badMessages(table).forEach(bad -> send(topic, bad));
    }

    /** A pause hides the messages after it, so each kind has a topic and a table of its own. */
    private void sendOneKindToEachPausedTable() {
        for (int kind = 0; kind < BAD_KINDS; kind++) {
            String table = "paused_" + kind;
            String topic = lake.topic(table);
            send(topic, insert.apply(table, ROW));
            send(topic, badMessages(table).get(kind));
        }
    }

    private static void send(String topic, String value) {
        SharedKafka.send(topic, "{\"email\":\"" + EMAIL + "\"}", value.replace('\'', '"'));
    }

    /** Runs a job that must end with {@code status}, and returns what it printed. */
    private String ingest(String format, String onError, int status) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("--add-opens=") || flag.startsWith("-XX:"))
                .forEach(command::add);
        command.add(Main.class.getName());
        Path config = Files.writeString(folder.resolve("job.yaml"), CONFIG);
        command.addAll(
                List.of(Cli.strings(lake.ingest("--config", config, "--format", format, "--on-error", onError))));
        command.addAll(List.of("--verbose", "--until-caught-up", "--parallelism", "1"));
        Path log = folder.resolve("job.log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process job = builder.start();
        try {
            assertThat(job.waitFor(3, TimeUnit.MINUTES)).isTrue();
        } finally {
            job.destroyForcibly();
        }
        String output = Files.readString(log);
        assertThat(job.exitValue()).as(output).isEqualTo(status);
        printed.append(output);
        return output;
    }

    private void assertThatNothingPrivateIsLeft() throws IOException {
        assertThat(printed)
                .contains("Made the table", "It is quarantined", "(withheld)")
                .contains("The settings of `uzers` count for no table")
                .contains("The settings of `users` name the columns [pasport]")
                .doesNotContain("`users` count for no table", "`cards` name the columns");
        report("compact", lake.folder(), "--major", "--parallelism", 1);
        List<JsonNode> rejects = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(lake.folder())) {
            for (Path log : paths.filter(path -> path.endsWith("_log")).toList()) {
                report("notices", log.getParent());
                report("describe", log.getParent());
                rejects.addAll(report("rejects", log.getParent()));
            }
        }
        // The phone is not among the columns of `cards`, so there a misfit in it harms nothing.
        assertThat(rejects).hasSize(2 * BAD_KINDS - 1);
        assertThat(report("status", lake.folder()))
                .filteredOn(line -> line.get("table").asText().startsWith("paused_"))
                .hasSize(BAD_KINDS)
                .allMatch(line -> line.get("state").asText().equals("paused"))
                .allMatch(line -> line.get("reason").asText().contains("offset 1"));

        for (String table : List.of("users", "cards")) {
            assertThat(Traces.filesHolding(lake.table(table), CITY))
                    .anyMatch(file -> file.toString().endsWith(".parquet"))
                    .anyMatch(file -> file.toString().endsWith(".avro"));
        }
        for (String value : List.of(EMAIL, PHONE, SSN, SECRET)) {
            // A reason may quote only the start of a value.
            String start = value.substring(0, 7);
            assertThat(Traces.filesHolding(lake.folder(), start)).as(value).isEmpty();
            assertThat(printed).doesNotContain(start);
        }
    }

    private List<JsonNode> report(Object... command) {
        Cli.Result result = Cli.run(command);
        printed.append(result.out()).append(result.err());
        return result.rows();
    }
}
