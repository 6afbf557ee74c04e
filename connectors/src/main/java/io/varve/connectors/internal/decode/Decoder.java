package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.avro.AvroReader;
import io.varve.connectors.internal.decode.avro.Registry;
import io.varve.connectors.internal.decode.format.CanalEvent;
import io.varve.connectors.internal.decode.format.DebeziumEvent;
import io.varve.connectors.internal.decode.format.DebeziumHeader;
import io.varve.connectors.internal.decode.format.DmsEvent;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.GoldenGateEvent;
import io.varve.connectors.internal.decode.format.Header;
import io.varve.connectors.internal.decode.format.MaxwellEvent;
import io.varve.connectors.internal.decode.format.PlainEvent;
import io.varve.connectors.internal.decode.format.Reader;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.SourceTable;
import io.varve.internal.memory.LargeRows;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns messages into changes. Not thread-safe.
 *
 * <p>A message is scanned once, into cells that say where its values lie. Each column's converter then writes its cell
 * into the change. Nothing is allocated on the way while the feed's shape and the table's schema stay the same.
 */
public final class Decoder<D extends Destination> {
    /** A tombstone directly follows its delete, so few deletes wait, unless the connector sends no tombstones. */
    private static final int MAX_WAITING_DELETES = 4096;

    private final Context context;
    private final Function<SourceTable, D> destinations;
    private final Map<SourceTable, Source<D>> sources = new HashMap<>();
    private final Header header;
    private final boolean namesTables;
    private BiPredicate<SourceTable, Message> skips = (source, message) -> false;
    private Predicate<SourceTable> hasTable = source -> true;
    private final @Nullable Registry registry;
    private @Nullable Source<D> lastOfTopic;
    private String lastTopic = "";
    private @Nullable DebeziumHeader envelopes;
    private Function<String, Collection<SourceTable>> earlierSources = topic -> List.of();

    /** In Debezium topics of many tables, the hashes of the keys whose delete has come, but not yet its tombstone. */
    private final Set<Integer> waitingDeletes = new HashSet<>();

    private boolean loneTombstone;
    private Consumer<Message> lostDeletes = tombstone -> {};

    /** Whether the last message named its table. */
    private boolean named;

    private Decoder(Context context, Function<SourceTable, D> destinations) {
        this.context = context;
        this.destinations = destinations;
        registry = context.format.isAvro() ? context.settings.newRegistry() : null;
        header = switch (context.format) {
            case DMS_JSON -> DmsEvent.header(context.input);
            case CANAL_JSON -> CanalEvent.header(context.input);
            default -> new Header(context.input, "database", "table");
        };
        namesTables = context.settings.namesTables();
    }

    /** A decoder that makes and evolves tables. It asks {@code destinations} once for each source table. */
    public static <D extends Destination> Decoder<D> of(
            DecoderSettings settings, Function<SourceTable, D> destinations) {
        return new Decoder<>(new Context(settings, false), destinations);
    }

    /** A decoder that commits nothing: it leaves out the fields that a table lacks. */
    public static <D extends Destination> Decoder<D> readOnly(
            DecoderSettings settings, Function<SourceTable, D> destinations) {
        return new Decoder<>(new Context(settings, true), destinations);
    }

    /**
     * Fills {@code out} with all of the message's changes. It keeps no copy of a large message.
     *
     * @throws BadMessageException if the message is at fault; {@code out} then has no changes, and no table has changed
     * @throws io.varve.error.StorageException if the store or the registry failed, so that a later try may work
     * @throws InvalidInputException of any other class if the settings cannot serve this feed
     */
    public void decode(Message message, Changes<D> out) {
        if (registry != null) {
            message.prepareFor(registry);
        }
        context.input.clear();
        out.dropChanges();
        out.changesKey = false;
        out.belongTo(null, null);
        out.source = null;
        out.notable = null;
        Source<D> source = null;
        try {
            source = sourceOf(message);
            if (source == null) {
                if (loneTombstone) {
                    lostDeletes.accept(message);
                }
                context.count(Counter.SKIPPED_TOMBSTONES);
                return;
            }
            out.source = source.name();
            if (!skips.test(source.name(), message)) {
                source.decode(message, out, hasTable);
                for (int i = 0; out.bytes.size() > LargeRows.ALONE_BYTES && i < out.count(); i++) {
                    context.refuse(LargeRows.refusalOfRow(out.length(i)));
                }
            }
        } catch (Unreadable bad) {
            out.dropChanges();
            // Junk that names no table must not take the topic's name, which a real table may have.
            if (source == null || (namesTables && !source.hasDestination() && !named)) {
                out.belongTo(null, null);
                out.source = null;
            } else if (!source.claim(message, out)) {
                return;
            }
            throw new BadMessageException(bad, out.isPrivate());
        } finally {
            if (message.bytes() > LargeRows.LARGE_BYTES) {
                release();
            }
        }
    }

