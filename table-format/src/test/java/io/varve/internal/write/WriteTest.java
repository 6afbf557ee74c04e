package io.varve.internal.write;

import static io.varve.internal.storage.WatchedStorage.watched;
import static io.varve.table.Fixtures.NOTES;
import static io.varve.table.Fixtures.notes;
import static io.varve.table.Fixtures.onDisk;
import static io.varve.table.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.ConflictException;
import io.varve.error.StorageException;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.compaction.CompactionResult;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.compaction.Planner;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.history.Restore;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.merge.Runs;
import io.varve.table.Fixtures;
import io.varve.table.RowChange;
import io.varve.table.Table;
import io.varve.table.Writer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriteTest {
    @TempDir
    Path folder;

    private Table table;
    private Log log;

    @BeforeEach
    void create() {
        table = Table.create(folder.toString(), NOTES);
        log = Fixtures.log(table);
    }

    private List<DataFile> flushed(String note, int... ids) {
        TableWriter writer = new WriteBuffer(1 << 20).open(log);
        for (int id : ids) {
            ByteSink change = new ByteSink();
            new ChangeLayout(log.cached().schema()).writeUpsert(List.of(id, 1L, note), Set.of(), change);
            writer.write(0, change.array(), 0, change.size());
        }
        return writer.flush();
    }

    private void consume(String job, String topicId, long from, long to) {
        Write.of(List.of())
                .consuming(
                        job,
                        to - from,
                        List.of(new TopicProgress("t", topicId, Map.of(0, from), Map.of(0, to), Map.of())))
                .commit(log);
    }

    @Test
    void aCommitMustStartWhereTheTableEnds() {
        consume("a", "id", 5, 10);
        for (long from : new long[] {5, 11}) {
            assertThatThrownBy(() -> consume("b", "id", from, 20))
                    .isInstanceOf(OffsetConflictException.class)
                    .hasMessageContaining("up to {0=10}");
            assertThat(log.latest().topics().get("t").jobId()).isEqualTo("a");
        }
        assertThatThrownBy(() -> consume("a", "recreated", 10, 20)).isInstanceOf(OffsetConflictException.class);
        consume("b", "id", 10, 20);
        assertThat(log.latest().topics().get("t").offsets()).isEqualTo(Map.of(0, 20L));
    }

    @Test
    void replayedCommitAddsNoRows() {
        Write write = Write.of(flushed("first", 1)).once("stream", 7);
        write.commit(log);
        long version = put(table, "later", 1);
        assertThat(write.commit(log).version()).isEqualTo(version);
        assertThat(notes(table.latest())).containsExactly("1=later");
    }

    @Test
    void laterFlushesOfOneCommitWin() {
        Write.of(Stream.of(flushed("a", 1, 2, 3), flushed("b", 2, 3), flushed("c", 3))
                        .flatMap(List::stream)
                        .toList())
                .commit(log);
        assertThat(notes(table.latest())).containsExactly("1=a", "2=b", "3=c");
    }

    @Test
    void anUpdateConflictsOnlyWithWritesToItsKeys() {
        long read = put(table, "a", 1, 2, 3);
        put(table, "other", 2);
        table.compact();
        Write.of(flushed("update", 1, 3)).readAt(read).commit(log);
        assertThatThrownBy(() -> Write.of(flushed("lost", 0, 2)).readAt(read).commit(log))
                .isInstanceOf(ConflictException.class)
                .hasMessageContaining("key [2]");
        assertThat(notes(table.latest())).containsExactly("1=update", "2=other", "3=update");
    }

    @Test
    void anOverwriteVoidsCompactionsAndIsPulledAsChanges() {
        long before = put(table, "a", 1, 2);
        CompactionResult stale = Compactor.run(log, Planner.major(log.latest()).get(0));
        long after = Write.of(flushed("b", 2)).overwriting().commit(log).version();

        assertThat(Compactor.commit(log, List.of(stale))).isEmpty();
        assertThat(notes(table.latest())).containsExactly("2=b");
        assertThat(table.pull(before, after).changes().toList())
                .map(RowChange::kind)
                .containsExactly(RowChange.Kind.DELETE, RowChange.Kind.UPDATE);
    }

    @Test
    void aFlushTooLargeForOneFileIsOneRun() {
        Random random = new Random(1);
        Writer writer = table.newWriter();
        byte[] noise = new byte[1 << 20];
        for (int id = 0; id < 20; id++) {
            random.nextBytes(noise);
            writer.upsert(id, (long) id, Base64.getEncoder().encodeToString(noise));
        }
        writer.commit();

        BucketFiles files = log.latest().buckets().values().iterator().next();
        assertThat(files.deltas()).hasSize(2);
        assertThat(files.runs()).hasSize(1);
        assertThat(table.latest().scan(List.of("seq")).toList())
                .map(row -> row.get(0))
                .isEqualTo(LongStream.range(0, 20).boxed().toList());
        assertThat(table.latest().get(19)).isPresent();
    }

    @Test
    void moreRunsThanAMergeTakesAtOnce() {
        Write.of(IntStream.range(0, 3 * Runs.MAX_FAN_IN)
                        .mapToObj(run -> flushed("run " + run, 0, 1 + run % 2))
                        .flatMap(List::stream)
                        .toList())
                .commit(log);
        List<String> expected = List.of("0=run 191", "1=run 190", "2=run 191");
        assertThat(notes(table.latest())).isEqualTo(expected);
        assertThat(table.latest().get(1).orElseThrow().get("note")).isEqualTo("run 190");
        assertThat(notes(table.compact())).isEqualTo(expected);
    }

    private void createCopyOnWrite() {
        table = Table.create(
                folder.resolve("cow").toString(), NOTES.withOptions(Map.of("table-type", "copy-on-write")));
        log = Fixtures.log(table);
    }

    @Test
    void anOverwriteOfACopyOnWriteTableNeverShowsItEmpty() {
        createCopyOnWrite();
        long before = put(table, "a", 1, 2);
        Write overwrite = Write.of(flushed("b", 2)).once("job", 1).overwriting();
        long after = overwrite.commit(log).version();
        assertThat(notes(table.asOf(after))).containsExactly("2=b");
        assertThat(table.pull(before, after).changes().toList())
                .map(RowChange::kind)
                .containsExactly(RowChange.Kind.DELETE, RowChange.Kind.UPDATE);

        put(table, "c", 3);
        table.expire(Duration.ZERO);
        overwrite.commit(log);
        assertThat(notes(table.latest())).containsExactly("2=b", "3=c");
    }

    @Test
    void anUpdateOfACopyOnWriteTableConflictsWithWritesThatItCouldNotSee() {
        createCopyOnWrite();
        put(table, "a", 1, 2);
        long read = Write.of(flushed("unseen", 2)).commit(log).version();

        assertThatThrownBy(() -> Write.of(flushed("update", 2)).readAt(read).commit(log))
                .isInstanceOf(ConflictException.class);
        Write.of(flushed("update", 1)).readAt(read).commit(log);
        assertThat(notes(table.compact())).containsExactly("1=update", "2=unseen");
    }

    @Test
    void aRewindToBeforeATopicWasReadStopsAJobThatReadsOn() {
        consume("a", "id", 5, 10);
        consume("a", "id", 10, 20);
        Restore.to(log, log.at(0), Restore.Offsets.REWIND);

        assertThatThrownBy(() -> consume("a", "id", 20, 30)).isInstanceOf(OffsetConflictException.class);
        consume("a", "id", 5, 30);
    }

    @Test
    void aFailedOverwriteOfACopyOnWriteTableLeavesNoBases() throws IOException {
        table = Table.create(
                folder.resolve("cow").toString(),
                NOTES.withBuckets(2).withOptions(Map.of("table-type", "copy-on-write")));
        log = Fixtures.log(table);
        List<DataFile> deltas = flushed("a", 1, 2, 3, 4, 5, 6);
        Write.of(List.of()).overwriting().commit(log);
        Set<String> before = onDisk(folder);

        assertThatThrownBy(() -> Write.of(deltas).overwriting().readAt(0).commit(log))
                .isInstanceOf(ConflictException.class);
        assertThat(onDisk(folder)).isEqualTo(before);

        AtomicInteger opened = new AtomicInteger();
        Log failing = Log.open(watched(log.storage(), (method, path) -> {
            if (method.equals("open") && opened.incrementAndGet() == 2) {
                throw new IOException("the store is away");
            }
        }));
        assertThatThrownBy(() -> Write.of(deltas).overwriting().commit(failing)).isInstanceOf(StorageException.class);
        assertThat(onDisk(folder)).isEqualTo(before);
    }
}
