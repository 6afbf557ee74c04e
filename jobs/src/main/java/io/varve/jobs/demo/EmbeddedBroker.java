package io.varve.jobs.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.VarveException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.utils.Time;
import org.jspecify.annotations.Nullable;

/**
 * A real one-node Kafka cluster in this JVM, on loopback. Clients use the listener {@code CLIENT}, whose protocol extra
 * properties may change; {@code INTERNAL} and {@code CONTROLLER} stay plain.
 */
public final class EmbeddedBroker implements AutoCloseable {
    private static final String LOOPBACK = "127.0.0.1";
    private static final String CLUSTER_ID = "dmFydmUtZW1iZWRkZWQtMQ";
    private static final int READY_POLL_MILLIS = 20;
    private static final int LOWEST_PORT = 10_000;
    private static final int FIRST_EPHEMERAL_PORT = 32_768;
    private static final int PORT_ATTEMPTS = 100;

    private final Properties properties = new Properties();
    private final String address;
    private final String internalAddress;
    private @Nullable KafkaRaftServer server;

    private EmbeddedBroker(Path folder, Map<String, String> extra) throws IOException {
        String controller;
        try (ServerSocket first = freePort();
                ServerSocket second = freePort();
                ServerSocket third = freePort()) {
            address = LOOPBACK + ":" + first.getLocalPort();
            internalAddress = LOOPBACK + ":" + second.getLocalPort();
            controller = LOOPBACK + ":" + third.getLocalPort();
        }
        properties.putAll(Map.of(
                "process.roles", "broker,controller",
                "node.id", "1",
                "controller.quorum.voters", "1@" + controller,
                "listeners", "CLIENT://" + address + ",INTERNAL://" + internalAddress + ",CONTROLLER://" + controller,
                "listener.security.protocol.map", "CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name", "INTERNAL",
                "controller.listener.names", "CONTROLLER",
                "log.dirs", folder.resolve("data").toString()));
        properties.putAll(Map.of(
                "offsets.topic.replication.factor", "1",
                "offsets.topic.num.partitions", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.state.log.num.partitions", "1",
                "transaction.max.timeout.ms", "3600000",
                "group.initial.rebalance.delay.ms", "0"));
        // Small and quick to start and stop.
        properties.putAll(Map.of(
                "log.cleaner.dedupe.buffer.size", "2097152",
                "num.network.threads", "1",
                "num.io.threads", "2",
                "background.threads", "2",
                "broker.heartbeat.interval.ms", "500",
                "broker.session.timeout.ms", "30000"));
        properties.putAll(extra);
    }

    /**
     * Kafka binds its ports some time after they are chosen, and again at each restart. So they come from below the range
     * that the system hands out, where a server that asks for any port cannot get them meanwhile.
     */
    private static ServerSocket freePort() throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                int port = ThreadLocalRandom.current().nextInt(LOWEST_PORT, FIRST_EPHEMERAL_PORT);
                return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
            } catch (BindException taken) {
                if (attempt == PORT_ATTEMPTS) {
                    throw taken;
                }
            }
        }
    }

    /** Starts a broker that keeps its data in {@code folder}, and takes over what an earlier one left there. */
    public static EmbeddedBroker start(Path folder, Map<String, String> extraProperties) throws IOException {
        EmbeddedBroker broker = new EmbeddedBroker(folder, extraProperties);
        Path file = Files.createDirectories(folder).resolve("server.properties");
        try (OutputStream out = Files.newOutputStream(file)) {
            broker.properties.store(out, null);
        }
        String[] format = {"format", "--ignore-formatted", "--cluster-id=" + CLUSTER_ID, "--config=" + file};
        inRootLocale(() -> StorageTool.execute(format, new PrintStream(OutputStream.nullOutputStream(), false, UTF_8)));
        broker.restart();
        return broker;
    }

    /** For {@code bootstrap.servers}. */
    public String address() {
        return address;
    }

    /** The address of a listener that never asks for credentials. */
    public String internalAddress() {
        return internalAddress;
    }

    /** A new client, which the caller closes. */
    public Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", internalAddress));
    }

    /** Returns once every partition takes messages. */
    public void createTopic(String name, int partitions) {
        createTopic(internalAddress, name, partitions);
    }

    /** As {@link #createTopic(String, int)}, on any broker that asks for no credentials. */
    public static void createTopic(String brokers, String name, int partitions) {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", brokers))) {
            admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1)))
                    .all()
                    .get();
            for (int partition = 0; partition < partitions; partition++) {
                while (!answers(admin, new TopicPartition(name, partition))) {
                    Thread.sleep(READY_POLL_MILLIS);
                }
            }
        } catch (ExecutionException failure) {
            throw new VarveException("Cannot create the topic " + name + ": " + failure.getMessage(), failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new VarveException("Interrupted while creating the topic " + name + ".", interrupted);
        }
    }

    private static boolean answers(Admin admin, TopicPartition partition)
            throws InterruptedException, ExecutionException {
        try {
            admin.listOffsets(Map.of(partition, OffsetSpec.latest())).all().get();
            return true;
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof RetriableException) {
                return false;
            }
            throw failure;
        }
    }

    /** Stops the broker if it runs, and starts it on the same ports and data. */
    public synchronized void restart() {
        stop();
        inRootLocale(() -> {
            server = new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM);
            server.startup();
        });
    }

    /** The broker folds the case of its settings by the default locale, and so cannot start under a Turkish one. */
    private static synchronized void inRootLocale(Runnable action) {
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.ROOT);
        try {
            action.run();
        } finally {
            Locale.setDefault(before);
        }
    }

    public synchronized void stop() {
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
            server = null;
        }
    }

    @Override
    public void close() {
        stop();
    }
}
