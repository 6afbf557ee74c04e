package io.varve.internal.compaction;

import static io.varve.internal.storage.WatchedStorage.watched;
import static io.varve.table.Fixtures.NOTES;
import static io.varve.table.Fixtures.notes;
import static io.varve.table.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.ConflictException;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.Write;
import io.varve.internal.write.WriteBuffer;
import io.varve.schema.TableDefinition;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RewriteTest {
    @TempDir
    Path folder;

    private Table table;
    private Log log;

    private void create(TableDefinition definition) {
        table = Table.create(folder.toString(), definition);
        log = Fixtures.log(table);
    }

    /** Several bases, so that a change to the first row leaves the others untouched. */
    private Snapshot createLarge(String type) {
        create(NOTES.withOptions(Map.of("target-file-size", "1KB", "table-type", type)));
        put(table, "a", IntStream.range(0, 10_000).toArray());
        table.compact();
        assertThat(log.latest().files()).hasSizeGreaterThan(1);
        return log.latest();
    }

    private List<CompactionResult> run(List<Compaction> plans) {
        return plans.stream().map(plan -> Compactor.run(log, plan)).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"merge-on-read", "copy-on-write"})
    void aBucketThatLosesIsDoneAgain(String type) {
        Snapshot planned = createLarge(type);
        List<CompactionResult> results = run(Rewrite.plan(planned));
        put(table, "b", 0);
        table.compact();
        List<String> rows = notes(table.latest());
        assertThat(Compactor.commit(log, results)).isEmpty();
        assertThat(log.latest().files()).containsAnyElementsOf(planned.files());

        Rewrite.finish(log, planned.version());

        assertThat(log.latest().files()).doesNotContainAnyElementsOf(planned.files());
        assertThat(notes(table.latest())).isEqualTo(rows);
    }

    @Test
    void aRewriteThatAlwaysLosesFails() {
        Snapshot planned = createLarge("copy-on-write");
        Log slow = Log.open(watched(log.storage(), (method, path) -> {
            if (method.equals("create")) {
                put(table, "b", 0);
            }
        }));

        assertThatThrownBy(() -> Rewrite.finish(slow, planned.version()))
                .isInstanceOf(ConflictException.class)
                .hasMessageContainingAll("bucket-0", "--no-compaction");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMinorCompactionCarriesNoOldChangePastTheRewrite(boolean landsFirst) {
        create(NOTES);
        put(table, "secret", 1);
        table.newWriter().delete(1).commit();
        Snapshot planned = log.latest();
        List<CompactionResult> results = run(Rewrite.plan(planned));
        put(table, "b", 2);
        List<CompactionResult> minor = run(Planner.minor(log.latest()));
        if (landsFirst) {
            assertThat(Compactor.commit(log, minor)).hasSize(1);
        }

        assertThat(Compactor.commit(log, results)).hasSize(1);
        Rewrite.finish(log, planned.version());
        if (!landsFirst) {
            assertThat(Compactor.commit(log, minor)).isEmpty();
        }

        assertThat(log.latest().files()).map(DataFile::rows).containsExactly(1L);
        assertThat(notes(table.latest())).containsExactly("2=b");
    }

    /** An overwrite folds a bucket through its own version, so a rewrite of that version leaves the number as it is. */
    @Test
    void ofTwoRewritesOfAnOverwriteOnlyOneLands() {
        create(NOTES.withOptions(Map.of("table-type", "copy-on-write")));
        TableWriter writer = new WriteBuffer(1 << 20).open(log);
        ByteSink change = new ByteSink();
        new ChangeLayout(log.cached().schema()).writeUpsert(List.of(1, 1L, "a"), Set.of(), change);
        writer.write(0, change.array(), 0, change.size());
        Snapshot planned = Write.of(writer.flush()).overwriting().commit(log);
        List<CompactionResult> twin = run(Rewrite.plan(planned));

        assertThat(Compactor.runAndCommit(log, Rewrite.plan(planned))).hasSize(1);
        assertThat(Compactor.commit(log, twin)).isEmpty();
        assertThat(notes(table.latest())).containsExactly("1=a");
    }
}
