package io.varve.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.delta.Rejects;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.read.Filter;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Reset;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.warehouse.Warehouse;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One seed drives two jobs with changing filters over a warehouse, while Kafka drops old messages and a person alters,
 * drops, resets, rewinds and restores tables. Any call to the store may fail or lose its reply. After each step law 4 is
 * checked: a table claims an offset only if it holds every message of its own below it, or a person told it to skip them.
 * With odd seeds the sources truncate their tables too, and a table that has caught up must lack all earlier rows.
 */
final class WarehouseSimulation implements MemoryStorage.Faults {
    private static final int STEPS = 250;
    private static final List<String> TABLES = List.of("plain", "partitioned", "copied", "own");

    private final Random random;
    private final UnaryOperator<TableWrite> tamper;
    private final MemoryStorage store = MemoryStorage.empty().with(this);
    private final Warehouse warehouse;
    private final List<SimulatedTopic> topics = List.of(
            new SimulatedTopic("binlog", "plain", "partitioned", "copied"), new SimulatedTopic("db.own", "own"));
    private final SimulatedJob[] jobs = new SimulatedJob[2];
    private final boolean expires;
    private final boolean withJunk;
    private final boolean withTruncates;

    /** By table and partition, the offset below which a person has given messages up. */
    private final Map<List<Object>, Long> skipped = new HashMap<>();

    /** The tables whose offsets a person has moved, so that they may count a message twice. */
    private final Set<String> moved = new HashSet<>();

    private final Map<String, Map<String, byte[]>> backups = new HashMap<>();
    private final Map<String, Set<Integer>> rowsByCommit = new HashMap<>();
    private int faultPercent;
    private int jobsStarted;

    /** {@code tamper} may plant a fault in what the readers send to be committed. */
    WarehouseSimulation(long seed, UnaryOperator<TableWrite> tamper) {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.tamper = tamper;
        expires = random.nextBoolean();
        withJunk = random.nextInt(3) == 0;
        withTruncates = seed % 2 == 1;
        MemoryFolders.STORE.set(store);
        warehouse = new Warehouse(Storages.open("memory:/lake"));
    }

    static TableDefinition definitionOf(String table) {
        TableDefinition plain = TableDefinition.of(List.of(Column.of("id", DataType.INT)), List.of("id"))
                .withBuckets(2);
        return switch (table) {
            case "partitioned" ->
                plain.withPartitions(List.of(new Partition(Partition.Transform.TRUNCATE, "id", 1000)));
            case "copied" -> plain.withOptions(Map.of("table-type", "copy-on-write"));
            default -> plain;
        };
    }

    void run() {
        int faults = any(List.of(0, 0, 1));
        for (int step = 0; step < STEPS; step++) {
            int files = store.files().size();
            faultPercent = faults;
            step();
            faultPercent = 0;
            // Every change to a table adds or removes files.
            if (store.files().size() != files) {
                TABLES.forEach(table -> check(table, false));
            }
        }
        mendAndCatchUp();
    }

    private void step() {
        int dice = random.nextInt(100);
        int slot = random.nextInt(4) == 0 ? 1 : 0;
        if (dice < 15) {
            SimulatedTopic topic = any(topics);
            IntStream.range(0, 4).forEach(unused -> topic.produce(random, withJunk, withTruncates));
        } else if (dice < 90) {
            try {
                work(slot, dice);
            } catch (VarveException stopped) {
                jobs[slot] = null;
            }
        } else {
            try {
                intervene(any(TABLES));
            } catch (VarveException refused) {
                // It may have been cut short anywhere. The checks say whether the tables are still right.
            }
        }
    }

    private void work(int slot, int dice) {
        if (jobs[slot] == null || dice < 18) {
            Set<String> included =
                    TABLES.stream().filter(table -> random.nextInt(3) > 0).collect(Collectors.toSet());
            jobs[slot] = null;
            jobs[slot] = start(included, any(List.of(SimulatedJob.OnError.values())));
        } else if (dice < 45) {
            jobs[slot].readSome(random);
        } else if (withTruncates && dice < 53) {
            jobs[slot].applyEvents();
        } else {
            jobs[slot].commitOne();
        }
    }

    private SimulatedJob start(Set<String> included, SimulatedJob.OnError onError) {
        SimulatedJob job = new SimulatedJob("job-" + (1000 + jobsStarted++), warehouse, included, onError, tamper);
        topics.forEach(topic -> job.start(topic, random.nextBoolean()));
        return job;
    }

