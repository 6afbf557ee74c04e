package io.varve.internal.compaction;

import static io.varve.internal.storage.WatchedStorage.watched;
import static io.varve.table.Fixtures.NOTES;
import static io.varve.table.Fixtures.notes;
import static io.varve.table.Fixtures.onDisk;
import static io.varve.table.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.DamagedFileException;
import io.varve.error.StorageException;
import io.varve.error.UnknownOutcomeException;
import io.varve.internal.change.Bucket;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.schema.Alteration;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import io.varve.table.Writer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactionTest {
    @TempDir
    Path folder;

    private static BucketFiles files(Log log) {
        return log.latest().buckets().values().iterator().next();
    }

    @Test
    void aFailureIsOvercomeOnceTheWorkThatWaitedIsDone() {
        Table table = Table.create(folder.toString(), NOTES);
        Log log = Fixtures.log(table);
        put(table, "a", 1);
        CompactionFailure failure = new CompactionFailure(log.latest().time(), "The wording does not matter.");
        Instant later = failure.time().plus(Duration.ofDays(1));
        assertThat(failure.isOvercome(log.latest(), later)).isFalse();
        assertThat(new CompactionFailure(Instant.EPOCH, "This came before the delta.").isOvercome(log.latest(), later))
                .isTrue();

        table.compact();
        assertThat(failure.isOvercome(log.latest(), later)).isTrue();
    }

    @Test
    void thePolicyKeepsRunsFewAndFoldsThemWhenTheyAreOld() {
        Table table = Table.create(folder.toString(), NOTES);
        Log log = Fixtures.log(table);
        for (int i = 0; i < 40; i++) {
            put(table, "n" + i, 1, 2);
            List<Compaction> plans = Planner.plan(log.latest(), Instant.EPOCH);
            assertThat(plans).allMatch(plan -> plan.kind() == Compaction.Kind.MINOR);
            Compactor.runAndCommit(log, plans);
            assertThat(files(log).runs().size()).isLessThan(Planner.MAX_RUNS);
        }
        List<Compaction> later = Planner.plan(log.latest(), Instant.now().plus(Duration.ofMinutes(10)));
        assertThat(later).map(Compaction::kind).containsExactly(Compaction.Kind.MAJOR);
        Compactor.runAndCommit(log, later);
        assertThat(Planner.plan(log.latest(), Instant.now().plus(Duration.ofDays(1))))
                .isEmpty();
        assertThat(notes(table.latest())).containsExactly("1=n39", "2=n39");
    }

    @Test
    void aMajorCompactionLandsAfterAMinorOneMergedItsDeltasWithNewerOnes() {
        Table table = Table.create(folder.toString(), NOTES);
        Log log = Fixtures.log(table);
        put(table, "a", 1, 2);
        CompactionResult major = Compactor.run(log, Planner.major(log.latest()).get(0));
        CompactionResult twin = Compactor.run(log, major.compaction());
        put(table, "b", 2);
        assertThat(Compactor.runAndCommit(log, Planner.minor(log.latest()))).hasSize(1);

        assertThat(Compactor.commit(log, List.of(major, twin))).containsExactly(major);
        assertThat(notes(table.latest())).containsExactly("1=a", "2=b");
        assertThat(folder.resolve(twin.written().get(0).path())).doesNotExist();
    }

    @Test
    void onlyTouchedBasesAreRewrittenAndSmallNeighboursAreMerged() {
        Table table = Table.create(folder.toString(), NOTES.withOptions(Map.of("target-file-size", "16KB")));
        Log log = Fixtures.log(table);
        Random random = new Random(1);
        Writer writer = table.newWriter();
        IntStream.range(0, 20_000).forEach(id -> writer.upsert(id, random.nextLong(), "a"));
        writer.commit();
        table.compact();
        BucketFiles before = files(log);
        assertThat(before.bases().size()).isGreaterThan(3);

        put(table, "b", 7);
        table.compact();
        assertThat(before.without(files(log))).containsExactly(before.bases().get(0));

        table.alter(new Alteration.SetOption("target-file-size", "128MB"));
        Compactor.runAndCommit(log, Planner.major(log.latest()));
        assertThat(files(log).bases())
                .singleElement()
                .extracting(DataFile::rows)
                .isEqualTo(20_000L);
    }

    @Test
    void aFailedCompactionLeavesNoFiles() throws IOException {
        Table table =
                Table.create(folder.toString(), NOTES.withBuckets(2).withOptions(Map.of("target-file-size", "1KB")));
        int[] ids = IntStream.range(0, 10_000).toArray();
        put(table, "a", ids);
        table.compact();
        put(table, "b", ids);
        List<DataFile> bases =
                Fixtures.log(table).latest().files(new Bucket("", 1, 2)).bases();
        assertThat(bases).hasSizeGreaterThan(1);
        Files.writeString(folder.resolve(bases.get(bases.size() - 1).path()), "damaged");
        Set<String> before = onDisk(folder);

        assertThatThrownBy(table::compact).isInstanceOf(DamagedFileException.class);
        assertThat(onDisk(folder)).isEqualTo(before);
    }

    @Test
    void aCommitThatFailsDeletesTheNewFilesUnlessItMayHaveLanded() throws IOException {
        Table table = Table.create(folder.toString(), NOTES);
        put(table, "a", 1);
        Set<String> before = onDisk(folder);
        AtomicReference<String> failing = new AtomicReference<>("");
        Log log = Log.open(watched(Fixtures.log(table).storage(), (method, path) -> {
            if (method.equals(failing.get())) {
                throw new IOException("the store is away");
            }
        }));
        Compaction plan = Planner.major(log.latest()).get(0);

        List<CompactionResult> unsent = List.of(Compactor.run(log, plan));
        failing.set("readIfPresent");
        assertThatThrownBy(() -> Compactor.commit(log, unsent)).isExactlyInstanceOf(StorageException.class);
        assertThat(onDisk(folder)).isEqualTo(before);

        failing.set("putIfAbsent");
        CompactionResult sent = Compactor.run(log, plan);
        assertThatThrownBy(() -> Compactor.commit(log, List.of(sent))).isInstanceOf(UnknownOutcomeException.class);
        assertThat(folder.resolve(sent.written().get(0).path())).exists();
    }
}
