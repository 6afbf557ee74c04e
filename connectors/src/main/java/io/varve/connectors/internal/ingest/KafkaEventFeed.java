package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.BadMessageException;
import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Counter;
import io.varve.connectors.internal.decode.Decoder;
import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.decode.Destination;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.decode.OnError;
import io.varve.connectors.internal.decode.SourceEventReader;
import io.varve.connectors.internal.kafka.Brokers;
import io.varve.connectors.internal.kafka.Extent;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.error.ConflictException;
import io.varve.internal.events.EventFeed;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.KafkaTopic;
import io.varve.internal.write.TableWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads a job's topics a second time, for its truncates and snapshots. It connects only when asked to. Not thread-safe. */
final class KafkaEventFeed implements EventFeed, AutoCloseable {
    /** Reads are short and often end where a partition does, so the brokers must not hold a fetch back for long. */
    private static final String FETCH_WAIT_MILLIS = "10";

    private final Ingestion ingestion;
    private final SourceRoutes routes;
    private final SourceEventReader events;
    private final Map<TopicPartition, Extent> extents = new HashMap<>();
    private @Nullable Brokers brokers;
    private @Nullable Fetcher fetcher;

    KafkaEventFeed(Ingestion ingestion) {
        this.ingestion = ingestion;
        routes = new SourceRoutes(ingestion);
        events = new SourceEventReader(ingestion.decoder());
    }

    @Override
    public boolean takes(String topic, SourceTable source) {
        return ingestion.subscription().test(topic) && routes.includes(source);
    }

    @Override
    public Storage tableOf(SourceTable source) {
        return routes.tableOf(source);
    }

    @Override
    public boolean applies(Log table, SourceEvent event) {
        Map<String, String> own = new HashMap<>(table.cached().rules().settings());
        own.putAll(ingestion.decoder().of(event.source(), table.storage()).decoder());
        DecoderSettings settings = ingestion.decoder().under(own);
        return event.kind().isSnapshot()
                ? settings.onSnapshot() == DecoderSettings.OnSnapshot.REPLACE
                : settings.onTruncate() != DecoderSettings.OnTruncate.SKIP;
    }

    @Override
    public boolean goesOn(String topic, SourceTable source) {
        return routes.onError(topic, source) != OnError.FAIL;
    }

    @Override
    public @Nullable KafkaTopic describe(String name) {
        brokers = brokers == null ? new Brokers(ingestion.kafka()) : brokers;
        Topic topic = brokers.describe(List.of(name)).get(name);
        if (topic == null) {
            return null;
        }
        extents.putAll(brokers.extents(List.of(topic)));
        return topic.withStarts(extents);
    }

    @Override
    public void visit(String topic, int partition, long from, long to, Predicate<SourceEvent> visitor) {
        TopicPartition place = new TopicPartition(topic, partition);
        read(
                place,
                from,
                Math.min(to, requireNonNull(extents.get(place)).end()),
                message -> visitor.test(events.read(message)));
    }

    @Override
    public long copy(String topic, int partition, long from, long to, SourceTable source, TableWriter writer) {
        Storage table = tableOf(source);
        Decoder<Destination> decoder = Decoder.readOnly(ingestion.decoder(), named -> () -> table);
        decoder.skip((named, message) -> !named.equals(source));
        Changes<Destination> changes = new Changes<>();
        long[] bad = {0};
        read(new TopicPartition(topic, partition), from, to, message -> {
            try {
                decoder.decode(message, changes);
            } catch (BadMessageException quarantined) {
                bad[0] += source.equals(changes.source()) ? 1 : 0;
            }
            for (int i = 0; i < changes.count(); i++) {
                writer.write(changes.schemaId(), changes.array(), changes.offset(i), changes.length(i));
            }
            changes.dropChanges();
            return true;
        });
        return bad[0] + decoder.count(Counter.UNAVAILABLE_VALUES);
    }

    private void read(TopicPartition partition, long from, long to, Predicate<Message> visitor) {
        if (fetcher == null) {
            fetcher = new Fetcher(ingestion.kafka().with(Map.of("fetch.max.wait.ms", FETCH_WAIT_MILLIS)), 1);
        }
        fetcher.assign(Set.of(partition));
        fetcher.read(partition, from, to);
        try {
            fetcher.forEach(visitor);
        } catch (Fetcher.OffsetGone gone) {
            // The next try sees what Kafka has left, and says what that means for the table.
            throw new ConflictException(String.valueOf(gone.getMessage()));
        } finally {
            fetcher.release();
        }
    }

    /** Gives up the connections. A later call makes new ones. */
    @Override
    public void close() {
        // Kafka's clients refuse to close on an interrupted thread.
        boolean interrupted = Thread.interrupted();
        if (brokers != null) {
            brokers.close();
            brokers = null;
        }
        if (fetcher != null) {
            fetcher.close();
            fetcher = null;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
