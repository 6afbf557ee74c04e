package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.decode.OnError;
import io.varve.connectors.internal.decode.SourceEventReader;
import io.varve.connectors.internal.decode.TableSettings;
import io.varve.connectors.internal.sink.Packer;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.KafkaTopic;
import io.varve.internal.warehouse.Ledger;
import io.varve.internal.warehouse.Placement;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Warehouse;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Finds, for one reader, the table of each source and the ledger of each topic. */
final class SourceRoutes implements Placement {
    private final Ingestion ingestion;
    private final Storage place;
    private final OrderRisks orderRisks;
    private final Errands errands = new Errands();
    private final OpenLogs logs;
    private final SourceEventReader events;
    private final Map<String, Ledger> ledgers = new HashMap<>();
    private final Set<SourceTable> claimed = new HashSet<>();
    private final Set<SourceTable> toldOfLostDelete = new HashSet<>();

    /** One for each table, though many sources feed it, so that its changes stay in the order of their messages. */
    private final Map<String, Packer.Table> parcels = new HashMap<>();

    private @Nullable Ledger current;
    private @Nullable Boolean hasPrivateTables;

    SourceRoutes(Ingestion ingestion) {
        this.ingestion = ingestion;
        logs = OpenLogs.sharedBy(ingestion.jobId());
        place = ingestion.target().storage();
        events = new SourceEventReader(ingestion.decoder());
        orderRisks = new OrderRisks(ingestion, this);
    }

    Errands errands() {
        return errands;
    }

    /** Says whose messages are decoded next, and returns their ledger. On a local disk nothing is worth an errand. */
    Ledger startBatch(TopicPartition partition) {
        errands.runFor(place.isLocal() ? null : partition);
        current = ledger(partition.topic());
        return current;
    }

    void endBatch() {
        errands.runFor(null);
    }

    /** The ledger of the batch that is being decoded. */
    Ledger currentLedger() {
        return requireNonNull(current);
    }

    @Override
    public <T> T fromStore(String name, Supplier<T> work) {
        return errands.result(name, work);
    }

    @Override
    public boolean hasComeTrue(Object subject, BooleanSupplier question) {
        return place.isLocal() ? question.getAsBoolean() : errands.hasComeTrue(subject, question);
    }

    /** Reads a truncate, or the first or last row of a snapshot. */
    SourceEvent eventIn(Message message) {
        return events.read(message);
    }

    /** How many tables are worth reading at once. */
    int parallelism() {
        return place.parallelism();
    }

    OpenLogs logs() {
        return logs;
    }

    OrderRisks orderRisks() {
        return orderRisks;
    }

    Ledger open(KafkaTopic topic) {
        return ledgers.computeIfAbsent(
                topic.name(),
                name -> ingestion.sharesTopics() ? Ledger.ofSharedTopic(this, topic) : Ledger.ofOwnTopic(this, topic));
    }

    Ledger ledger(String topic) {
        return requireNonNull(ledgers.get(topic));
    }

    Map<String, Ledger> ledgers() {
        return ledgers;
    }

    /** For the decoder, once it knows that a source is a table. */
    SourceRoute destination(SourceTable source) {
        if (ingestion.target() instanceof Target.ManyTables many && !claimed.contains(source)) {
            many.requireRoomFor(claimed.size() + 1L);
            fromStore("claim of " + source, () -> {
                new Warehouse(place).claims().claimSource(many.folderOf(source), source.qualifiedName());
                return source;
            });
            claimed.add(source);
        }
        return new SourceRoute(source, this);
    }

    /**
     * In a warehouse, refuses a topic onto which several tables are routed, since their keys would overwrite each other.
     * Partitions and shards, such as {@code orders_2026} on the topic {@code shop.orders}, are one table.
     */
    void requireOneOrigin(SourceTable source, String table, boolean keyedByShard) {
        if (ingestion.target() instanceof Target.ManyTables many) {
            String whole = source.hasShard(table) ? source.name() : table;
            fromStore("origin " + whole, () -> {
                new Warehouse(place)
                        .claims()
                        .claimOrigin(many.folderOf(source), source.qualifiedName(), whole, keyedByShard);
                return whole;
            });
        }
    }

