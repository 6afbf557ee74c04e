package io.varve.jobs.runtime;

import io.varve.internal.memory.Heap;
import io.varve.jobs.config.ConfigOption;
import io.varve.jobs.console.Console;
import io.varve.jobs.console.Invocation;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags of a command that runs a Flink job, and the environment that they ask for. */
public final class JobOptions {
    /** Each subtask has buffers of its own, so a large machine does not get one for each core unasked. */
    private static final int MAX_DEFAULT_PARALLELISM = 4;

    /** Nothing tells of a large message before it arrives, so the heap must have room for one in each reader at once. */
    private static final long HEAP_PER_SUBTASK = 224 << 20;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec spec;

    @Option(
            names = "--parallelism",
            paramLabel = "N",
            order = 800,
            description =
                    "Subtasks for each step. Default: the cluster's, or one for each core, up to 4 as the heap allows.")
    private @Nullable Integer parallelism;

    @Option(names = "--flink", paramLabel = "KEY=VALUE", order = 801, description = "Sets a Flink option. Repeatable.")
    private Map<String, String> flink = new LinkedHashMap<>();

    @Mixin
    ConfigOption config;

    /** Whether the command was started by {@code flink run}. */
    public boolean onCluster() {
        return Invocation.of(spec).console().host() == Console.Host.CLUSTER;
    }

    /** Refuses wrong flags, for a command that has work to do before it asks for its environment. */
    public void check() {
        if (parallelism != null && parallelism < 1) {
            throw new ParameterException(spec.commandLine(), "--parallelism is at least 1.");
        }
        if (!onCluster()) {
            MetricReporters.check(flink);
        }
    }

    /** The job's own {@code settings}, over those of the embedded Flink if it runs there, and under the user's flags. */
    public Configuration configuration(Configuration settings) {
        check();
        Configuration all = new Configuration();
        if (!onCluster()) {
            all.addAll(EmbeddedFlink.settings());
            int most = (int) Math.max(2, Math.min(MAX_DEFAULT_PARALLELISM, Heap.BYTES / HEAP_PER_SUBTASK));
            all.set(
                    CoreOptions.DEFAULT_PARALLELISM,
                    Math.min(most, Runtime.getRuntime().availableProcessors()));
        }
        all.addAll(settings);
        flink.forEach(all::setString);
        if (parallelism != null) {

            all.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
        }
        return all;
    }

    /** An environment with {@link #configuration}. An embedded Flink starts with each job, and ends with it. */
    public StreamExecutionEnvironment environment(Configuration settings) {
        return StreamExecutionEnvironment.getExecutionEnvironment(configuration(settings));
    }
}
