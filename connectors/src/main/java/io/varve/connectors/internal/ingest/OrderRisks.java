package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.kafka.Extent;
import io.varve.connectors.internal.kafka.KeySample;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.TableRules;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Warehouse;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Leaves a notice on a table that has no order-by, when the changes of one key may reach it from two Kafka partitions and
 * so in either order. That happens when a topic gains partitions during a backlog, and when an update changes a key.
 */
final class OrderRisks {
    private static final Logger LOG = LoggerFactory.getLogger(OrderRisks.class);
    private static final String PARTITIONS_ADDED = "partitions-added";
    private static final String KEY_CHANGE = "key-change";
    private static final String WAY_ON = "Give the table an order: varve alter TABLE --add \"pos STRING METADATA FROM"
            + " 'source.position'\" --order-by pos. A version column of the row will do too. "
            + "Then mend its rows with `varve resync` and a new snapshot.";

    private final Ingestion ingestion;
    private final SourceRoutes routes;
    private final Map<String, Integer> partitionCounts = new HashMap<>();

    /** By topic, the notice for each table that this reader makes or feeds from it. */
    private final Map<String, Notice> suspectTopics = new HashMap<>();

    /** By kind, the tables that this reader has dealt with. */
    private final Map<String, Set<String>> told = new HashMap<>();

    OrderRisks(Ingestion ingestion, SourceRoutes routes) {
        this.ingestion = ingestion;
        this.routes = routes;
    }

    void noteTopics(Collection<Topic> topics) {
        topics.forEach(topic -> partitionCounts.put(topic.name(), topic.partitions()));
    }

    /**
     * Looks for keys that have moved between partitions, in the unread messages of the topics whose last partition
     * belongs to this reader. If a table has offsets but none for that partition, the topic has grown. If the table has
     * no offsets yet, only a sample of the keys can show that.
     */
    void inspect(List<Topic> topics, Map<TopicPartition, Extent> extents) {
        Map<Topic, Map<TopicPartition, Extent>> unread = new HashMap<>();
        Set<Topic> grown = new HashSet<>();
        Map<Topic, Snapshot> found = new ConcurrentHashMap<>();
        SideBySide.forEach(topics, routes.parallelism(), topic -> {
            Snapshot stored = topic.partitions() == 1 ? null : stored(topic);
            if (stored != null) {
                found.put(topic, stored);
            }
        });
        for (Topic topic : topics) {
            Snapshot stored = found.get(topic);
            Map<Integer, Long> offsets =
                    stored == null ? Map.of() : stored.position(topic.name()).offsets();
            boolean mayMatter = stored == null || Warehouse.isHidden(stored) || dependsOnArrival(stored);
            if (topic.partitions() == 1 || !mayMatter || offsets.containsKey(topic.partitions() - 1)) {
                continue;
            }
            Map<TopicPartition, Extent> backlog = new HashMap<>();
            for (TopicPartition partition : topic.allPartitions()) {
                Extent held = Objects.requireNonNull(extents.get(partition));
                long from = Math.max(held.first(), offsets.getOrDefault(partition.partition(), 0L));
                if (from < held.end()) {
                    backlog.put(partition, new Extent(from, held.end(), held.epoch()));
                }
            }
            if (backlog.keySet().stream().anyMatch(partition -> offsets.containsKey(partition.partition()))) {
                grown.add(topic);
            }
            if (grown.contains(topic) || backlog.size() > 1) {
                unread.put(topic, backlog);
            }
        }
        KeySample.read(ingestion.kafka(), unread, (topic, sample) -> {
            if (sample.showsMovedKeys() || (grown.contains(topic) && !sample.rulesOutMovedKeys())) {
                suspect(topic, grown.contains(topic));
            }
        });
    }

    /** What holds the topic's offsets: its table, or its mark if it carries many tables. */
    private @Nullable Snapshot stored(Topic topic) {
        Warehouse warehouse = routes.warehouse();
        Storage holder = warehouse != null && ingestion.sharesTopics()
                ? warehouse.mark(topic.name())
                : routes.tableOf(SourceTable.of(topic.name()));
        return Log.exists(holder) ? routes.open(holder).cached() : null;
    }

    private void suspect(Topic topic, boolean grown) {
        String cause = grown
                ? "Topic %s grew to %s partitions while the table had a backlog."
                : "Topic %s has keys that moved between its %s partitions, as when partitions are added.";
        Notice notice = Notice.of(
                PARTITIONS_ADDED,
                1,
                Instant.now(),
                cause.formatted(topic.name(), topic.partitions())
                        + " An older change of a key may have overwritten a newer one.",
                WAY_ON);
        suspectTopics.put(topic.name(), notice);
        Storage place = ingestion.target().storage();
        for (Log log : ingestion.sharesTopics() ? Warehouse.readableAt(place) : List.<Log>of()) {
            if (!Warehouse.isHidden(log.cached()) && log.cached().topics().containsKey(topic.name())) {
                tell(log.storage(), notice);
            }
        }
        Storage own = routes.tableOf(SourceTable.of(topic.name()));
        if (!ingestion.sharesTopics() && Log.exists(own)) {
            tell(own, notice);
        }
    }

    /** Hears of each message that has become changes of a table. */
    void check(Message message, Changes<?> changes, SourceRoute route) {
        Notice moved = suspectTopics.isEmpty() ? null : suspectTopics.get(message.topic());
        if (moved != null) {
            tell(route, moved);
        }
        if (changes.changesKey()
                && partitionCounts.getOrDefault(message.topic(), 1) > 1
                && !wasTold(route.storage(), KEY_CHANGE)) {
            String text =
                    "An update changed a row's key (topic %s, partition %s, offset %s). If the topic is partitioned by key,"
                            + " the row's other changes are in another partition, so its old key may have stayed, or its new one be out of date.";
            tell(
                    route,
                    Notice.of(
                            KEY_CHANGE,
                            1,
                            Instant.now(),
                            text.formatted(message.topic(), message.partition(), message.offset()),
                            "If all of this table's messages go to one partition, nothing is wrong. Otherwise: "
                                    + WAY_ON));
        }
    }

    private boolean wasTold(Storage table, String kind) {
        return told.getOrDefault(kind, Set.of()).contains(table.location());
    }

    private void tell(Storage table, Notice notice) {
        if (!wasTold(table, notice.kind())) {
            tell(routes.open(table), notice, Log::note);
        }
    }

    private void tell(SourceRoute route, Notice notice) {
        if (!wasTold(route.storage(), notice.kind())) {
            tell(routes.logs().get(route.storage().location()), notice, route::note);
        }
    }

    private void tell(Log log, Notice notice, BiConsumer<Log, Notice> store) {
        String table = log.storage().location();
        if (dependsOnArrival(log.cached())) {
            store.accept(log, notice);
            LOG.warn("{}: {} {}", table, notice.message(), notice.advice());
        }
        told.computeIfAbsent(notice.kind(), kind -> new HashSet<>()).add(table);
    }

    private static boolean dependsOnArrival(Snapshot table) {
        return table.schema().orderBy().isEmpty() && table.rules().mode() != TableRules.Mode.LOG;
    }
}
