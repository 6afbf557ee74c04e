package io.varve.internal.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.varve.internal.encoding.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The outcomes of what counts alone cannot settle. Table a has two partitions, and table b has one. */
class CutTest {
    private static final KafkaPartition A0 = new KafkaPartition("db.s.a", 0);
    private static final KafkaPartition A1 = new KafkaPartition("db.s.a", 1);
    private static final KafkaPartition B = new KafkaPartition("db.s.b", 0);

    private final Map<KafkaPartition, Long> ends = new HashMap<>(Map.of(A0, 0L, A1, 0L, B, 0L));
    private final Cut cut = new Cut();
    private long events;

    @BeforeEach
    void open() {
        ends.keySet().forEach(partition -> cut.open(partition, 0, 0));
        settle();
    }

    @Test
    void changesThatAreLateAreWaitedForHoweverLongKafkaIsQuiet() {
        change(A0, 1, 1);
        end(1, Map.of("s.a", 2L));
        settle();
        assertCut(0, 0, 0);
        assertThat(cut.waitsFor()).isEqualTo(new Wait.ForChanges("t1", "s.a", 1, 2));
        change(A1, 1, 2);
        assertCut(1, 1, 0);
    }

    @Test
    void changesAreMissingOnceEachOfTheirPartitionsShowsALaterOne() {
        change(A0, 1, 1);
        end(1, Map.of("s.a", 2L));
        change(A0, 2, 1);
        change(A1, 2, 2);
        settle();
        assertCut(1, 0, 0);
        assertThat(cut.takeFlaws()).containsExactly(entry(new Flaw(Flaw.Kind.MISSING, "s.a"), 1L));
        assertThat(cut.isWhole()).isFalse();
        end(2, Map.of("s.a", 2L));
        assertCut(2, 1, 0);
        assertThat(cut.isWhole()).isTrue();
    }

    @Test
    void changesInAPartitionThatWasJustAddedAreNotMissing() {
        change(A0, 1, 1);
        end(1, Map.of("s.a", 2L));
        change(A0, 2, 1);
        change(A1, 2, 2);
        assertCut(0, 0, 0);
        assertThat(cut.wantsEnds()).isTrue();

        KafkaPartition added = new KafkaPartition("db.s.a", 2);
        ends.put(added, cut.open(added, 0, events));
        change(added, 1, 2);
        settle();
        assertThat(cut.offsets()).isEqualTo(Map.of(A0, 1L, A1, 0L, added, 1L, B, 0L));
        assertThat(cut.isWhole()).isTrue();
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void tableThatIsFilteredOutIsNotWaitedForThoughATopicIsNamedAfterIt() {
        add(B, Stamp.of(Stamp.Kind.OTHER, 0, "s.b", 0));
        assertCut(0, 0, 1);
        Cut resumed = Cut.fromJson(Json.parse(cut.toJson().toBytes()));
        for (Cut each : List.of(cut, resumed)) {
            each.add(A0, new Stamp(Stamp.Kind.COUNTED, 0, "s.a", 1, transaction(1), 2, 2));
            each.addEnd(new End(0, "t1", transaction(1), 1, Map.of("s.a", 1L, "s.b", 1L)));
            each.advance();
            assertThat(each.offsets()).isEqualTo(Map.of(A0, 1L, A1, 0L, B, 1L));
            assertThat(each.takeFlaws()).isEmpty();
        }
    }

    @Test
    void snapshotsFirstTableNeedsALastRowOnlyIfItHasSeveral() {
        add(A0, Stamp.of(Stamp.Kind.FIRST_OF_SNAPSHOT, 0, "s.a", 5));
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "s.b", 5));
        cut.advance();
        settle();
        assertThat(cut.isWhole()).isTrue();

