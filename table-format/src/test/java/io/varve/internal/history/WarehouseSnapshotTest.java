package io.varve.internal.history;

import static io.varve.table.WarehouseJob.WHOLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.DamagedFileException;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.status.Status;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.Warehouse;
import io.varve.internal.write.Write;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import io.varve.table.View;
import io.varve.table.WarehouseJob;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WarehouseSnapshotTest {
    private static final SourceEvent TRUNCATE = new SourceEvent(
            SourceEvent.Kind.TRUNCATE, SourceTable.of("a"), "", 0, 0, new SourceEvent.Stamp("", 0, 0, 0), null);

    @TempDir
    Path lake;

    private Storage storage() {
        return Storages.open(lake.toString());
    }

    private Table table(String name) {
        return Table.open(lake.resolve(name).toString());
    }

    private WarehouseCut cut(String reference) {
        return WarehouseCut.of(storage(), Warehouse.readableAt(storage()), reference);
    }

    /** Each table's notes, as a reader of the whole warehouse sees them. */
    private List<String> seen(String reference) {
        return cut(reference).tables().entrySet().stream()
                .map(table -> table.getKey()
                        + Fixtures.notes(table(table.getKey())
                                .asOf(Long.toString(table.getValue().read().version()))))
                .toList();
    }

    private WarehouseLog snapshots() {
        return new WarehouseLog(storage());
    }

    @Test
    void aCrashBetweenTwoTablesShowsNeitherUntilTheNextRunHasCaughtUp() {
        new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b").commit("2", "a");
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=1]");

        WarehouseJob next = new WarehouseJob(lake, true, "a", "b");
        next.snapshots.afterCommits(Consistency.PENDING);
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=1]");

        next.checkpoint("2", "b");
        assertThat(seen(null)).containsExactly("a[1=2]", "b[1=2]");
        assertThat(cut(null).asRead().doubt()).isNull();
    }

    @Test
    void aNewTableIsEmptyUntilItsFirstChangesAreRecorded() {
        new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a").commit("2", "a", "b");

        assertThat(seen(null)).containsExactly("a[1=1]", "b[]");
    }

    @Test
    void withoutTransactionsADeadJobsLastRowsShowAfterAMinuteOrARestart() {
        new WarehouseJob(lake, false, "a", "b").checkpoint("1", "a", "b").commit("2", "a");
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=1]");
        assertThat(seen(Instant.now().plusSeconds(61).toString())).containsExactly("a[1=2]", "b[1=1]");

        new WarehouseJob(lake, false, "a", "b");
        assertThat(seen(null)).containsExactly("a[1=2]", "b[1=1]");
        assertThat(snapshots().newest().doubt()).contains("without --transactions");
    }

    @Test
    void anotherWritersChangesAreNeverHiddenAndTakeTheLabelAway() {
        WarehouseJob job = new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b");
        Fixtures.put(table("a"), "mine", 2);
        assertThat(cut(null).asRead().doubt()).isEqualTo("a: Another writer has changed it since the snapshot.");

        job.commit("2", "a");
        assertThat(seen(null)).containsExactly("a[1=1, 2=mine]", "b[1=1]");

        Fixtures.put(table("a"), "later", 2);
        String muchLater = Instant.now().plusSeconds(3600).toString();
        assertThat(seen(muchLater)).containsExactly("a[1=2, 2=later]", "b[1=1]");
        assertThat(cut(muchLater).asRead().doubt()).contains("a: It holds changes from after the snapshot");
    }

    @Test
    void aReaderWaitsForTheSnapshotThatShowsAnotherWritersChange() throws Exception {
        WarehouseJob job =
                new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b").commit("2", "a");
        Fixtures.put(table("a"), "mine", 2);

        CompletableFuture<List<String>> reading = CompletableFuture.supplyAsync(() -> seen(null));
        job.checkpoint("2", "b");

        assertThat(reading.get()).containsExactly("a[1=2, 2=mine]", "b[1=2]");
    }

    @Test
    void expiryKeepsWhatTheNewestSnapshotShowsAndNoMore() {
        WarehouseJob job =
                new WarehouseJob(lake, true, "a").checkpoint("1", "a").commit("2", "a");
        table("a").compact();
        table("a").expire(Duration.ZERO);
        assertThat(seen(null)).containsExactly("a[1=1]");

        job.snapshots.afterCommits(WHOLE);
        Fixtures.put(table("a"), "mine", 1);
        long mine = table("a").latest().version();
        table("a").expire(Duration.ZERO);
        assertThat(Fixtures.log(table("a")).oldestVersion()).isGreaterThanOrEqualTo(mine);
        assertThat(seen(null)).containsExactly("a[1=mine]");
    }

    @Test
    void jobsKeepEachOthersTablesAlsoWhenExpiryHasFreedTheNextNumber() {
        WarehouseJob quiet = new WarehouseJob(lake, true, "a").checkpoint("1", "a");
        WarehouseJob busy = new WarehouseJob(lake, true, "b");
        for (int i = 1; i <= 20; i++) {
            busy.checkpoint("" + i, "b");
        }
        assertThat(snapshots().expire(Instant.now(), null)).isEmpty();
        assertThat(snapshots().expire(Instant.now(), Duration.ZERO)).hasSize(22);

        quiet.checkpoint("2", "a");

        assertThat(snapshots().numbers()).containsExactly(23L, 24L);
        assertThat(seen(null)).containsExactly("a[1=2]", "b[1=20]");
        assertThat(snapshots().newest().doubt()).contains("2 jobs");
    }

    @Test
    void aSnapshotTakesTwoRequestsHoweverManyTablesThereAre() {
        List<String> requests = new ArrayList<>();
        Storage real = storage();
        Storage counted = (Storage) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Storage.class}, (proxy, method, arguments) -> {
                    if (List.of(method.getExceptionTypes()).contains(IOException.class)) {
                        requests.add(method.getName());
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException failure) {
                        throw failure.getCause();
                    }
                });
        WarehouseJob job = new WarehouseJob(counted, true, "a", "b", "c").checkpoint("1", "a", "b", "c");
        requests.clear();

        job.checkpoint("2", "a", "b", "c").snapshots.afterCommits(WHOLE);
        job.snapshots.catchUp();

        assertThat(requests).containsExactly("putIfAbsent", "open");
    }

    @Test
    void nothingIsRecordedWhenNothingHasChanged() {
        WarehouseJob job = new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b");
        List<Long> before = snapshots().numbers();
        table("a").compact();

        job.snapshots.afterCommits(WHOLE);
        new WarehouseJob(lake, true, "a", "b").snapshots.afterCommits(WHOLE);

        assertThat(snapshots().numbers()).isEqualTo(before);
    }

    @Test
    void aDroppedTableLeavesTheSnapshotAndItsSuccessorIsReadAsItIs() {
        new WarehouseJob(lake, true, "a", "b", "c").checkpoint("1", "a", "b", "c");
        new Warehouse(storage()).drop("b");
        new Warehouse(storage()).drop("c");
        Fixtures.put(Table.create(lake.resolve("b").toString(), Fixtures.NOTES), "mine", 1);
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=mine]");

        new WarehouseJob(lake, true, "a").snapshots.afterCommits(WHOLE);
        assertThat(snapshots().newest().tables()).doesNotContainKey("c");
        assertThat(cut(null).asRead().doubt()).isNull();
    }

    @Test
    void aTableThatIsMovedAwayShowsAllItsRows(@TempDir Path elsewhere) throws Exception {
        new WarehouseJob(lake, true, "a").commit("1", "a");
        Files.move(lake.resolve("a"), elsewhere.resolve("a"));

        View now =
                Table.open(elsewhere.resolve("a").toString()).asOf(Instant.now().toString());
        assertThat(Fixtures.notes(now)).containsExactly("1=1");
    }

    @Test
    void aTimeBetweenTwoTablesCommitsGivesBoth() throws Exception {
        WarehouseJob job = new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b");
        Thread.sleep(3);
        job.checkpoint("2", "a", "b");
        Instant first = Fixtures.log(table("a")).cached().time();

        assertThat(snapshots().newest().time()).isEqualTo(first);
        assertThat(Fixtures.notes(table("b").asOf(first.toString()))).containsExactly("1=2");
        assertThat(seen(first.minusMillis(1).toString())).containsExactly("a[1=1]", "b[1=1]");
    }

    @Test
    void aSnapshotWaitsForATruncateOnlyUnderTransactions() {
        WarehouseJob job = new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b");
        Log a = Fixtures.log(table("a"));
        job.commit("2", "a", "b");
        setEvents(a, List.of(TRUNCATE));
        job.commit("2", "a").snapshots.afterCommits(WHOLE);
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=1]");

        a.commit(base -> Edit.of(Edit.Kind.OVERWRITE)
                .remove(base.files())
                .consumed("", 0, List.of(TopicProgress.ofEvents("t", base.position("t"), List.of())))
                .build());
        assertThat(seen(null)).containsExactly("a[1=1]", "b[1=1]");
        job.snapshots.catchUp();
        assertThat(seen(null)).containsExactly("a[]", "b[1=2]");

        setEvents(a, List.of(TRUNCATE));
        new WarehouseJob(lake, false, "a", "b").checkpoint("3", "b");
        assertThat(seen(null)).containsExactly("a[]", "b[1=3]");
        assertThat(snapshots().newest().tables().get("a").doubt()).contains("truncate");
    }

    private static void setEvents(Log log, List<SourceEvent> events) {
        log.commit(base -> Edit.of(Edit.Kind.OFFSETS)
                .position("t", new TopicPosition("", Map.of(0, 1L), "", Map.of(), Map.of(), null, events))
                .build());
    }

    @Test
    void aTagIsMadeInEveryTableOrInNone() {
        WarehouseJob job = new WarehouseJob(lake, true, "a", "b").checkpoint("1", "a", "b");
        job.commit("2", "a");
        WarehouseTags tags = new WarehouseTags(storage());
        assertThat(tags.create("first", cut(null)).doubt()).isNull();
        job.checkpoint("2", "b");
        table("a").expire(Duration.ZERO);
        assertThat(seen("first")).containsExactly("a[1=1]", "b[1=1]");

        Log b = Fixtures.log(table("b"));
        new Tags(b).create("taken", b.at(0));
        assertThatThrownBy(() -> tags.create("taken", cut(null))).hasMessageContaining("already has a tag 'taken'");
        assertThat(new Tags(Fixtures.log(table("a"))).all()).containsOnlyKeys("first");
        assertThat(tags.all()).containsOnlyKeys("first");

        tags.drop("first", Warehouse.readableAt(storage()));
        assertThat(new Tags(b).all()).containsOnlyKeys("taken");
        assertThatThrownBy(() -> tags.drop("first", List.of(b))).hasMessageContaining("has no tag 'first'");
    }

    @Test
    void aViewThatTakesManyCommitsAtOnceStillHasTheSnapshotsRows() {
        WarehouseJob job =
                new WarehouseJob(lake, true, "a").checkpoint("1", "a").checkpoint("2", "a");
        job.commit("3", "a").commit("4", "a");
        Log a = Fixtures.log(table("a"));

        IcebergView.publish(a);

        assertThat(IcebergView.state(a).version()).isEqualTo(4);
        assertThat(IcebergView.snapshotId(a, cut(null).tables().get("a").read()))
                .hasValue(1);
        assertThat(IcebergView.snapshotId(a, a.at(3))).isEmpty();

        job.checkpoint("5", "a").commit("6", "a");
        assertThat(IcebergView.snapshotId(a, a.at(5))).hasValue(3);
        assertThat(IcebergView.state(a).version()).isEqualTo(5);
    }

    @Test
    void statusSaysWhenCommitsHaveLongBeenKeptFromReaders() {
        new WarehouseJob(lake, true, "a").checkpoint("1", "a");
        Storage old = storage().child("b");
        Log.create(old, Fixtures.NOTES, Clock.offset(Clock.systemUTC(), Duration.ofHours(-1)), UUID::randomUUID);
        new WarehouseJob(lake, true, "b").snapshots.beforeCommits(List.of(Log.open(old)));
        Write.of(List.of())
                .marked()
                .commit(Log.open(old, Clock.offset(Clock.systemUTC(), Duration.ofMinutes(-2)), UUID::randomUUID));

        List<Status> tables = Status.at(storage());

        assertThat(tables.get(0).recorded()).isEqualTo(new Status.Recorded(1, true));
        assertThat(tables.get(0).faults()).isEmpty();
        assertThat(tables.get(1).judge(Status.Lag.UNKNOWN).reason()).contains("commits after version 0");
    }

    @Test
    void aDamagedSnapshotIsAnErrorForReadersAndTheNextRunGoesOn() throws Exception {
        new WarehouseJob(lake, true, "a").checkpoint("1", "a");
        Files.writeString(lake.resolve("_snapshots/00000000000000000002.avro"), "half");
        assertThatThrownBy(() -> seen(null)).isInstanceOf(DamagedFileException.class);

        new WarehouseJob(lake, true, "a").snapshots.afterCommits(WHOLE);
        assertThat(seen(null)).containsExactly("a[1=1]");
    }
}
