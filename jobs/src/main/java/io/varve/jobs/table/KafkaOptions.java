package io.varve.jobs.table;

import io.varve.connectors.internal.kafka.StoredKafka;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of a command that may have to ask the Kafka that a table was fed from. */
public final class KafkaOptions {
    @Option(
            names = "--brokers",
            paramLabel = "HOST:PORT",
            order = 700,
            description = "Kafka's address. Default: the one that the table was fed from.")
    private @Nullable String brokers;

    @Option(
            names = "--kafka",
            paramLabel = "PROPERTY=VALUE",
            order = 701,
            description = "A property for Kafka's clients. Repeatable.")
    private Map<String, String> properties = new LinkedHashMap<>();

    public StoredKafka stored() {
        return new StoredKafka(brokers, properties);
    }
}
