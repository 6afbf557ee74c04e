package io.varve.benchmarks.harness;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How to start a fresh JVM. All get the collector and the tuning of bin/varve, and the same heap unless a scenario is about a smaller one.
 *
 * @param peerJars files in target/peers, which come before the benchmark's own class path
 */
public record Jvm(List<String> flags, List<String> peerJars, Map<String, String> environment) {
    private static final List<String> COMMON_FLAGS = List.of(
            "-Xmx4g",
            "-Xms512m",
            "-XX:+UseParallelGC",
            "-XX:MetaspaceSize=128m",
            "-XX:+UseTransparentHugePages",
            "-XX:Tier4InvocationThreshold=100000",
            "-XX:Tier4MinInvocationThreshold=20000",
            "-XX:Tier4CompileThreshold=300000",
            "-XX:Tier4BackEdgeThreshold=400000",
            "-XX:+ExitOnOutOfMemoryError",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");

    /** The root of the checkout. */
    public static final Path HOME = Path.of(System.getProperty("varve.home", "."));

    public static final Jvm PLAIN = new Jvm(COMMON_FLAGS, List.of(), Map.of());
    public static final Jvm PAIMON = PLAIN.withJars("paimon-flink-2.2.jar");
    public static final Jvm ICEBERG = PLAIN.withJars("iceberg-flink-runtime-2.1.jar");

    /** A later flag overrides an earlier one. */
    public Jvm withFlags(String... more) {
        return new Jvm(Stream.concat(flags.stream(), Stream.of(more)).toList(), peerJars, environment);
    }

    /** The same JVM for work that is not timed, and must not overwrite the profile of work that is. */
    public Jvm unprofiled() {
        return new Jvm(
                flags.stream()
                        .filter(flag -> !flag.startsWith("-XX:StartFlightRecording"))
                        .toList(),
                peerJars,
                environment);
    }

    public Jvm withJars(String... more) {
        return new Jvm(flags, Stream.concat(peerJars.stream(), Stream.of(more)).toList(), environment);
    }

    public Jvm withEnvironment(Map<String, String> variables) {
        return new Jvm(flags, peerJars, variables);
    }

    /** Describes the process. Each argument goes as its text. */
    ProcessBuilder command(Class<?> main, List<?> arguments) {
        List<String> classpath = new ArrayList<>();
        peerJars.forEach(jar ->
                classpath.add(HOME.resolve("benchmarks/target/peers/" + jar).toString()));
        classpath.addAll(ClassFiles.JARS);
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        command.add(main.getName());
        arguments.forEach(argument -> command.add(argument.toString()));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("CLASSPATH", String.join(File.pathSeparator, classpath));
        builder.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        builder.environment().putAll(environment);
        return builder;
    }

    /** Starts a JVM whose standard output the caller reads, and whose standard error goes to {@code log}. */
    public Process start(Path log, Class<?> main, List<?> arguments) throws IOException {
        return command(main, arguments).redirectError(log.toFile()).start();
    }
}