    private void intervene(String name) {
        SimulatedTopic topic = topicOf(name);
        Storage table = warehouse.storage().child(name);
        String folder = "lake/" + name + "/";
        switch (random.nextInt(12)) {
            case 0, 1 -> alter(table);
            case 2 ->
                Compactor.foldThrough(Log.open(table), Log.open(table).cached().version());
            case 3 -> warehouse.drop(name);
            case 4 -> filesIn(folder).clear();
            case 5 -> backups.put(name, new HashMap<>(filesIn(folder)));
            case 6 -> {
                if (backups.containsKey(name)) {
                    // Files that a running job has written stay, as they do when a backup is unpacked over the table.
                    filesIn(folder + "_log/").clear();
                    store.files().putAll(backups.get(name));
                }
            }
            case 7 -> {
                moved.add(name);
                Log log = Log.open(table);
                Reset.rewind(log, log.at(random.nextInt((int) log.cached().version() + 1)));
            }
            case 8 -> reset(topic, random.nextBoolean() ? name : null, any(List.of("earliest", "latest", "available")));
            default -> {
                int partition = random.nextInt(SimulatedTopic.PARTITIONS);
                topic.dropBefore(partition, expires ? random.nextInt((int) topic.end(partition) + 1) : 0);
            }
        }
    }

    private static void alter(Storage table) {
        Log log = Log.open(table);
        Alterations.apply(
                log,
                List.of(new Alteration.Add(Column.of("c" + log.cached().schema().id(), DataType.INT))));
    }

    /** Resets one table, or with null the warehouse. */
    private void reset(SimulatedTopic topic, String table, String where) {
        Storage place = table == null
                ? warehouse.storage()
                : Log.open(warehouse.storage().child(table)).storage();
        Map<Integer, Long> offsets = new HashMap<>();
        for (int partition = 0; partition < SimulatedTopic.PARTITIONS; partition++) {
            offsets.put(partition, where.equals("latest") ? topic.end(partition) : topic.first(partition));
            for (String name : table == null ? topic.tables : List.of(table)) {
                skipped.merge(List.of(name, partition), offsets.get(partition), Math::max);
                moved.add(name);
            }
        }
        Reset reset = new Reset(
                place, Warehouse.tablesAt(place).stream().map(Log::open).toList(), topic.name);
        reset.forgetDropped();
        reset.to(new Reset.Goal() {
            @Override
            public TopicPosition from(TopicPosition held) {
                Map<Integer, Long> to = new HashMap<>(offsets);
                to.replaceAll((partition, offset) -> acceptsLoss() ? Math.max(offset, held.offset(partition)) : offset);
                return Positions.chosen("id", to, held.settings(), Map.of());
            }

            @Override
            public boolean acceptsLoss() {
                return where.equals("available");
            }
        });
    }

    /** One job takes every table to the end. It may refuse only if Kafka has dropped messages, and a reset mends that. */
    private void mendAndCatchUp() {
        for (String name : TABLES) {
            if (isBeingDropped(warehouse.storage().child(name))) {
                warehouse.drop(name);
            }
        }
        try {
            start(Set.copyOf(TABLES), SimulatedJob.OnError.QUARANTINE).catchUp();
        } catch (InvalidInputException lost) {
            assertThat(expires)
                    .as("Kafka has every message, and yet: %s", lost.getMessage())
                    .isTrue();
            topics.forEach(topic -> reset(topic, null, "available"));
            start(Set.copyOf(TABLES), SimulatedJob.OnError.QUARANTINE).catchUp();
        }
        TABLES.forEach(table -> check(table, true));
    }

