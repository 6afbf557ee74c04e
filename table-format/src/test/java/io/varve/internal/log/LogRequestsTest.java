package io.varve.internal.log;

import static io.varve.table.Fixtures.NOTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.ConflictException;
import io.varve.error.UnknownOutcomeException;
import io.varve.error.VarveException;
import io.varve.internal.expiry.Expiry;
import io.varve.internal.storage.LocalStorage;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.WatchedStorage;
import io.varve.internal.warehouse.Warehouse;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a log asks of its store, and that the requests which it saves were not needed. */
class LogRequestsTest {
    private static final Edit WRITE = Edit.of(Edit.Kind.WRITE).build();
    private static final List<String> REQUESTS = List.of("readIfPresent", "read", "putIfAbsent", "put", "list");

    @TempDir
    Path folder;

    private final List<String> requests = new ArrayList<>();
    private Instant now = Instant.now();
    private boolean failsNextPut;
    private Storage table;
    private Log log;
    private Log rival;

    @BeforeEach
    void createTable() {
        table = new LocalStorage(folder.resolve("notes"));
        Storage counted = WatchedStorage.watched(table, (method, path) -> {
            if (REQUESTS.contains(method)) {
                requests.add(method);
            }
            if (failsNextPut && method.equals("putIfAbsent")) {
                failsNextPut = false;
                throw new IOException("timed out");
            }
        });
        InstantSource clock = () -> now;
        log = Log.create(
                counted,
                NOTES.withOptions(Map.of("iceberg-view", "false")),
                clock.withZone(ZoneOffset.UTC),
                UUID::randomUUID);
        rival = Log.open(table);
        requests.clear();
    }

    private void writeAndExpireBeside() {
        for (int i = 0; i < 3; i++) {
            rival.commit(base -> WRITE);
        }
        Expiry.retaining(rival, Duration.ZERO).run();
    }

    @Test
    void aWriterThatMadeTheLastCommitListsNothing() {
        log.commit(base -> WRITE);
        assertThat(requests).containsExactly("readIfPresent", "putIfAbsent", "readIfPresent");

        requests.clear();
        log.latest();
        assertThat(requests).containsExactly("readIfPresent", "readIfPresent");
    }

    @Test
    void itRecallsItsOwnCommitsAndReadsThoseOfOthers() {
        log.commit(base -> WRITE);
        rival.commit(base -> WRITE);
        log.commit(base -> WRITE);
        requests.clear();
        List<Long> versions = new ArrayList<>();

        log.recall(3, 3, commit -> versions.add(commit.version()));
        assertThat(requests).isEmpty();
        log.recall(1, 3, commit -> versions.add(commit.version()));
        assertThat(versions).containsExactly(3L, 1L, 2L, 3L);
    }

    @Test
    void itListsOnceForEachStateFile() {
        for (int i = 0; i < 2 * LogFiles.STATE_INTERVAL; i++) {
            log.commit(base -> WRITE);
        }
        assertThat(requests).filteredOn("list"::equals).hasSize(2);
    }

    @Test
    void anOldCommitVouchesForNothing() {
        now = now.plus(Duration.ofMinutes(10));
        log.latest();
        assertThat(requests).contains("list");
    }

    @Test
    void neitherDoesOneWhosePutMayStillBeOnItsWay() {
        failsNextPut = true;
        log.commit(base -> WRITE);
        requests.clear();
        log.latest();
        assertThat(requests).contains("list");
    }

    @Test
    void aCommitFollowsThoseThatItHadNotSeen() {
        rival.commit(base -> WRITE);
        assertThat(log.commit(base -> WRITE).snapshot().version()).isEqualTo(2);

        writeAndExpireBeside();
        assertThat(log.commit(base -> WRITE).snapshot()).isEqualTo(rival.latest());
    }

    @Test
    void aRefusalOrADeclineRestsOnTheNewestVersion() {
        rival.commit(base -> WRITE);
        assertThat(log.commit(base -> base.version() == 0 ? null : WRITE)).isInstanceOf(CommitOutcome.Landed.class);

        rival.commit(base -> WRITE);
        CommitOutcome outcome = log.commit(base -> {
            if (base.version() < 3) {
                throw new ConflictException("too early");
            }
            return WRITE;
        });
        assertThat(outcome.snapshot().version()).isEqualTo(4);
    }

    @Test
    void aWriterThatStallsAfterItsOwnCommitIsNotToldThatAnExpiredNumberLanded() {
        assertThatThrownBy(() -> log.commit(base -> {
                    writeAndExpireBeside();
                    return WRITE;
                }))
                .isInstanceOf(UnknownOutcomeException.class);
    }

    @Test
    void noCommitIsLeftWhereATableWasDropped() {
        new Warehouse(new LocalStorage(folder)).drop("notes");
        assertThatThrownBy(() -> log.commit(base -> WRITE)).matches(Log::isGone);
        assertThat(folder.resolve("notes")).doesNotExist();
    }

    @Test
    void aRestartedPartDoesNotTakeOverTheLogOfAReplacedTable() {
        OpenLogs before = OpenLogs.sharedBy("restarted");
        Log old = before.get(table.location());
        new Warehouse(new LocalStorage(folder)).drop("notes");
        Log successor = Log.create(table, NOTES);
        successor.commit(base -> WRITE);
        assertThat(before.doubts(table.location())).isFalse();

        assertThat(OpenLogs.sharedBy("restarted").get(table.location()).cached())
                .isEqualTo(successor.cached());
        assertThat(before.get(table.location())).isSameAs(old);
        assertThat(before.doubts(table.location())).isTrue();
    }

    @Test
    void aJobKeepsNothingOfADroppedTableThatItHasForgotten() throws InterruptedException {
        OpenLogs part = OpenLogs.sharedBy("lasting");
        WeakReference<Log> dropped = new WeakReference<>(part.get(table.location()));
        new Warehouse(new LocalStorage(folder)).drop("notes");
        assertThatThrownBy(() -> part.reread(table)).matches(Log::isGone);
        part.forget(table.location());
        for (int i = 0; i < 20 && dropped.get() != null; i++) {
            System.gc();
            Thread.sleep(10);
        }
        assertThat(dropped.get()).isNull();
        assertThat(part.all()).isEmpty();
    }

    @Test
    void thePartsOfAJobShareALogUntilItsTableIsReplaced() {
        OpenLogs writer = OpenLogs.sharedBy("one");
        Log first = writer.get(table.location());
        assertThat(OpenLogs.sharedBy("one").get(table.location())).isSameAs(first);
        assertThat(OpenLogs.sharedBy("another").get(table.location())).isNotSameAs(first);

        new Warehouse(new LocalStorage(folder)).drop("notes");
        String successor = Log.create(table, NOTES).cached().tableId();
        assertThat(OpenLogs.sharedBy("one").reread(table).cached().tableId()).isEqualTo(successor);
        assertThat(OpenLogs.sharedBy("one").get(table.location()).cached().tableId())
                .isEqualTo(successor);
        assertThatThrownBy(() -> writer.reread(table)).isInstanceOf(VarveException.class);
    }
}
