package io.varve.jobs.sql;

import io.varve.internal.log.Log;
import io.varve.internal.memory.Heap;
import io.varve.jobs.console.Scratch;
import io.varve.jobs.console.VarveCommand;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.runtime.JobOptions;
import io.varve.jobs.table.Locations;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.NettyShuffleEnvironmentOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "sql",
        header = "Runs Flink SQL over a warehouse's tables.",
        description = "Statements come from -e and -f, in the order given, or else from standard input."
                + " The first that fails ends the command, except at the prompt.",
        footer = {
            "  varve sql --warehouse lake -e 'SELECT status, COUNT(*) AS n FROM orders GROUP BY status'",
            "  varve sql --warehouse lake -f backfill.sql",
            "  varve sql --warehouse lake --streaming -e 'SELECT SUM(total) FROM orders'"
        })
public final class SqlCommand extends VarveCommand {
    /**
     * Flink hands a result over in batches, and refuses a row that is larger than a batch. Small rows that wait to be
     * printed can take ten times this much of the heap.
     */
    private static final long MOST_PRINTED_ROW_BYTES = Math.max(2 << 20, Math.min(80 << 20, Heap.BYTES / 48));

    @Option(
            names = "--warehouse",
            required = true,
            paramLabel = "DIR",
            description = "The folder whose subfolders are the tables.")
    private String warehouse;

    @ArgGroup(multiplicity = "0..*")
    private List<Input> inputs = new ArrayList<>();

    @Option(names = "--streaming", description = "Starts in streaming mode: a query follows its tables until Ctrl-C.")
    private boolean streaming;

    @Mixin
    private JobOptions job;

    @Mixin
    private OutputOptions output;

    static final class Input {
        @Option(
                names = {"-e", "--execute"},
                paramLabel = "STATEMENT",
                description = "Runs statements. Repeatable.")
        @Nullable
        String text;

        @Option(
                names = {"-f", "--file"},
                paramLabel = "FILE",
                description = "Runs a file's statements. Repeatable.")
        @Nullable
        Path file;
    }

    @Override
    protected void run() throws Exception {
        if (Log.exists(Locations.open(warehouse))) {
            throw wrongCall(warehouse + " is a table, not a warehouse. Give --warehouse the folder that holds it.");
        }
        List<String> statements = new ArrayList<>();
        for (Input input : inputs) {
            statements.addAll(Script.split(
                    input.text != null ? input.text : ScriptFile.read(Objects.requireNonNull(input.file))));
        }
        Path scratch = Files.createTempDirectory(Scratch.folder(), "varve-sql-");
        try {
            Session session = new Session(
                    new Environment(warehouse, job.configuration(settings(scratch))), console(), output, scratch);
            if (inputs.isEmpty()) {
                Prompt.run(session, console());
            }
            session.runAll(statements);
        } finally {
            FileUtils.deleteDirectoryQuietly(scratch.toFile());
        }
    }

    private Configuration settings(Path scratch) {
        Configuration settings = new Configuration()
                .set(
                        ExecutionOptions.RUNTIME_MODE,
                        streaming ? RuntimeExecutionMode.STREAMING : RuntimeExecutionMode.BATCH)
                .set(TableConfigOptions.LOCAL_TIME_ZONE, "UTC")
                .set(RestartStrategyOptions.RESTART_STRATEGY, "none")
                .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(10));
        if (job.onCluster()) {
            return settings;
        }
        // A file reader that has failed waits this many milliseconds, by default 30 seconds, before it reports the
        // cause.
        settings.setString("source.reader.close.timeout", "2000");
        return settings.set(
                        CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                        scratch.toUri().toString())
                .set(CollectSinkOperatorFactory.MAX_BATCH_SIZE, new MemorySize(MOST_PRINTED_ROW_BYTES))
                .set(TaskManagerOptions.MANAGED_MEMORY_SIZE, MemorySize.ofMebiBytes(512))
                // With Flink's defaults, a query of a few stages runs out of network buffers.
                .set(NettyShuffleEnvironmentOptions.NETWORK_SORT_SHUFFLE_MIN_BUFFERS, 16)
                .set(TaskManagerOptions.NETWORK_MEMORY_MIN, MemorySize.ofMebiBytes(128))
                .set(TaskManagerOptions.NETWORK_MEMORY_MAX, MemorySize.ofMebiBytes(128));
    }
}