        add(A1, Stamp.of(Stamp.Kind.LOOSE, 0, "s.a", 6));
        add(A0, Stamp.of(Stamp.Kind.FIRST_OF_SNAPSHOT, 1, "s.a", 6));
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 1, "s.b", 6));
        settle();
        assertThat(cut.isWhole()).isFalse();
    }

    @Test
    void waiverCoversOnlyTheTransactionsThatHadEnded() {
        change(A0, 1, 1);
        end(1, Map.of("s.a", 2L));
        cut.waive(events);
        change(A0, 2, 1);
        end(2, Map.of("s.a", 2L));
        settle();
        assertCut(1, 0, 0);
        assertThat(cut.takeFlaws()).containsOnlyKeys(new Flaw(Flaw.Kind.MISSING, "s.a"));
    }

    @Test
    void unreadableMessageStandsInForOneChangeOfItsOwnTable() {
        add(A0, Stamp.of(Stamp.Kind.UNREADABLE, 0, "", 0));
        change(B, 1, 2);
        end(1, Map.of("s.a", 1L, "s.b", 1L));
        change(B, 2, 2);
        end(2, Map.of("s.a", 1L, "s.b", 1L));
        settle();
        assertCut(1, 0, 1);
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void junkBeforeAWholeTransactionExcusesNoLaterOne() {
        add(A0, Stamp.of(Stamp.Kind.UNREADABLE, 0, "", 0));
        change(A0, 1, 1);
        end(1, Map.of("s.a", 1L));
        change(B, 2, 2);
        end(2, Map.of("s.a", 1L, "s.b", 1L));
        settle();
        assertCut(2, 0, 0);
    }

    @Test
    void tableInNoTopicIsLeftOutAndReportedIfItsChangesComeAfterAll() {
        change(B, 1, 1);
        end(1, Map.of("s.b", 1L, "s.c", 1L));
        assertCut(0, 0, 0);
        settle();
        assertCut(0, 0, 1);
        KafkaPartition late = new KafkaPartition("db.s.c", 0);
        ends.put(late, cut.open(late, 0, events));
        change(late, 1, 2);
        cut.advance();
        assertThat(cut.offsets()).containsEntry(late, 1L);
        assertThat(cut.takeFlaws()).containsOnlyKeys(new Flaw(Flaw.Kind.LATE, "s.c"));
    }

    @Test
    void transactionThatTheConnectorResumedCountsOnlyItsRestAndWaitsForKafkasEnds() {
        cut.addBegin(transaction(1));
        change(A0, 1, 1);
        change(A0, 1, 2);
        cut.addBegin(transaction(1));
        end(1, Map.of("s.a", 2L));
        assertCut(0, 0, 0);
        add(A0, new Stamp(Stamp.Kind.COUNTED, 2, "s.a", 1, transaction(1), 2, 1));
        add(A1, new Stamp(Stamp.Kind.COUNTED, 0, "s.a", 1, transaction(1), 3, 2));
        settle();
        assertCut(3, 1, 0);
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void repeatsThatStopShortAreReported() {
        for (int number : List.of(1, 2, 1, 3)) {
            change(B, number, 1);
            end(number, Map.of("s.b", 1L));
        }
        assertCut(0, 0, 4);
        assertThat(cut.takeFlaws()).containsOnlyKeys(new Flaw(Flaw.Kind.PARTLY_REPEATED, "s.b"));
    }

    @Test
    void snapshotIsWholeOnlyAfterItsLastRow() {
        add(A0, Stamp.of(Stamp.Kind.LOOSE, 0, "s.a", 5));
        settle();
        assertCut(1, 0, 0);
        assertThat(cut.isWhole()).isFalse();
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "s.b", 5));
        assertCut(1, 0, 1);
        assertThat(cut.isWhole()).isFalse();
        settle();
        assertThat(cut.isWhole()).isTrue();
    }

    @Test
    void transactionOfAnotherTableDoesNotEndASnapshotWhoseTopicLags() {
        add(A0, Stamp.of(Stamp.Kind.FIRST_OF_TABLE, 0, "s.a", 5));
        change(B, 6, 1);
        end(6, Map.of("s.b", 1L));
        settle();
        assertThat(cut.isWhole()).isFalse();
        add(A1, Stamp.of(Stamp.Kind.LAST_OF_TABLE, 0, "s.a", 5));
        settle();
        assertThat(cut.isWhole()).isTrue();
    }

    @Test
    void rowsOfASnapshotThatSeemedWholeAreReportedAlsoAfterARestart() {
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "s.b", 5));
        cut.advance();
        settle();
        assertThat(cut.isWhole()).isTrue();
        assertThat(cut.takeFlaws()).isEmpty();
        for (Cut each : List.of(Cut.fromJson(Json.parse(cut.toJson().toBytes())), cut)) {
            each.add(A0, Stamp.of(Stamp.Kind.LOOSE, 0, "s.a", 4));
            each.add(A0, Stamp.of(Stamp.Kind.LOOSE, 1, "s.a", 5));
            each.advance();
            assertThat(each.isWhole()).isFalse();
            assertThat(each.takeFlaws()).containsExactly(entry(new Flaw(Flaw.Kind.LATE, "s.a"), 2L));
        }
        ends.put(A0, 2L);
        settle();
        assertThat(cut.isWhole()).isTrue();
    }

    @Test
    void lastTableOfASnapshotIsLateThoughItHasALaterTime() {
        add(A0, Stamp.of(Stamp.Kind.FIRST_OF_SNAPSHOT, 0, "s.a", 5));
        change(A0, 8, 1);
        end(8, Map.of("s.a", 1L));
        cut.advance();
        settle();
        assertThat(cut.isWhole()).isTrue();
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "s.b", 6));
        cut.advance();
        assertThat(cut.takeFlaws()).containsOnlyKeys(new Flaw(Flaw.Kind.LATE, "s.b"));
    }

    @Test
    void newAndIncrementalSnapshotsAreNotLateEvenBehindLaterTransactions() {
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 0, "s.b", 5));
        change(A0, 9, 1);
        end(9, Map.of("s.a", 1L));
        cut.advance();
        settle();
        assertThat(cut.isWhole()).isTrue();
        add(B, Stamp.of(Stamp.Kind.INCREMENTAL, 1, "s.b", 5));
        add(B, Stamp.of(Stamp.Kind.LOOSE, 2, "s.b", 7));
        add(B, Stamp.of(Stamp.Kind.LAST_LOOSE, 3, "s.b", 7));
        assertCut(1, 0, 4);
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void truncateIsReportedIfAWholeCutHadALaterTransaction() {
        change(A0, 6, 1);
        end(6, Map.of("s.a", 1L));
        assertCut(1, 0, 0);
        for (Cut each : List.of(Cut.fromJson(Json.parse(cut.toJson().toBytes())), cut)) {
            each.add(B, Stamp.of(Stamp.Kind.TRUNCATE, 0, "s.b", 5));
            each.advance();
            assertThat(each.takeFlaws()).containsExactly(entry(new Flaw(Flaw.Kind.LATE, "s.b"), 1L));
        }
    }

    @Test
    void truncateThatComesWithLaterTransactionsOrIsSentAgainIsNotLate() {
        add(B, Stamp.of(Stamp.Kind.TRUNCATE, 0, "s.b", 5));
        change(A0, 6, 1);
        end(6, Map.of("s.a", 1L));
        assertCut(1, 0, 1);
        settle();
        assertThat(cut.isWhole()).isTrue();
        add(B, Stamp.of(Stamp.Kind.TRUNCATE, 1, "s.b", 5));
        add(B, Stamp.of(Stamp.Kind.TRUNCATE, 2, "s.b", 7));
        assertCut(1, 0, 3);
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void changesWhoseEndsHaveExpiredPassUpToTheFirstEnd() {
        change(A0, 1, 1);
        change(A1, 2, 1);
        change(A1, 3, 1);
        change(A1, 4, 1);
        events = cut.openEvents(10);
        end(3, Map.of("s.a", 1L));
        settle();
        assertCut(1, 2, 0);
        assertThat(cut.isWhole()).isTrue();
        assertThat(cut.takeFlaws()).isEmpty();
    }

    @Test
    void endsWhoseChangesHaveExpiredArePassedButNoLaterOnes() {
        end(1, Map.of("s.b", 1L));
        ends.put(B, cut.open(B, 7, events));
        change(A0, 2, 1);
        end(2, Map.of("s.a", 1L, "s.b", 1L));
        settle();
        assertCut(0, 0, 7);
        assertThat(cut.waitsFor()).isEqualTo(new Wait.ForChanges("t2", "s.b", 0, 1));
    }

    @Test
    void positionsThatStartAgainAtALaterTimeAreNoRepeats() {
        change(B, 9, 1);
        end(9, Map.of("s.b", 1L));
        add(B, new Stamp(Stamp.Kind.COUNTED, 1, "s.b", 60_000, transaction(1), 1, 1));
        assertCut(0, 0, 1);
        cut.addEnd(new End(events++, "t1", transaction(1), 60_000, Map.of("s.b", 1L)));
        assertCut(0, 0, 2);
        assertThat(cut.takeFlaws()).isEmpty();
    }

    private static Transaction transaction(int number) {
        return new Transaction("server:", number, number);
    }

    private void change(KafkaPartition partition, int number, int order) {
        String table = partition.topic().substring("db.".length());
        add(
                partition,
                new Stamp(Stamp.Kind.COUNTED, ends.get(partition), table, number, transaction(number), order, order));
    }

    private void add(KafkaPartition partition, Stamp stamp) {
        cut.add(partition, stamp);
        ends.put(partition, stamp.offset() + 1);
    }

    private void end(int number, Map<String, Long> counts) {
        cut.addEnd(new End(events++, "t" + number, transaction(number), number, counts));
        cut.skipEventsTo(events);
    }

    private void settle() {
        cut.noteEnds(ends, events);
        cut.noteEnds(ends, events);
        cut.advance();
    }

    private void assertCut(long a0, long a1, long b) {
        cut.advance();
        assertThat(cut.offsets()).isEqualTo(Map.of(A0, a0, A1, a1, B, b));
    }
}