    private void check(String name, boolean caughtUp) {
        Storage table = warehouse.storage().child(name);
        SimulatedTopic topic = topicOf(name);
        if (!Log.exists(table) || isBeingDropped(table)) {
            assertThat(caughtUp ? topic.messagesOf(name) : List.<SimulatedTopic.Message>of())
                    .as("the messages of %s, which does not exist", name)
                    .allMatch(message -> message.needsColumn()
                            || message.truncates()
                            || isSkipped(message)
                            || message.offset() < topic.first(message.partition()));
            return;
        }
        Log log = Log.open(table);
        Snapshot snapshot = log.cached();
        TopicPosition claimed = Positions.of(log).positions().getOrDefault(topic.name, TopicPosition.NONE);
        Set<Integer> rows = rowsByCommit.computeIfAbsent(snapshot.commitId(), unread -> keysOf(table, snapshot));
        Set<Integer> rejects = rejectsOf(topic, table);
        rejects.addAll(rejectsOf(topic, warehouse.storage().child("_quarantine")));
        boolean startedLate =
                hasNotice(snapshot, "missing-start") || (expires && hasNotice(snapshot, "truncate-in-doubt"));
        List<SimulatedTopic.Message> messages = topic.messagesOf(name);
        SimulatedTopic.Message truncate = messages.stream()
                .filter(SimulatedTopic.Message::truncates)
                .max(Comparator.comparingInt(SimulatedTopic.Message::position))
                .orElse(null);
        int truncatedAt = truncate == null ? 0 : truncate.position();
        for (SimulatedTopic.Message message : messages) {
            boolean told = message.position() <= truncatedAt
                    || isSkipped(message)
                    || (startedLate && message.offset() < topic.first(message.partition()));
            if (!told && (caughtUp || message.offset() < claimed.offset(message.partition()))) {
                assertThat(rows.contains(message.key()) || rejects.contains(message.key()))
                        .as("law 4: %s claims %s, and so must hold %s", name, claimed.offsets(), message)
                        .isTrue();
            }
        }
        if (caughtUp && !moved.contains(name)) {
            long[] counted = {0};
            log.read(
                    0, snapshot.version(), commit -> counted[0] += commit.edit().messages());
            // A truncate takes rows away, and one that comes before its table is counted by the topic's mark.
            long least = truncate == null
                    ? rows.size() + rejectsOf(topic, table).size()
                    : messages.stream()
                            .filter(message -> !message.truncates() && !rejects.contains(message.key()))
                            .filter(message -> message.offset() >= topic.first(message.partition()))
                            .count();
            assertThat(counted[0])
                    .as("law 4: the messages that %s counts", name)
                    .isBetween(least, truncate == null ? least : messages.size());
        }
        if (caughtUp
                && truncate != null
                && !isSkipped(truncate)
                && truncate.offset() >= topic.first(truncate.partition())) {
            assertThat(messages.stream()
                            .filter(message -> message.position() < truncatedAt && rows.contains(message.key())))
                    .as("law 1: the rows of %s from before %s", name, truncate)
                    .isEmpty();
        }
        if (caughtUp) {
            assertThat(keysOf(
                            table,
                            Compactor.foldThrough(log, snapshot.version()).visible()))
                    .as("law 2")
                    .isEqualTo(rows);
        }
    }

    private static boolean hasNotice(Snapshot snapshot, String kind) {
        return snapshot.alerts().notices().stream()
                .anyMatch(notice -> notice.kind().equals(kind));
    }

    private boolean isSkipped(SimulatedTopic.Message message) {
        return message.offset() < skipped.getOrDefault(List.of(message.table(), message.partition()), 0L);
    }

    private static boolean isBeingDropped(Storage table) {
        return Log.exists(table)
                && Log.open(table).cached().layout().writerFeatures().contains("dropped");
    }

    private static Set<Integer> keysOf(Storage table, Snapshot snapshot) {
        return Laws.scan(table, snapshot, Filter.NONE).keySet().stream()
                .map(key -> (Integer) key.get(0))
                .collect(Collectors.toSet());
    }

    private static Set<Integer> rejectsOf(SimulatedTopic topic, Storage table) {
        Set<Integer> keys = new HashSet<>();
        for (DataFile file : Log.exists(table) ? Log.open(table).cached().rejects() : List.<DataFile>of()) {
            Rejects.read(table, file).stream()
                    .filter(reject -> reject.topic().equals(topic.name))
                    .forEach(reject -> keys.add(
                            topic.at(reject.partition(), reject.offset()).key()));
        }
        return keys;
    }

    private SimulatedTopic topicOf(String table) {
        return topics.stream()
                .filter(topic -> topic.tables.contains(table))
                .findFirst()
                .orElseThrow();
    }

    private Map<String, byte[]> filesIn(String folder) {
        return store.files().subMap(folder, folder + Character.MAX_VALUE);
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    @Override
    public <T> T around(MemoryStorage.Call<T> call, boolean mayLandLate) throws IOException {
        if (faultPercent == 0 || random.nextInt(200) >= faultPercent) {
            return call.run();
        }
        if (random.nextBoolean()) {
            call.run();
        }
        throw new IOException("injected");
    }
}
