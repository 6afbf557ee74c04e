package io.varve.internal.write;

import static io.varve.table.Fixtures.NOTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.memory.BufferPool;
import io.varve.table.Fixtures;
import io.varve.table.Table;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriteBufferTest {
    @Test
    void reusedPagesShowNothingOfEarlierFlushes(@TempDir Path folder) {
        Table table = Table.create(folder.toString(), NOTES);
        Log log = Fixtures.log(table);
        ChangeLayout layout = new ChangeLayout(log.cached().schema());
        TableWriter writer = new WriteBuffer(6 << 20).open(log);
        Map<Integer, String> model = new HashMap<>();
        Random random = new Random(1);
        ByteSink change = new ByteSink();
        for (int i = 1; i <= 60_000; i++) {
            int id = random.nextInt(20_000);
            model.put(id, Integer.toString(i).repeat(random.nextInt(150)));
            layout.writeUpsert(List.of(id, 1L, model.get(id)), Set.of(), change.clear());
            writer.write(0, change.array(), 0, change.size());
            if (i % 20_000 == 0) {
                Write.of(writer.flush()).commit(log);
            }
        }
        assertThat(Fixtures.notes(table.latest()))
                .isEqualTo(
                        model.entrySet().stream().map(Object::toString).sorted().toList());
    }

    @Test
    void bufferWritesFilesEarlyWhenAnotherHoldsThePool(@TempDir Path folder) {
        Log log = Fixtures.log(Table.create(folder.toString(), NOTES));
        BufferPool pool = new BufferPool(4 << 20);
        WriteBuffer other = new WriteBuffer(Long.MAX_VALUE, pool);
        TableWriter writer = new WriteBuffer(Long.MAX_VALUE, pool).open(log);

        writeTwoMegabytes(other.open(log), log);
        writeTwoMegabytes(writer, log);
        assertThat(writer.flush()).hasSize(2);

        other.close();
        writeTwoMegabytes(writer, log);
        assertThat(writer.flush()).hasSize(1);
    }

    @Test
    void idleBufferWritesItsChangesOutWhenALargeRowNeedsTheMemory(@TempDir Path folder) {
        Log log = Fixtures.log(Table.create(folder.toString(), NOTES));
        BufferPool pool = new BufferPool(6 << 20);
        WriteBuffer buffer = new WriteBuffer(Long.MAX_VALUE, pool);
        buffer.shrinkWith(() -> CompletableFuture.runAsync(buffer::shrink));
        TableWriter writer = buffer.open(log);
        writeTwoMegabytes(writer, log);
        assertThat(writer.waiting()).isNotEmpty();

        pool.squeeze();
        pool.awaitShrunk();

        assertThat(writer.waiting()).isEmpty();
        assertThat(writer.flush().stream().mapToLong(DataFile::rows).sum()).isEqualTo(2100);
    }

    private static void writeTwoMegabytes(TableWriter writer, Log log) {
        ChangeLayout layout = new ChangeLayout(log.cached().schema());
        ByteSink change = new ByteSink();
        for (int id = 0; id < 2100; id++) {
            layout.writeUpsert(List.of(id, 1L, "x".repeat(1000)), Set.of(), change.clear());
            writer.write(0, change.array(), 0, change.size());
        }
    }
}
