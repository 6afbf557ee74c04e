package io.varve.internal.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.internal.history.Restore;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.write.Write;
import io.varve.schema.Alteration;
import io.varve.schema.DataType;
import io.varve.schema.TableDefinition;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import io.varve.table.Writer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResyncTest {
    @TempDir
    Path folder;

    private Table create(TableDefinition definition) {
        Table table = Table.create(folder.resolve("t").toString(), definition);
        Fixtures.put(table, "old", 1, 2, 3, 4);
        return table;
    }

    @Test
    void aChangeThatLostUnderOrderByWasStillSent() {
        Table table = create(Fixtures.NOTES.withOrderBy("seq"));
        Resync resync = new Resync(Fixtures.log(table));
        resync.begin();
        Writer writer = table.newWriter();
        writer.upsert(1, 0L, "lost");
        writer.upsert(2, 5L, "won");
        writer.commit();

        assertThat(resync.count()).isEqualTo(2);
        assertThat(resync.finish()).isEqualTo(2);
        assertThat(Fixtures.notes(table.latest())).containsExactly("1=old", "2=won");
    }

    @Test
    void aKeyThatIsWrittenDuringTheSweepKeepsItsRow() {
        Table table = create(Fixtures.NOTES.withBuckets(2));
        Log log = Fixtures.log(table);
        Sweep sweep = new Sweep(log, log.latest(), List.of(), Instant.now());
        Fixtures.put(table, "new", 2, 9);

        assertThat(sweep.commit((files, rows) -> Write.of(files))).isEqualTo(3);
        assertThat(Fixtures.notes(table.latest())).containsExactly("2=new", "9=new");
    }

    @Test
    void aSweepThatKeepsLosingToItsOwnKeysWritesEverLess() {
        Table table = create(Fixtures.NOTES.withBuckets(1));
        Writer writer = table.newWriter();
        IntStream.rangeClosed(1, 80_000).forEach(id -> writer.upsert(id, 1L, "old"));
        writer.commit();
        Log log = Fixtures.log(table);
        Set<DataFile> seen = new HashSet<>();
        List<Long> writtenRows = new ArrayList<>();

        long removed = new Sweep(log, log.latest(), List.of(), Instant.now()).commit((files, rows) -> {
            writtenRows.add(
                    files.stream().filter(seen::add).mapToLong(DataFile::rows).sum());
            if (writtenRows.size() <= 3) {
                // The write spans all the files, and has a key of only one.
                Fixtures.put(table, "new", 0, 500 + writtenRows.size(), 90_000);
            }
            return Write.of(files);
        });

        assertThat(writtenRows).containsExactly(80_000L, 79_999L, 9_999L, 1_249L);
        assertThat(removed).isEqualTo(79_997);
        assertThat(Fixtures.notes(table.latest()))
                .containsExactlyInAnyOrder("0=new", "501=new", "502=new", "503=new", "90000=new");
    }

    @Test
    void readersOfACopyOnWriteTableSeeTheRemovalAtOnce() {
        Table table = create(Fixtures.NOTES.withOptions(Map.of("table-type", "copy-on-write")));
        Resync resync = new Resync(Fixtures.log(table));
        resync.begin();
        Fixtures.put(table, "new", 2);

        assertThat(resync.finish()).isEqualTo(3);
        assertThat(Fixtures.notes(table.latest())).containsExactly("2=new");
    }

    @Test
    void aNewTypeOfTheKeyVoidsAResync() {
        Table table = create(Fixtures.NOTES);
        Resync resync = new Resync(Fixtures.log(table));
        resync.begin();
        table.alter(new Alteration.Retype("id", DataType.STRING));

        assertThatThrownBy(resync::finish).hasMessageContaining("written anew after its resync began");
    }

    @Test
    void aRestoreVoidsAResync() {
        Table table = create(Fixtures.NOTES);
        Log log = Fixtures.log(table);
        Resync resync = new Resync(log);
        long began = resync.begin();
        Fixtures.put(table, "new", 1);
        Restore.to(log, log.at(began), Restore.Offsets.KEEP);

        assertThatThrownBy(resync::finish).hasMessageContaining("restored after its resync began");
        assertThat(Fixtures.notes(table.latest())).hasSize(4);
    }
}
