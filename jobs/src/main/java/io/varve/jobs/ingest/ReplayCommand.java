package io.varve.jobs.ingest;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.ingest.RejectReplay;
import io.varve.connectors.internal.kafka.WithheldMessages;
import io.varve.error.InvalidInputException;
import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.delta.Reject;
import io.varve.internal.log.Log;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.config.ConfigOption;
import io.varve.jobs.console.Amounts;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.output.RowWriter;
import io.varve.jobs.table.KafkaOptions;
import io.varve.jobs.table.TableCommand;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "replay",
        header = "Applies a table's quarantined messages, once the cause is mended.",
        description = "Each reject is read again with the settings that `ingest` used, and any flags given here. It is"
                + " applied and leaves the rejects, or is still bad, or is held because its row may have changed"
                + " since. It is safe beside a running job. The output has each message's key and, if the message can be"
                + " read, as row_key the values that `varve get` takes.",
        footer = {
            "  varve replay lake/orders --decimals text",
            "  varve replay lake/orders --only 2:1041 --overwrite",
            "  varve replay lake/orders --discard"
        })
public final class ReplayCommand extends TableCommand {
    @Option(names = "--topic", paramLabel = "TOPIC", order = 1, description = "Only the rejects of this topic.")
    private @Nullable String topic;

    @Option(
            names = "--only",
            paramLabel = "PARTITION:OFFSET",
            split = ",",
            order = 2,
            description = "Only these rejects. Repeatable.")
    private Set<String> only = new LinkedHashSet<>();

    @Option(names = "--overwrite", order = 3, description = "Applies a reject even if its row may be newer.")
    private boolean overwrite;

    @Option(names = "--discard", order = 4, description = "Drops the rejects without applying them.")
    private boolean discard;

    @Mixin
    private KafkaOptions kafka;

    @Mixin
    private DecoderOptions decoder;

    @Mixin
    private OutputOptions output;

    @Mixin
    ConfigOption config;

    @Override
    protected void run() {
        if (overwrite && discard) {
            throw wrongCall("Give either --overwrite or --discard.");
        }
        if (!only.stream().allMatch(place -> place.matches("\\d+:\\d+"))) {
            throw wrongCall("--only takes a partition and an offset, as in 2:1041.");
        }
        Log log = openLogToWrite();
        if (!discard && Warehouse.isHidden(log.cached())) {
            throw new InvalidInputException("These rejects belong to no table. Send the mended messages to Kafka again,"
                    + " and drop these with --discard.");
        }
        RejectReplay.Mode mode = discard
                ? RejectReplay.Mode.DISCARD
                : overwrite ? RejectReplay.Mode.OVERWRITE : RejectReplay.Mode.KEEP_NEWER_ROWS;
        Map<RejectReplay.Outcome, Long> counts = new TreeMap<>();
        try (WithheldMessages withheld = new WithheldMessages(kafka.stored());
                RowWriter rows = output.open(
                        "topic", "partition", "offset", "outcome", "reason", "key", "key_encoding", "row_key")) {
            new RejectReplay(log, mode, this::isChosen, decoder.over(DecoderSettings.fromMap(Map.of())), withheld)
                    .run(result -> {
                        counts.merge(result.outcome(), 1L, Long::sum);
                        Reject reject = result.reject();
                        Payload key = Payload.of(reject.key(), output);
                        rows.writeValues(
                                reject.topic(),
                                reject.partition(),
                                reject.offset(),
                                word(result.outcome()),
                                result.reason().isEmpty() ? null : result.reason(),
                                key.text(),
                                key.encoding(),
                                result.rowKey());
                    });
        }
        if (log.cached().options().copyOnWrite()) {
            Compactor.foldThrough(log, log.cached().version());
        }
        console().say(summary(counts));
        Audit.run(log);
    }

    private boolean isChosen(Reject reject) {
        return (topic == null || topic.equals(reject.topic()))
                && (only.isEmpty() || only.contains(reject.partition() + ":" + reject.offset()));
    }

    private static String word(RejectReplay.Outcome outcome) {
        return outcome.name().toLowerCase(Locale.ROOT);
    }

    private static String summary(Map<RejectReplay.Outcome, Long> counts) {
        if (counts.isEmpty()) {
            return "No rejects to replay.";
        }
        return counts.entrySet().stream()
                        .map(count -> Amounts.number(count.getValue()) + " " + word(count.getKey()))
                        .collect(Collectors.joining(", ", "Rejects: ", "."))
                + (counts.containsKey(RejectReplay.Outcome.HELD)
                        ? " Compare the held ones with `varve get`, and give --overwrite or --discard with --only."
                        : "");
    }
}
