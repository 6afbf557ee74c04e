package io.varve.jobs.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** One broker for all tests in the JVM, started on first use. Do not stop it: start an own broker for that. */
public final class SharedKafka {
    private static final TestBroker BROKER = TestBroker.start();
    private static final KafkaProducer<byte[], byte[]> PRODUCER = new KafkaProducer<>(
            Map.of("bootstrap.servers", BROKER.address(), "linger.ms", 0),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private SharedKafka() {}

    public static TestBroker broker() {
        return BROKER;
    }

    public static String address() {
        return BROKER.address();
    }

    /** Creates a topic whose name starts with {@code prefix}, and returns the name. */
    public static String newTopic(String prefix, int partitions) {
        String name = prefix + "-" + TOPICS.incrementAndGet();
        BROKER.createTopic(name, partitions);
        return name;
    }

    /** The command line that ingests a topic of plain JSON into one table. */
    public static Object[] ingestion(String topic, Object table, Object... flags) {
        return Cli.concat(
                List.of("ingest", "--brokers", address(), "--topic", topic, "--table", table, "--format", "json"),
                flags);
    }

    /** Does what retention would. */
    public static void dropBefore(String topic, int partition, long offset) throws Exception {
        try (Admin admin = BROKER.admin()) {
            admin.deleteRecords(Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(offset)))
                    .all()
                    .get();
        }
    }

    /** A message for the partition that its key gives. Key and value may be null. */
    public static ProducerRecord<byte[], byte[]> message(String topic, String key, String value) {
        return new ProducerRecord<>(
                topic, key == null ? null : key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8));
    }

    public static void send(String topic, String key, String value) {
        send(List.of(message(topic, key, value)));
    }

    /** Returns once the broker has them all. */
    public static void send(List<ProducerRecord<byte[], byte[]>> messages) {
        try {
            for (Future<RecordMetadata> sent :
                    messages.stream().map(PRODUCER::send).toList()) {
                sent.get();
            }
        } catch (InterruptedException | ExecutionException failure) {
            throw new AssertionError(failure);
        }
    }
}
