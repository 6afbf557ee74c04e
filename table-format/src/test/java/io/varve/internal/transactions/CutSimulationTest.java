package io.varve.internal.transactions;

import static io.varve.internal.transactions.SimulatedSource.EVENTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.encoding.Json;
import io.varve.internal.transactions.SimulatedSource.Sent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * Drives a cut over partitions that lag, a connector that sends changes again, and a job that crashes between two tables'
 * commits and then starts from an old note or none. Every warehouse snapshot must be a state that the source had.
 */
class CutSimulationTest {
    @Test
    void everyWarehouseSnapshotIsTheSourceAfterSomeTransaction() {
        long first = Long.getLong("varve.firstSeed", 0);
        int seeds = Integer.getInteger("varve.simulations", 200);
        long moves = 0;
        for (long seed = first; seed < first + seeds; seed++) {
            moves += new Run(seed).run();
        }
        assertThat(moves).isGreaterThan(3L * seeds);
    }

    private static final class Run {
        private final long seed;
        private final Random random;
        private final SimulatedSource source;
        private final List<KafkaPartition> all;

        /** How much of each partition has reached Kafka, how much the cut has been given, and how much is committed. */
        private final Map<KafkaPartition, Long> arrived = new HashMap<>();

        private final Map<KafkaPartition, Long> given = new HashMap<>();
        private final Map<KafkaPartition, Long> committed = new HashMap<>();
        private final Map<String, Integer> lake = new TreeMap<>();
        private final List<byte[]> notes = new ArrayList<>();
        private Cut cut;
        private int shown = -1;
        private int moves;

        Run(long seed) {
            this.seed = seed;
            random = new Random(seed);
            source = new SimulatedSource(random, 60);
            all = new ArrayList<>(source.partitions);
            all.add(EVENTS);
            for (KafkaPartition partition : all) {
                // Nothing counts a snapshot's rows, so no cut can tell that some have yet to reach Kafka.
                arrived.put(
                        partition,
                        source.kafka.get(partition).stream()
                                .filter(sent ->
                                        sent.stamp() != null && sent.stamp().isLoose())
                                .count());
                committed.put(partition, 0L);
            }
        }

        int run() {
            restart();
            KafkaPartition slow = all.get(0);
            for (int step = 0; step < 600; step++) {
                slow = random.nextInt(100) == 0 ? all.get(random.nextInt(all.size())) : slow;
                KafkaPartition partition = all.get(random.nextInt(all.size()));
                if (!partition.equals(slow)) {
                    arrive(partition, random.nextInt(partition.equals(EVENTS) ? 12 : 5));
                }
                give(all.get(random.nextInt(all.size())), random.nextInt(20));
                if (random.nextInt(5) == 0) {
                    noteEnds();
                }
                cut.advance();
                assertThat(cut.takeFlaws()).as("seed %d", seed).isEmpty();
                if (random.nextInt(30) == 0) {
                    notes.add(cut.toJson().toBytes());
                }
                if (random.nextInt(4) == 0 && !commit(random.nextInt(25) == 0)) {
                    restart();
                }
            }
            for (KafkaPartition partition : all) {
                arrive(partition, Integer.MAX_VALUE);
                give(partition, Integer.MAX_VALUE);
            }
            noteEnds();
            noteEnds();
            cut.advance();
            commit(false);
            assertThat(cut.isWhole()).as("seed %d", seed).isTrue();
            assertThat(cut.waitsFor()).as("seed %d", seed).isNull();
            assertThat(lake).as("seed %d", seed).isEqualTo(source.states.get(source.states.size() - 1));
            source.partitions.forEach(partition ->
                    assertThat(committed).as("seed %d", seed).containsEntry(partition, arrived.get(partition)));
            return moves;
        }

        private void restart() {
            int note = random.nextInt(notes.size() + 1);
            cut = note == notes.size() ? new Cut() : Cut.fromJson(Json.parse(notes.get(note)));
            source.partitions.forEach(partition -> given.put(partition, cut.open(partition, 0, arrived.get(EVENTS))));
            given.put(EVENTS, cut.openEvents(0));
        }

        private void arrive(KafkaPartition partition, int count) {
            arrived.put(partition, Math.min(source.kafka.get(partition).size(), arrived.get(partition) + count));
        }

        private void give(KafkaPartition partition, int count) {
            long to = Math.min(arrived.get(partition), given.get(partition) + count);
            for (long offset = given.get(partition); offset < to; offset++) {
                Sent sent = source.kafka.get(partition).get((int) offset);
                Stamp stamp = sent.stamp();
                End end = sent.end();
                if (sent.begin() != null) {
                    cut.addBegin(sent.begin());
                } else if (end != null) {
                    cut.addEnd(new End(offset, end.name(), end.transaction(), end.millis(), end.counts()));
                } else {
                    cut.add(
                            partition,
                            new Stamp(
                                    stamp.kind(),
                                    offset,
                                    stamp.table(),
                                    stamp.millis(),
                                    stamp.transaction(),
                                    stamp.step(),
                                    stamp.order()));
                }
            }
            given.put(partition, to);
            cut.skipEventsTo(given.get(EVENTS));
        }

        private void noteEnds() {
            Map<KafkaPartition, Long> ends = new HashMap<>(arrived);
            long endOfEvents = ends.remove(EVENTS);
            cut.noteEnds(ends, endOfEvents);
        }

        /** Commits topic by topic, as a job does once no table is ahead of the cut. Returns false after a crash. */
        private boolean commit(boolean crash) {
            Map<KafkaPartition, Long> offsets = cut.offsets();
            if (source.partitions.stream().anyMatch(partition -> offsets.get(partition) < committed.get(partition))) {
                return true;
            }
            String lastTopic = source.partitions
                    .get(random.nextInt(source.partitions.size()))
                    .topic();
            for (KafkaPartition partition : source.partitions) {
                if (crash && partition.topic().compareTo(lastTopic) > 0) {
                    return false;
                }
                source.kafka
                        .get(partition)
                        .subList(
                                committed.get(partition).intValue(),
                                offsets.get(partition).intValue())
                        .forEach(sent -> SimulatedSource.apply(lake, sent.row(), sent.value()));
                committed.put(partition, offsets.get(partition));
            }
            if (cut.isWhole()) {
                int state = source.states.lastIndexOf(lake);
                assertThat(state).as("seed %d shows %s", seed, lake).isGreaterThanOrEqualTo(Math.max(0, shown));
                moves += state > shown ? 1 : 0;
                shown = state;
            }
            return !crash;
        }
    }
}