    /** Drops its copy of the last message. The changes stay. */
    void release() {
        context.input.clear();
    }

    /** Passes over the messages for which {@code unwanted} holds, once their source is known and before anything else. */
    public void skip(BiPredicate<SourceTable, Message> unwanted) {
        skips = unwanted;
    }

    /** Reports each tombstone that names no table, and that did not follow its delete. */
    public void reportLostDeletes(Consumer<Message> listener) {
        lostDeletes = listener;
    }

    /** Tells which sources have a table, so that the drop of any other does not ask for a destination. */
    public void lookForTables(Predicate<SourceTable> hasTable) {
        this.hasTable = hasTable;
    }

    /** Tells which sources each topic has carried in earlier runs. A tombstone's key gives only a part of its table's name. */
    public void lookForSources(Function<String, Collection<SourceTable>> ofTopic) {
        earlierSources = ofTopic;
    }

    /** Makes each table's next message reread its schema, so that an {@code alter} takes effect. */
    public void refresh() {
        refresh(System.nanoTime());
    }

    /** The same, where a reading of a log will do that any part of the job has made since that {@link System#nanoTime}. */
    public void refresh(long sinceNanos) {
        context.refreshes++;
        context.refreshedNanos = sinceNanos;
    }

    public long count(Counter counter) {
        return context.counts.getOrDefault(counter, 0L);
    }

    /** Null for a tombstone that names no table. */
    @Nullable
    Source<D> sourceOf(Message message) {
        return namesTables ? namedIn(message) : ofTopic(message.topic());
    }

    Context context() {
        return context;
    }

    private Source<D> ofTopic(String topic) {
        if (lastOfTopic == null || !topic.equals(lastTopic)) {
            lastOfTopic = source(SourceTable.of(topic));
            lastTopic = topic;
        }
        return lastOfTopic;
    }

    private @Nullable Source<D> namedIn(Message message) {
        context.requireSize(message);
        if (context.format.isDebezium()) {
            return namedInEnvelope(message);
        }
        header.read(message.value);
        if (header.isBareTombstone(message.key)) {
            return null;
        }
        String table = header.table();
        named = !table.isEmpty();
        if (!named) {
            return ofTopic(message.topic());
        }
        return source(
                context.format == Format.OGG_JSON ? SourceTable.of(table) : new SourceTable(header.database(), table));
    }

    private @Nullable Source<D> namedInEnvelope(Message message) {
        if (envelopes == null) {
            envelopes = context.format.isAvro()
                    ? new DebeziumHeader(context.input, avro(AvroReader::ofEnvelopes), avro(AvroReader::ofKeys))
                    : new DebeziumHeader(context.input, null, null);
        }
        SourceTable table = envelopes.read(message.value);
        if (envelopes.isTombstone()) {
            loneTombstone = message.key.length() > 0 && !waitingDeletes.remove(Arrays.hashCode(message.key()));
            Set<SourceTable> known = new HashSet<>(earlierSources.apply(message.topic()));
            sources.values().stream().filter(Source::hasDestination).forEach(source -> known.add(source.name()));
            table = envelopes.tableOfTombstone(message.key, message.topic(), known);
        } else if (envelopes.isDelete()) {
            if (waitingDeletes.size() == MAX_WAITING_DELETES) {
                waitingDeletes.clear();
            }
            waitingDeletes.add(Arrays.hashCode(message.key()));
        }
        named = table != null;
        return table != null ? source(table) : envelopes.isTombstone() ? null : ofTopic(message.topic());
    }

    private Source<D> source(SourceTable table) {
        Source<D> source = sources.get(table);
        if (source == null) {
            if (sources.size() == SourceTable.MOST_REMEMBERED) {
                sources.clear();
            }
            source = new Source<>(table, newEvent(), context, destinations);
            sources.put(table, source);
        }
        return source;
    }

    private Reader avro(Function<Registry, AvroReader> kind) {
        return kind.apply(Objects.requireNonNull(registry))::read;
    }

    private Event newEvent() {
        return switch (context.format) {
            case DEBEZIUM_JSON -> DebeziumEvent.json(context.input);
            case DEBEZIUM_AVRO ->
                DebeziumEvent.avro(context.input, avro(AvroReader::ofEnvelopes), avro(AvroReader::ofKeys));
            case CANAL_JSON -> new CanalEvent(header);
            case MAXWELL_JSON -> new MaxwellEvent(header);
            case OGG_JSON -> new GoldenGateEvent(header);
            case DMS_JSON -> new DmsEvent(header);
            case JSON -> PlainEvent.json(context.input);
            case AVRO -> PlainEvent.avro(context.input, avro(AvroReader::ofRows), avro(AvroReader::ofKeys));
        };
    }
}
