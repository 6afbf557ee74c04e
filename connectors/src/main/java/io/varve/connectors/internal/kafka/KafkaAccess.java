package io.varve.connectors.internal.kafka;

import io.varve.error.InvalidInputException;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.security.auth.login.LoginException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/**
 * How to reach Kafka, and the settings of the clients that read a feed.
 *
 * @param properties the user's, which may hold secrets and so are never printed or stored
 */
public record KafkaAccess(String brokers, Map<String, String> properties) implements Serializable {
    /** How long Kafka may be silent before a request fails. */
    static final Duration PATIENCE = Duration.ofSeconds(15);

    /** How JAAS and Kafka say that a class which a property names is not there. Neither has a type for it. */
    private static final Pattern MISSING_CLASS = Pattern.compile("No LoginModule found|Class \\S+ could not be found");

    private static final Map<String, String> TUNING = Map.of(
            // Fetches are held compressed, and a poll unpacks only its own messages, so large fetches cost little heap.
            "fetch.max.bytes",
            String.valueOf(16 << 20),
            "max.partition.fetch.bytes",
            String.valueOf(4 << 20),
            "max.poll.records",
            "500",
            // The system sizes the socket's buffer to the link, which Kafka's default of 64 KB prevents.
            "receive.buffer.bytes",
            "-1");

    private static final Map<String, String> QUIET = Map.of(
            "enable.metrics.push", "false",
            "metric.reporters", "",
            "request.timeout.ms", String.valueOf(PATIENCE.toMillis()));

    /** Exactly-once delivery rests on these. */
    private static final Map<String, String> FIXED = Map.of(
            "isolation.level", "read_committed",
            "auto.offset.reset", "none",
            "enable.auto.commit", "false",
            "allow.auto.create.topics", "false");

    public KafkaAccess {
        properties = Map.copyOf(properties);
        if (brokers.contains("@")) {
            throw new InvalidInputException("--brokers takes HOST:PORT only. Give credentials with --kafka.");
        }
    }

    /** For reading a feed. It refuses properties that would count a message twice, or not at all. */
    public static KafkaAccess toRead(String brokers, Map<String, String> properties) {
        for (Map.Entry<String, String> fixed : FIXED.entrySet()) {
            if (!properties.getOrDefault(fixed.getKey(), fixed.getValue()).equals(fixed.getValue())) {
                throw new InvalidInputException(
                        "--kafka cannot change %s: Varve needs it to be %s to count each message exactly once."
                                .formatted(fixed.getKey(), fixed.getValue()));
            }
        }
        return new KafkaAccess(brokers, properties);
    }

    /** The same Kafka, with properties that apply unless the user has set them. */
    public KafkaAccess withDefaults(Map<String, String> defaults) {
        return new KafkaAccess(brokers, defaults).with(properties);
    }

    /** The same Kafka, with properties that replace the user's. */
    public KafkaAccess with(Map<String, String> overrides) {
        Map<String, String> all = new HashMap<>(properties);
        all.putAll(overrides);
        return new KafkaAccess(brokers, all);
    }

    /** The consumer joins no group, so it needs no right to one. */
    public Properties consumerProperties() {
        Properties all = new Properties();
        all.putAll(TUNING);
        all.putAll(common());
        all.putAll(FIXED);
        all.remove("group.id");
        return all;
    }

    Map<String, Object> common() {
        Map<String, Object> all = new HashMap<>(QUIET);
        all.putAll(properties);
        all.put("bootstrap.servers", brokers);
        return all;
    }

    /** Its messages are views of the fetched bytes, which saves a copy of each. */
    KafkaConsumer<ByteBuffer, ByteBuffer> consumer() {
        return open(() ->
                new KafkaConsumer<>(consumerProperties(), new ByteBufferDeserializer(), new ByteBufferDeserializer()));
    }

    Admin admin() {
        Map<String, Object> all = common();
        all.putIfAbsent("default.api.timeout.ms", all.get("request.timeout.ms"));
        return open(() -> Admin.create(all));
    }

    <T> T open(Supplier<T> client) {
        try {
            return client.get();
        } catch (KafkaException failure) {
            Throwable root = failure;
            boolean loginFailed = false;
            while (root.getCause() != null) {
                root = root.getCause();
                loginFailed |= root instanceof LoginException;
            }
            String reason = String.valueOf(root.getMessage());
            if (MISSING_CLASS.matcher(reason).find() || root instanceof ClassNotFoundException) {
                throw new InvalidInputException(
                        "Cannot make a Kafka client for %s, since a class is missing: %s\nAdd its jar, as docs/deploying.md describes."
                                .formatted(brokers, reason));
            }
            if (loginFailed) {
                // Kerberos and OAuth ask their own servers while the client is made.
                throw new StorageException("Cannot log in to Kafka at %s: %s".formatted(brokers, reason), null);
            }
            // Kafka quotes the words of a JAAS line that it cannot parse, so neither that text nor the cause is kept.
            if (reason.contains("JAAS") && properties.containsKey("sasl.jaas.config")) {
                reason = "sasl.jaas.config is malformed. Write: LoginModule required username=\"U\" password=\"P\";";
            }
            boolean unknownHost = reason.contains("resolvable");
            if (!unknownHost && reason.contains("bootstrap.servers")) {
                reason = "--brokers takes HOST:PORT, or several with commas between them.";
            }
            String message = "Cannot make a Kafka client for %s: %s".formatted(brokers, reason);
            throw unknownHost
                    ? new StorageException(message + ". Check --brokers.", null)
                    : new InvalidInputException(message);
        }
    }

    /** Says what a client's failure means. A {@link StorageException} is worth another try. */
    VarveException explain(Throwable failure) {
        if (failure instanceof AuthenticationException) {
            // A token may have run out, or the service that checks it may be down.
            return new StorageException(
                    "Kafka at %s refuses the connection: %s. Check the sasl. and ssl. properties given with --kafka."
                            .formatted(brokers, failure.getMessage()),
                    null);
        }
        if (failure instanceof AuthorizationException || failure instanceof InvalidTopicException) {
            return new InvalidInputException(
                    "Kafka at %s refuses the request: %s".formatted(brokers, failure.getMessage()), failure);
        }
        if (failure instanceof org.apache.kafka.common.errors.TimeoutException) {
            return new StorageException(
                    ("Kafka at %s does not answer. Check --brokers and the address that the brokers advertise. If they"
                                    + " want TLS or SASL, give --kafka security.protocol=... and its settings.")
                            .formatted(brokers),
                    failure);
        }
        return new StorageException(
                "Cannot read from Kafka at %s: %s".formatted(brokers, failure.getMessage()), failure);
    }

    /** Whether a failure is only that the brokers did not answer, or asked for another try. */
    public static boolean isOutage(StorageException failure) {
        return failure.getCause() instanceof RetriableException;
    }

    @Override
    public String toString() {
        return brokers;
    }
}
