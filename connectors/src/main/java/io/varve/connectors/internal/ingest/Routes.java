package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.kafka.Topic;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.warehouse.Warehouse;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the table of each source, and the table that holds each topic's position. */
final class Routes {
    private static final Pattern SHARD_SUFFIX = Pattern.compile("_default|\\D*+\\d.*");

    private final Ingestion ingestion;
    private final Storage place;
    private final boolean sharesTopics;
    private final Map<String, Topic> topics = new HashMap<>();
    private final Map<String, Route> routes = new HashMap<>();
    private final Set<SourceTable> sources = new HashSet<>();
    private final Map<Route, SourceTable> fedBy = new HashMap<>();
    private final Map<Route, String> origins = new HashMap<>();

    Routes(Ingestion ingestion) {
        this.ingestion = ingestion;
        place = Storages.open(ingestion.target().location());
        sharesTopics = ingestion.sharesTopics();
    }

    String location() {
        return place.location();
    }

    boolean sharesTopics() {
        return sharesTopics;
    }

    Topic topic(String name) {
        return requireNonNull(topics.get(name));
    }

    /** The account from which a topic is read on: its table's, or its low-water mark. */
    Account home(Topic topic) {
        topics.putIfAbsent(topic.name(), topic);
        Route home = sharesTopics
                ? route(new Warehouse(place).mark(topic.name()), TableWrite.Turn.LOW_WATER, null)
                        .created()
                : table(SourceTable.of(topic.name()));
        return home.account(topic.name());
    }

    /** For the decoder, once it knows that a source is a table. */
    Route destination(SourceTable source) {
        if (ingestion.target() instanceof Target.ManyTables many && sources.add(source)) {
            many.requireRoomFor(sources.size());
            new Warehouse(place).claims().claimSource(many.folderOf(source), source.qualifiedName());
            fedBy.put(table(source), source);
        }
        return table(source);
    }

    /**
     * In a warehouse, refuses a topic onto which several tables are routed, since their keys would overwrite each other.
     * Partitions and shards, such as {@code orders_2026} on the topic {@code shop.orders}, are one table.
     */
    void requireOneOrigin(Route route, String table) {
        SourceTable source = fedBy.get(route);
        if (source == null || !(ingestion.target() instanceof Target.ManyTables many)) {
            return;
        }
        boolean shard = table.startsWith(source.name())
                && SHARD_SUFFIX.matcher(table.substring(source.name().length())).matches();
        String whole = shard ? source.name() : table;
        if (!whole.equals(origins.get(route))) {
            new Warehouse(place).claims().claimOrigin(many.folderOf(source), source.qualifiedName(), whole);
            origins.put(route, whole);
        }
    }

    /** Where rejects go that have no table; null if there is no warehouse. */
    @Nullable
    Route quarantine() {
        return ingestion.target() instanceof Target.ManyTables
                ? route(new Warehouse(place).quarantine(), TableWrite.Turn.QUARANTINE, null)
                        .created()
                : null;
    }

    private Route table(SourceTable source) {
        Storage table =
                ingestion.target() instanceof Target.ManyTables many ? place.child(many.folderOf(source)) : place;
        return route(table, TableWrite.Turn.TABLE, sharesTopics ? source : null);
    }

    private Route route(Storage table, TableWrite.Turn turn, @Nullable SourceTable source) {
        return routes.computeIfAbsent(table.location(), location -> {
            Map<String, String> settings = new HashMap<>(ingestion.decoder().toMap());
            settings.put(Positions.BROKERS, ingestion.kafka().brokers());
            if (source != null) {
                settings.put(Positions.SOURCE, source.qualifiedName());
            }
            return new Route(table, turn, settings, this);
        });
    }
}
