package io.varve.internal.expiry;

import static io.varve.table.Fixtures.NOTES;
import static io.varve.table.Fixtures.notes;
import static io.varve.table.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.compaction.CompactionResult;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.compaction.Planner;
import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.storage.WatchedStorage;
import io.varve.internal.verify.Verifier;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a job's expiry asks of the store, and which buckets expiry forgets. */
class RoutineExpiryTest {
    @TempDir
    Path folder;

    private final RoutineExpiry routine = new RoutineExpiry(new RecordedVersions());
    private final List<String> requests = Collections.synchronizedList(new ArrayList<>());
    private Table table;
    private Log log;

    private void create(Map<String, String> options) {
        table = Table.create(folder.toString(), NOTES.withOptions(options));
        log = Fixtures.log(table);
    }

    private Log later(int hours) {
        return Log.open(
                WatchedStorage.watched(log.storage(), (method, path) -> {
                    if (!List.of("location", "canonicalLocation", "nameOf", "parallelism")
                            .contains(method)) {
                        requests.add(method + " " + path);
                    }
                }),
                Clock.offset(Clock.systemUTC(), Duration.ofHours(hours)),
                UUID::randomUUID);
    }

    private void runAfter(int hours) {
        Log then = later(hours);
        requests.clear();
        assertThat(routine.run(then)).isFalse();
    }

    @Test
    void betweenSearchesTheLogAloneNamesAllThatASearchWouldFind() {
        create(Map.of("retention", "2h"));
        runAfter(0);
        for (int i = 0; i < 24; i++) {
            put(table, "n" + i, 1, i);
            table.publishIcebergView();
            if (i % 10 == 3) {
                table.compact();
            }
        }
        long last = log.latest().version();
        List<String> rows = notes(table.latest());

        runAfter(3);

        assertThat(log.oldestVersion()).isEqualTo(last);
        assertThat(requests).noneMatch(request -> request.matches("walk.*|list (metadata|_log|bucket-0|)"));
        assertThat(requests)
                .filteredOn(request -> request.startsWith("delete "))
                .allMatch(request -> request.endsWith(".metadata.json"));
        assertThat(Expiry.retaining(later(3), Duration.ofHours(2)).dryRun().files())
                .isEmpty();
        assertThat(notes(table.latest())).isEqualTo(rows);
        assertThat(Verifier.verify(log).faults()).isEmpty();
    }

    @Test
    void anIdleTableCostsNoRequest() {
        create(Map.of());
        put(table, "a", 1);
        table.compact();
        runAfter(0);
        runAfter(12);
        assertThat(requests).isEmpty();

        runAfter(25);
        assertThat(log.oldestVersion()).isEqualTo(2);
        runAfter(50);
        runAfter(500);
        assertThat(requests).isEmpty();
    }

    @Test
    void orphansGoWithTheDailySearchAndADroppedTagsFilesAtOnce() throws IOException {
        create(Map.of("retention", "2h", "iceberg-view", "false"));
        String orphan = Rejects.write(log, List.of(new Reject("t", 0, 0, 0, "why", null, null)))
                .path();
        table.tag("first", table.asOf(put(table, "a", 1)));
        String tagged = log.latest().files().get(0).path();
        table.compact();
        runAfter(3);
        assertThat(Fixtures.onDisk(folder)).contains(orphan, tagged);
        runAfter(30);
        assertThat(Fixtures.onDisk(folder)).contains(tagged).doesNotContain(orphan);
        runAfter(31);
        assertThat(requests).noneMatch(request -> request.startsWith("walk"));
        table.dropTag("first");
        runAfter(32);
        assertThat(Fixtures.onDisk(folder)).doesNotContain(tagged);
    }

    private void deleteTheRow() {
        table.newWriter().delete(1).commit();
        table.compact();
    }

    @Test
    void anEmptyBucketIsForgottenOnceNoVersionOrTagHasAFileInIt() {
        create(Map.of());
        table.tag("full", table.asOf(put(table, "a", 1)));
        deleteTheRow();
        table.expire(Duration.ZERO);
        assertThat(log.latest().buckets()).hasSize(1);
        table.dropTag("full");
        table.expire(Duration.ZERO);

        assertThat(log.latest().buckets()).isEmpty();
        assertThat(Fixtures.log(table).at(log.oldestVersion()).buckets()).isEmpty();
        put(table, "b", 1);
        assertThat(notes(table.latest())).containsExactly("1=b");
        assertThat(Verifier.verify(log).faults()).isEmpty();
    }

    @Test
    void theFirstStateFileListsNoBucketThatTheLastHasForgotten() {
        create(Map.of("iceberg-view", "false"));
        put(table, "a", 1);
        deleteTheRow();
        table.consumer("slow").reset(log.latest().version());
        while (log.latest().version() < 2 * LogFiles.STATE_INTERVAL) {
            log.commit(base -> Edit.of(Edit.Kind.WRITE).build());
        }
        table.expire(Duration.ZERO);
        assertThat(log.latest().buckets()).isEmpty();

        long between = LogFiles.STATE_INTERVAL + 5;
        table.consumer("slow").reset(between);
        Expiry.retaining(Log.open(log.storage()), Duration.ZERO).run();

        assertThat(log.oldestVersion()).isEqualTo(between);
        assertThat(Log.open(log.storage()).at(between).buckets()).isEmpty();
    }

    @Test
    void aBucketThatAKeptVersionFilledIsNotForgotten() {
        create(Map.of());
        put(table, "a", 1);
        deleteTheRow();
        long empty = log.latest().version();
        table.consumer("slow").reset(empty);
        put(table, "b", 1);
        table.restore(table.asOf(empty));
        table.expire(Duration.ZERO);
        assertThat(log.latest().buckets()).hasSize(1);
    }

    @Test
    void aCompactionFromBeforeABucketWasForgottenBringsNoRowBack() {
        create(Map.of("retention", "0s"));
        put(table, "a", 1);
        CompactionResult late = Compactor.run(log, Planner.major(log.latest()).get(0));
        deleteTheRow();
        Expiry.of(log).run();
        assertThat(log.latest().buckets()).isEmpty();
        assertThat(late.written().get(0).isFencedAt(log.latest())).isFalse();

        assertThat(Compactor.commit(log, List.of(late))).isEmpty();
        assertThat(notes(table.latest())).isEmpty();
    }
}
