package io.varve.jobs.ingest;

import io.varve.connectors.internal.kafka.OffsetReset;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Log;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Reset;
import io.varve.jobs.config.ConfigOption;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.output.RowWriter;
import io.varve.jobs.table.KafkaOptions;
import io.varve.jobs.table.WarehouseCommand;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "offsets",
        header = "Shows the Kafka offsets that a table goes on from, or resets them.",
        description = {
            "Stop the job before a reset. Rows stay as they are, so messages that are read again are applied again, and"
                    + " messages that are passed over are lost. --reset takes:",
            "  available   keeps the offsets that Kafka still has, and moves the others to the nearest",
            "  earliest    Kafka's first offsets",
            "  latest      Kafka's last offsets",
            "  0:120,1:97  these offsets for these partitions",
            "  forget      drops the topic from the table, without asking Kafka"
        },
        footer = {
            "  varve offsets lake/orders",
            "  varve offsets lake/orders --topic shop.public.orders --reset available"
        })
public final class OffsetsCommand extends WarehouseCommand {
    @Option(
            names = "--topic",
            paramLabel = "TOPIC",
            description = "Only this topic. A reset needs it if there are several.")
    private @Nullable String topic;

    @Option(names = "--reset", paramLabel = "WHERE", description = "Moves the offsets, as a new commit.")
    private @Nullable String reset;

    @Mixin
    private KafkaOptions kafka;

    @Mixin
    private OutputOptions output;

    @Mixin
    ConfigOption config;

    @Override
    protected void run() {
        withReadableTables(this::run);
    }

    private void run(List<Log> logs) {
        if (reset != null) {
            reset(logs, reset);
        }
        try (RowWriter rows = output.open("table", "topic", "partition", "offset")) {
            for (Log log : logs) {
                log.cached().topics().forEach((name, position) -> {
                    if (topic == null || topic.equals(name)) {
                        position.offsets()
                                .forEach((partition, offset) ->
                                        rows.writeValues(log.storage().location(), name, partition, offset));
                    }
                });
            }
        }
    }

    private void reset(List<Log> logs, String where) {
        Set<String> known = new TreeSet<>();
        logs.forEach(log -> known.addAll(log.cached().topics().keySet()));
        if (topic == null && known.size() != 1) {
            throw wrongCall("Say with --topic which topic to reset. The topics here are: " + known + ".");
        }
        String name = topic == null ? known.iterator().next() : topic;
        Reset move = new Reset(Storages.open(location()), logs, name);
        // A table that is gone has no offsets to move, and can only start again from the first that Kafka has.
        boolean dropped = Set.of("available", "earliest", "forget").contains(where) && move.forgetDropped();
        if (move.positions().isEmpty()) {
            if (!dropped) {
                throw new InvalidInputException("No table here reads topic %s. They read: %s.".formatted(name, known));
            }
        } else if (where.equals("forget")) {
            move.forget();
        } else {
            TopicPosition held = move.positions().get(0);
            if (!kafka.stored().knows(held)) {
                throw wrongCall("The table has not read topic %s yet, so give --brokers.".formatted(name));
            }
            move.to(OffsetReset.to(where, kafka.stored().of(name, held), name));
        }
    }
}
