package io.varve.jobs.ingest;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.sql.Names;
import io.varve.jobs.console.Converters;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how messages are read. Those that are not given leave a setting as it was. */
final class DecoderOptions {
    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 100,
            description = "debezium-json (default), debezium-avro, canal-json, maxwell-json, ogg-json or json.")
    private @Nullable String format;

    @Option(
            names = "--key",
            paramLabel = "A,B",
            order = 101,
            description = "The key of a table that is made on first sight. Default: the messages' own.")
    private @Nullable String key;

    @Option(
            names = "--decimals",
            paramLabel = "base64|text",
            order = 102,
            description = "What a decimal string means where no schema says.")
    private @Nullable String decimals;

    @Option(
            names = "--binary",
            paramLabel = "FORM",
            order = 103,
            description = "How bytes are written as a string: base64 (default), base64-url-safe or hex.")
    private @Nullable String binary;

    @Option(
            names = "--schema-changes",
            paramLabel = "MODE",
            order = 104,
            description = "On a new or wider column: evolve (default), ignore or fail.")
    private @Nullable String schemaChanges;

    @Option(
            names = "--on-truncate",
            paramLabel = "fail|skip",
            order = 105,
            description = "Whether a TRUNCATE in the source is a bad message (default) or is passed over.")
    private @Nullable String onTruncate;

    @Option(
            names = "--metadata",
            paramLabel = "COLUMN=KEY",
            split = ",",
            order = 106,
            description = "Stores metadata as columns, as in lsn=source.lsn,at=kafka.timestamp.")
    private @Nullable List<String> metadata;

    @Option(
            names = "--full-before-images",
            order = 107,
            description = "Declares that every update and delete carries the whole earlier row.")
    private boolean fullBeforeImages;

    @Option(
            names = "--unavailable-value",
            paramLabel = "TEXT",
            order = 108,
            description = "Debezium's placeholder for an unchanged value, if it is not the usual one.")
    private @Nullable String unavailableValue;

    @Option(
            names = "--include-tables",
            paramLabel = "REGEX",
            order = 109,
            description = "Takes only the source tables whose name, bare or qualified, matches.")
    private @Nullable String includeTables;

    @Option(
            names = "--exclude-tables",
            paramLabel = "REGEX",
            order = 110,
            description = "Leaves out the source tables whose name matches.")
    private @Nullable String excludeTables;

    @Option(
            names = "--max-message-size",
            paramLabel = "SIZE",
            converter = Converters.Bytes.class,
            order = 111,
            description = "A larger message is a bad one. Default: 64MB.")
    private @Nullable Long maxMessageBytes;

    @Option(names = "--registry", paramLabel = "URL", order = 112, description = "The schema registry, for Avro.")
    private @Nullable String registry;

    @Option(
            names = "--registry-auth",
            paramLabel = "USER:PASSWORD",
            order = 113,
            description = "The registry's credentials. Keep them in --config.")
    private @Nullable String registryAuth;

    DecoderSettings over(DecoderSettings settings) {
        return settings.with("format", format)
                .with("key", key == null ? null : String.join(",", Names.list(key)))
                .with("decimals", decimals)
                .with("binary", binary)
                .with("schema-changes", schemaChanges)
                .with("on-truncate", onTruncate)
                .with("metadata", metadata == null ? null : String.join(",", metadata))
                .with("full-before-images", fullBeforeImages ? "true" : null)
                .with("unavailable-value", unavailableValue)
                .with("include-tables", includeTables)
                .with("exclude-tables", excludeTables)
                .with("max-message-size", maxMessageBytes == null ? null : maxMessageBytes.toString())
                .with("registry", registry)
                .with("registry-auth", registryAuth);
    }
}
