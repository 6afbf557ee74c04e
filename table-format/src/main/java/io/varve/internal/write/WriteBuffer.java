package io.varve.internal.write;

import io.varve.internal.change.Bucket;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.memory.BufferPool;
import io.varve.internal.memory.Heap;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The buffer of the writers of any number of tables. When it has reached its own limit, or the JVM's buffers together
 * have reached theirs, its largest buckets are written out. Not thread-safe; after a failure, drop it.
 */
public final class WriteBuffer implements AutoCloseable {
    private final long mostBytes;
    private final BufferPool.Account account;
    private final List<TableWriter> writers = new ArrayList<>();
    private final SparePages sparePages = new SparePages();
    private long usedBytes;

    public WriteBuffer(long mostBytes) {
        this(mostBytes, Heap.WRITE_BUFFERS);
    }

    WriteBuffer(long mostBytes, BufferPool pool) {
        this.mostBytes = mostBytes;
        account = pool.open(this);
    }

    /**
     * Until the buffer is closed, a large row that needs its memory calls {@code shrinker}, on any thread. That has the buffer's
     * own thread call {@link #shrink}, and says when it has.
     */
    public void shrinkWith(Supplier<CompletableFuture<?>> shrinker) {
        account.shrinkWith(shrinker);
    }

    /** Writes out what the buffer holds above its present limit. */
    public void shrink() {
        took(0);
    }

    public TableWriter open(Log log) {
        log.requireWritable();
        return open(log, log.storage());
    }

    /** A writer whose files go to {@code target}, to be read along with the table but never committed. */
    public TableWriter open(Log log, Storage target) {
        return open(log, target, log.cached());
    }

    TableWriter open(Log log, Storage target, Snapshot snapshot) {
        TableWriter writer = new TableWriter(this, log, target, snapshot);
        writers.add(writer);
        return writer;
    }

    /** Writes out all that waits, for all tables at once. Each writer's {@link TableWriter#flush} then gives its files. */
    public void writeAll() {
        writeOut(writers.stream().flatMap(writer -> writer.takeAll().stream()).toList());
    }

    SparePages sparePages() {
        return sparePages;
    }

    void took(long bytes) {
        usedBytes += bytes;
        long limit = Math.min(mostBytes, account.limitBytes());
        settle(limit);
        if (usedBytes <= limit) {
            return;
        }
        record Waiting(TableWriter writer, Bucket bucket, long bytes) {}
        List<Waiting> all = new ArrayList<>();
        writers.forEach(writer ->
                writer.waiting().forEach((bucket, buffer) -> all.add(new Waiting(writer, bucket, buffer.bytes()))));
        all.sort(Comparator.comparingLong(Waiting::bytes).reversed());
        List<TableWriter.Spill> spills = new ArrayList<>();
        long left = usedBytes;
        // Freeing a quarter at once keeps this search rare when there are many small buckets.
        for (int i = 0; i < all.size() && left > limit - limit / 4; i++) {
            spills.add(all.get(i).writer.take(all.get(i).bucket));
            left -= all.get(i).bytes;
        }
        writeOut(spills);
    }

    /** Writes the buckets side by side, as far as the stores and the JVM's budget for uploads allow. */
    void writeOut(List<TableWriter.Spill> spills) {
        int width =
                spills.stream().mapToInt(TableWriter.Spill::parallelism).max().orElse(1);
        SideBySide.forEach(spills, width, TableWriter.Spill::write);
        for (TableWriter.Spill spill : spills) {
            usedBytes -= spill.bytes();
            spill.report();
        }
        settle(Math.min(mostBytes, account.equalShareBytes()));
    }

    /** Keeps the spare pages that fit within {@code limit}, and tells the pool what the buffer holds. */
    private void settle(long limit) {
        account.hold(usedBytes + sparePages.keepAtMost(limit - usedBytes));
    }

    /** Drops what waits, and gives the memory back to the JVM's other buffers at once. */
    @Override
    public void close() {
        writers.forEach(writer -> writer.waiting().clear());
        usedBytes = 0;
        settle(0);
        account.close();
    }
}
