package io.varve.internal.transactions;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * A database with a connector that crashes. It gives what Kafka ends up holding, and the database's state after each
 * transaction. A crash loses the last messages of some partitions, and the connector goes back to before the first loss.
 */
final class SimulatedSource {
    static final KafkaPartition EVENTS = new KafkaPartition("db.transaction", 0);

    /** A BEGIN has only {@code begin}, an END only {@code end}. A null {@code value} deletes the row. */
    record Sent(KafkaPartition partition, Transaction begin, End end, Stamp stamp, String row, Integer value) {}

    final Map<KafkaPartition, List<Sent>> kafka = new HashMap<>();
    final List<KafkaPartition> partitions = new ArrayList<>();
    final List<Map<String, Integer>> states = new ArrayList<>();

    private final Random random;
    private final boolean postgres;
    private final boolean shared;
    private final int width;
    private final List<Sent> stream = new ArrayList<>();
    private final Map<String, Integer> rows = new TreeMap<>();
    private long position = 100;
    private int serial;

    SimulatedSource(Random random, int transactions) {
        this.random = random;
        postgres = random.nextBoolean();
        shared = random.nextInt(3) == 0;
        width = 1 + random.nextInt(3);
        for (String topic : shared ? List.of("db.all") : List.of("db.s.a", "db.s.b", "db.s.c")) {
            for (int number = 0; number < width; number++) {
                partitions.add(new KafkaPartition(topic, number));
                kafka.put(new KafkaPartition(topic, number), new ArrayList<>());
            }
        }
        kafka.put(EVENTS, new ArrayList<>());
        for (String table : List.of("s.a", "s.b", "s.c")) {
            for (int key = 0; key < 4; key++) {
                boolean last = table.equals("s.c") && key == 3;
                write(table, key, 0, Stamp.of(last ? Stamp.Kind.LAST_LOOSE : Stamp.Kind.LOOSE, 0, table, 1));
            }
        }
        states.add(Map.copyOf(rows));
        int streamedFrom = stream.size();
        for (int i = 0; i < transactions; i++) {
            commit(i);
        }
        deliver(streamedFrom);
    }

    /** PostgreSQL's ids are in no order, and its changes know only the commit before theirs. */
    private void commit(int number) {
        long before = position;
        position += 100;
        Transaction whole = postgres
                ? new Transaction("", 1000 + (number ^ 5), position)
                : new Transaction("server:", position, position);
        Transaction own = postgres ? new Transaction("", whole.id(), before + 1) : whole;
        stream.add(new Sent(EVENTS, own, null, null, null, null));
        Map<String, Long> counts = new HashMap<>();
        long step = before - 50;
        long order = 0;
        for (int left = random.nextInt(random.nextInt(10) == 0 ? 30 : 5); left > 0; left--) {
            String table = List.of("s.a", "s.b", "s.c", "s.elsewhere").get(random.nextInt(4));
            step++;
            // The two halves of a key change share their step.
            for (int half = random.nextInt(5) == 0 ? 0 : 1; half < 2; half++) {
                counts.merge(table, 1L, Long::sum);
                Stamp stamp = new Stamp(Stamp.Kind.COUNTED, 0, table, 10 + number, own, step, ++order);
                if (!table.equals("s.elsewhere")) {
                    write(table, random.nextInt(6), half == 0 ? null : Integer.valueOf(++serial), stamp);
                }
            }
        }
        stream.add(new Sent(EVENTS, null, new End(0, "t" + number, whole, 10 + number, counts), null, null, null));
        states.add(Map.copyOf(rows));
    }

    private void write(String table, int key, Integer value, Stamp stamp) {
        KafkaPartition partition = new KafkaPartition(shared ? "db.all" : "db." + table, key % width);
        String row = table + key;
        apply(rows, row, value);
        stream.add(new Sent(partition, null, null, stamp, row, value));
        if (value == null) {
            stream.add(new Sent(partition, null, null, Stamp.of(Stamp.Kind.OTHER, 0, "", 0), row, null));
        }
    }

    static void apply(Map<String, Integer> rows, String row, Integer value) {
        rows.compute(row, (same, old) -> value);
    }

    private void deliver(int streamedFrom) {
        int from = 0;
        for (int crashes = random.nextInt(5); crashes > 0 && from < stream.size() - 1; crashes--) {
            int earliest = Math.max(from, streamedFrom);
            int crash = earliest + random.nextInt(stream.size() - earliest);
            int acknowledged = Math.max(earliest, crash - random.nextInt(40));
            Map<KafkaPartition, Integer> lostFrom = new HashMap<>();
            for (int i = from; i < crash; i++) {
                Sent sent = stream.get(i);
                if (i
                        < lostFrom.computeIfAbsent(
                                sent.partition, unused -> acknowledged + random.nextInt(crash - acknowledged + 1))) {
                    kafka.get(sent.partition).add(sent);
                }
            }
            from = acknowledged;
            while (stream.get(from).begin == null) {
                from--;
            }
        }
        stream.subList(from, stream.size())
                .forEach(sent -> kafka.get(sent.partition).add(sent));
    }
}
