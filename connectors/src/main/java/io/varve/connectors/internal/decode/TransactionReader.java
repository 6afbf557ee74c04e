package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.avro.AvroReader;
import io.varve.connectors.internal.decode.avro.Registry;
import io.varve.connectors.internal.decode.format.Reader;
import io.varve.connectors.internal.decode.format.StampFields;
import io.varve.connectors.internal.decode.format.TransactionEvent;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.JsonScanner;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.SourceTable;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.Stamp;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads what Debezium's messages say of their transactions, and passes over their rows. It belongs to one thread. */
public final class TransactionReader {
    private final DecoderSettings settings;
    private final boolean namesTables;
    private final Input input = new Input();
    private final @Nullable Registry registry;
    private final Map<String, TopicReader> topics = new HashMap<>();
    private final Map<String, SourceTable> sources = new ConcurrentHashMap<>();
    private final Cell eventRoot = new Cell(input);
    private final TransactionEvent event = new TransactionEvent(eventRoot);
    private final Reader events;
    private String connector = "";

    /** A reader remembers its last few schemas, so each topic has its own. */
    private record TopicReader(Cell root, Reader reader, StampFields fields) {}

    public TransactionReader(DecoderSettings settings) {
        this.settings = settings;
        namesTables = settings.namesTables();
        registry = settings.format().isAvro() ? settings.newRegistry() : null;
        events = registry == null ? Reader.ofJsonEnvelopes(eventRoot) : AvroReader.ofEnvelopes(registry)::read;
    }

    /**
     * Reads a message of a table's topic.
     *
     * @throws InvalidInputException if the feed is one whose transactions cannot be followed
     */
    public Stamp stamp(Message message) {
        TopicReader own = topics.get(message.topic());
        if (own == null) {
            own = newReader(message.topic());
            topics.put(message.topic(), own);
        }
        Stamp stamp;
        try {
            if (!scan(message, own.reader, own.root)) {
                return Stamp.of(Stamp.Kind.OTHER, message.offset(), "", 0);
            }
            stamp = own.fields.read(message.offset());
            if (stamp.kind() == Stamp.Kind.COUNTED) {
                requireOneConnector(own.fields.connector(), message);
            }
        } catch (Unreadable bad) {
            // The job's decoder reports it.
            return Stamp.of(Stamp.Kind.UNREADABLE, message.offset(), "", 0);
        } finally {
            // The copy of a large message must go before the reader's turn at it ends.
            input.clear();
        }
        return stamp;
    }

    private void requireOneConnector(String name, Message message) {
        if (!name.isEmpty() && !name.equals(connector)) {
            if (!connector.isEmpty()) {
                throw new InvalidInputException(
                        ("Topic %s has changes from the connector %s, and other changes are from"
                                        + " %s. A transaction topic counts those of one connector, so give each a job of its own.")
                                .formatted(message.topic(), name, connector));
            }
            connector = name;
        }
    }

    /** Adds a message of the transaction topic to a cut. Returns why it could not, or else null. */
    public @Nullable String addEvent(Message message, Cut cut) {
        try {
            if (scan(message, events, eventRoot)) {
                event.addTo(cut, message.offset());
            }
            return null;
        } catch (Unreadable bad) {
            return bad.getMessage();
        } finally {
            input.clear();
        }
    }

    /** The source that stands for a table's name in END events. Any thread may ask. */
    public SourceTable sourceOf(String table) {
        return sources.getOrDefault(table, SourceTable.of(table));
    }

    /** Returns false for a tombstone. */
    private boolean scan(Message message, Reader reader, Cell root) {
        if (message.value.isNull()) {
            return false;
        }
        if (registry != null) {
            message.prepareFor(registry);
        }
        reader.read(message.value, root);
        return root.hasValue();
    }

    private TopicReader newReader(String topic) {
        Cell root = new Cell(input);
        StampFields fields = new StampFields(root, (source, table) -> {
            boolean taken = !namesTables || settings.includes(source);
            sources.put(table, namesTables ? source : SourceTable.of(topic));
            return taken;
        });
        if (registry != null) {
            return new TopicReader(root, AvroReader.ofEnvelopes(registry)::read, fields);
        }
        return new TopicReader(root, namesTables ? ignoringSchemas(root) : Reader.ofJsonEnvelopes(root), fields);
    }

    /** A topic of many tables has more schemas than a reader could remember. */
    private static Reader ignoringSchemas(Cell envelope) {
        Cell payload = envelope.fields().cell("payload");
        return (bytes, root) -> {
            JsonScanner.document(bytes, root);
            if (payload.kind() == Cell.OBJECT) {
                JsonScanner.scan(payload.start(), root);
            }
            return FeedType.UNKNOWN;
        };
    }
}