    /** Tells each table of the topic about a tombstone that names no table, and whose delete has not been seen. */
    void noteLostDelete(Message tombstone) {
        Ledger ledger = currentLedger();
        if (ledger.skips(null, tombstone.partition(), tombstone.offset())) {
            return;
        }
        for (SourceTable source : ledger.sources()) {
            if (includes(source) && !toldOfLostDelete.contains(source)) {
                // The table may get no message for long, so the notice cannot wait for its next offsets.
                Notice notice = lostDelete(tombstone);
                fromStore("lost delete of " + source, () -> noteIfExists(source, notice));
                toldOfLostDelete.add(source);
            }
        }
    }

    private static Notice lostDelete(Message tombstone) {
        return Notice.of(
                "lost-delete",
                1,
                Instant.now(),
                "The tombstone at topic %s, partition %s, offset %s came without its delete, and does not say which table it is for. This table may have kept the deleted row."
                        .formatted(tombstone.topic(), tombstone.partition(), tombstone.offset()),
                "Do not compact a topic of many tables, unless the topic router has key.enforce.uniqueness=true."
                        + " Mend the rows with `varve resync` and a new snapshot.");
    }

    /** Commits a notice to a source's table, and returns false if there is none. Any thread may call it. */
    boolean noteIfExists(SourceTable source, Notice notice) {
        boolean exists = Log.exists(tableOf(source));
        if (exists) {
            open(tableOf(source)).note(notice);
        }
        return exists;
    }

    Packer.Table parcelsOf(Storage table, Packer packer) {
        return parcels.computeIfAbsent(table.location(), location -> packer.table(logs.get(location)));
    }

    @Override
    public @Nullable Warehouse warehouse() {
        return ingestion.target() instanceof Target.ManyTables ? new Warehouse(place) : null;
    }

    @Override
    public boolean includes(SourceTable source) {
        return ingestion.decoder().includes(source);
    }

    @Override
    public Storage tableOf(SourceTable source) {
        return ingestion.target() instanceof Target.ManyTables many ? place.child(many.folderOf(source)) : place;
    }

    @Override
    public Log open(Storage table) {
        return logs.reread(table);
    }

    @Override
    public Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>(ingestion.decoder().toMap());
        settings.put(Positions.BROKERS, ingestion.kafka().brokers());
        return settings;
    }

    @Override
    public boolean filtersOtherwise(Map<String, String> stored) {
        Map<String, String> own = ingestion.decoder().toMap();
        return ingestion.target() instanceof Target.OneTable
                && Stream.of("include-tables", "exclude-tables")
                        .anyMatch(filter ->
                                stored.containsKey(filter) && !Objects.equals(stored.get(filter), own.get(filter)));
    }

    @Override
    public boolean pauses(String topic, @Nullable SourceTable source) {
        return onError(topic, source) == OnError.PAUSE;
    }

    OnError onError(String topic, @Nullable SourceTable source) {
        SourceTable named = source == null && !ingestion.sharesTopics() ? SourceTable.of(topic) : source;
        OnError own = named == null
                ? null
                : ingestion.decoder().of(named, tableOf(named)).onError();
        return requireNonNullElse(own, ingestion.onError());
    }

    /** Whether a message that belongs to no table may yet hold the private values of one. The store is asked once. */
    boolean hasPrivateTables() {
        if (hasPrivateTables == null) {
            hasPrivateTables = ingestion.decoder().tables().stream().anyMatch(TableSettings::isPrivate)
                    || Warehouse.readableAt(place).stream()
                            .anyMatch(log -> log.cached().rules().isPrivate());
        }
        return hasPrivateTables;
    }
}
