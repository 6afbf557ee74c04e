package io.varve.jobs.serve;

import io.varve.connectors.internal.housekeeping.Service;
import io.varve.connectors.internal.kafka.StoredKafka;
import io.varve.error.VarveException;
import io.varve.internal.storage.DaemonThreads;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.ServerNote;
import io.varve.jobs.serve.http.Endpoint;
import io.varve.jobs.serve.tables.ServedTables;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The server of a job. Nobody knows beforehand which machine it runs on, so it leaves a {@link ServerNote}.
 *
 * @param oneTable whether the location is a table, and not a warehouse
 */
public record JobServer(String jobId, String location, boolean oneTable, StoredKafka kafka, Endpoint endpoint)
        implements Service {
    private static final Logger LOG = LoggerFactory.getLogger(JobServer.class);

    @Override
    public Announced start() {
        Storage place = Storages.open(location);
        Server server = new Server(
                (oneTable ? ServedTables.ofTable(place) : ServedTables.ofWarehouse(place)).sharingLogsOf(jobId),
                kafka,
                endpoint);
        LOG.info("Serving {} at {}", location, server.url());
        return new Announced(server, new ServerNote(place, UUID.randomUUID().toString()));
    }

    /**
     * A running server, and the thread that renews its note. If the store fails, the server goes on without the note.
     */
    public static final class Announced implements Service.Running {
        private final ScheduledExecutorService timer =
                Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("varve-server-note"));
        private final Server server;
        private final ServerNote note;

        private Announced(Server server, ServerNote note) {
            this.server = server;
            this.note = note;
            var unused = timer.scheduleWithFixedDelay(
                    () -> warnOnFailure(() -> note.write(server.url(), Instant.now())),
                    0,
                    ServerNote.RENEWAL.toMillis(),
                    TimeUnit.MILLISECONDS);
        }

        String url() {
            return server.url();
        }

        @Override
        public void close() {
            // The same thread deletes the note, so no renewal can come after it.
            timer.execute(() -> warnOnFailure(note::delete));
            timer.shutdown();
            server.close();
            try {
                timer.awaitTermination(5, TimeUnit.SECONDS);
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        }

        private static void warnOnFailure(Runnable work) {
            try {
                work.run();
            } catch (VarveException failure) {
                LOG.warn("`varve status` may be wrong about the server's address. {}", failure.getMessage());
            }
        }
    }
}
