package io.varve.internal.compaction;

import static io.varve.table.Fixtures.NOTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.expiry.Expiry;
import io.varve.internal.history.Restore;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.Write;
import io.varve.internal.write.WriteBuffer;
import io.varve.schema.TableDefinition;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AuditTest {
    @TempDir
    Path folder;

    private Table table;
    private Log log;
    private ChangeLayout layout;
    private TableWriter writer;
    private final List<DataFile> flushed = new ArrayList<>();

    private void create(String name, TableDefinition definition) {
        table = Table.create(folder.resolve(name).toString(), definition);
        log = Fixtures.log(table);
        layout = new ChangeLayout(log.cached().schema());
        writer = new WriteBuffer(1 << 20).open(log);
    }

    /** A null note is left unchanged. */
    private void upsert(int id, long seq, String note) {
        Set<Integer> unchanged =
                note == null ? Set.of(layout.schema().column("note").id()) : Set.of();
        ByteSink change = new ByteSink();
        layout.writeUpsert(Arrays.asList(id, seq, note), unchanged, change);
        writer.write(0, change.array(), 0, change.size());
    }

    private void delete(int id, long seq) {
        ByteSink change = new ByteSink();
        layout.writeDelete(Arrays.asList(id, seq, null), change);
        writer.write(0, change.array(), 0, change.size());
    }

    private Snapshot commit() {
        flushed.addAll(writer.flush());
        Snapshot committed = Write.of(flushed).commit(log);
        flushed.clear();
        return committed;
    }

    private long count(String kind) {
        return log.latest().alerts().notices().stream()
                .filter(notice -> notice.kind().equals(kind))
                .mapToLong(Notice::count)
                .sum();
    }

    /** What the model holds for a key, also after its delete. */
    private record Held(long seq, String note, boolean deleted) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void countsAndRowsMatchAModelWhateverTheFlushesCompactionsAndAudits(boolean ordered) {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            String type = seed % 4 == 3 ? "copy-on-write" : "merge-on-read";
            create(
                    "t" + seed,
                    NOTES.withBuckets(1 << seed % 2)
                            .withOrderBy(ordered ? "seq" : null)
                            .withOptions(Map.of("table-type", type)));
            // With a flush for each change, nothing is collapsed, and an audit meets more runs than it can open.
            int changesPerFlush = List.of(1, 7, 1000).get(seed % 3);
            Map<Integer, Held> model = new HashMap<>();
            long missing = 0;
            long late = 0;
            for (int step = 0; step < 300; step++) {
                int id = random.nextInt(12);
                long seq = step / 2L + random.nextInt(25);
                int kind = random.nextInt(4);
                String note = kind == 1 ? "n" + step : null;
                if (kind == 0) {
                    delete(id, seq);
                } else {
                    upsert(id, seq, note);
                }
                Held held = model.getOrDefault(id, new Held(-1, null, true));
                if (ordered && seq < held.seq()) {
                    late++;
                } else {
                    missing += kind > 1 && held.deleted() ? 1 : 0;
                    model.put(id, new Held(seq, kind > 1 ? held.note() : note, kind == 0));
                }
                if (random.nextInt(changesPerFlush) == 0) {
                    flushed.addAll(writer.flush());
                }
                if (random.nextInt(25) == 0) {
                    Snapshot committed = commit();
                    switch (random.nextInt(5)) {
                        case 0 -> Compactor.runAndCommit(log, Planner.minor(committed));
                        case 1 -> Compactor.runAndCommit(log, Planner.major(committed));
                        case 2 -> Audit.run(Fixtures.log(table));
                        default -> {}
                    }
                }
            }
            Compactor.foldThrough(log, commit().version());
            Audit.run(log);

            assertThat(Audit.isDue(log.cached())).isFalse();
            assertThat(count(Audit.MISSING_VALUES)).as("seed %s", seed).isEqualTo(missing);
            assertThat(count(Audit.LATE_CHANGES))
                    .as("seed %s", seed)
                    .isBetween(changesPerFlush == 1 ? late : late * 3 / 4, late);
            assertThat(Fixtures.notes(table.latest()))
                    .as("seed %s", seed)
                    .containsExactlyInAnyOrderElementsOf(model.entrySet().stream()
                            .filter(row -> !row.getValue().deleted())
                            .map(row -> row.getKey() + "=" + row.getValue().note())
                            .toList());
        }
    }

    @Test
    void aTableWithoutPartialChangesOrOrderByIsNeverAudited() {
        create("t", NOTES);
        upsert(1, 1, "a");
        delete(2, 1);
        Snapshot written = commit();
        Audit.run(log);
        assertThat(written.streams()).isEmpty();
        assertThat(log.latest().version()).isEqualTo(written.version());
    }

    @Test
    void onlyMissingValuesNeedAttentionAndEachNoticeNamesAKey() {
        create("t", NOTES.withOrderBy("seq"));
        upsert(1, 5, "a");
        upsert(1, 4, "late");
        upsert(2, 1, null);
        commit();
        Audit.run(log);
        assertThat(log.cached().alerts().notices())
                .satisfiesExactly(
                        late -> {
                            assertThat(late.message()).contains("id=1, in version 1");
                            assertThat(late.needsAttention()).isFalse();
                        },
                        missing -> {
                            assertThat(missing.message()).contains("id=2, in version 1");
                            assertThat(missing.needsAttention()).isTrue();
                        });
    }

    @Test
    void aHotKeysPartialChangesStillCollapse() {
        create("t", NOTES);
        for (int seq = 0; seq < 100; seq++) {
            upsert(1, seq, null);
        }
        assertThat(commit().files()).singleElement().extracting(DataFile::rows).isEqualTo(2L);
    }

    @Test
    void racingAuditsCountOnce() {
        create("t", NOTES);
        for (int id = 0; id < 20; id++) {
            upsert(id, 1, null);
            commit();
            Stream.generate(() -> Fixtures.log(table)).limit(3).toList().parallelStream()
                    .forEach(Audit::run);
        }
        assertThat(count(Audit.MISSING_VALUES)).isEqualTo(20);
    }

    @Test
    void writesAfterARestoreMeetTheRestoredRows() {
        create("t", NOTES);
        upsert(1, 1, "a");
        Snapshot first = commit();
        delete(1, 2);
        upsert(2, 2, null);
        commit();
        Restore.to(log, first, Restore.Offsets.KEEP);
        upsert(1, 3, null);
        commit();
        Audit.run(log);
        assertThat(Fixtures.notes(table.latest())).containsExactly("1=a");
        assertThat(count(Audit.MISSING_VALUES)).isOne();
        assertThat(log.cached().alerts().notices().get(0).message()).contains("id=2");
    }

    @Test
    void anAuditGoesOnFromTheOldestVersionThatIsKept() {
        create("t", NOTES.withOptions(Map.of("retention", "0s")));
        upsert(1, 1, null);
        commit();
        Clock later = Clock.offset(Clock.systemUTC(), Duration.ofDays(1));
        Expiry.of(Log.open(log.storage(), later, UUID::randomUUID)).run();
        assertThat(log.oldestVersion()).isPositive();
        upsert(1, 2, null);
        upsert(2, 2, null);
        commit();
        Audit.run(log);
        assertThat(count(Audit.MISSING_VALUES)).isOne();
    }
}
