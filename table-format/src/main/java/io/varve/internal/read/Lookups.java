package io.varve.internal.read;

import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.PageCache;
import io.varve.schema.Row;
import java.io.Closeable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Looks up rows for many threads and tables, in bounded memory. Readers are kept open between calls. They share a cache
 * of decompressed pages and of the deltas' key filters, which outlives commits. Thread-safe.
 */
public final class Lookups implements Closeable {
    /**
     * One reader may be open for each this much heap. An open reader holds a slice of a base for each bucket that it
     * has used.
     */
    private static final long HEAP_PER_READER = 64 << 20;

    private static final int MAX_READERS = 32;
    private static final int CACHE_HEAP_SHARE = 4;

    /** Readers are closed this often, so that none keeps the files of an old version open. */
    private static final int SWEEP_SECONDS = 30;

    private record Idle(Log log, long version, KeyReader reader) {}

    private final PageCache cache;
    private final Semaphore turns;

    /** The most recently used comes first. */
    private final Deque<Idle> idle = new ArrayDeque<>();

    private boolean sweepDue;

    public Lookups(long heapBytes) {
        cache = new PageCache(heapBytes / CACHE_HEAP_SHARE);
        int maxReaders = (int) Math.min(MAX_READERS, Math.max(2, heapBytes / HEAP_PER_READER));
        turns = new Semaphore(maxReaders, true);
    }

    /** The row of a snapshot of {@code log} with this key, given as one Java value for each key column. */
    public @Nullable Row row(Log log, Snapshot snapshot, List<?> key) {
        turns.acquireUninterruptibly();
        try {
            KeyReader reader = take(log, snapshot);
            try {
                return reader.row(key);
            } finally {
                keep(new Idle(log, snapshot.version(), reader));
            }
        } finally {
            turns.release();
        }
    }

    private KeyReader take(Log log, Snapshot snapshot) {
        synchronized (idle) {
            for (Iterator<Idle> all = idle.iterator(); all.hasNext(); ) {
                Idle one = all.next();
                if (one.log.equals(log) && one.version <= snapshot.version()) {
                    all.remove();
                    if (one.version == snapshot.version()) {
                        return one.reader;
                    }
                    one.reader.close();
                }
            }
            if (!idle.isEmpty() && idle.size() > turns.availablePermits()) {
                idle.removeLast().reader.close();
            }
        }
        ReadContext context = ReadContext.of(log.storage(), snapshot).caching(cache);
        return new TableReader(log.storage(), snapshot.version(), context).lookup(snapshot.visible());
    }

    private void keep(Idle reader) {
        synchronized (idle) {
            idle.addFirst(reader);
            if (!sweepDue) {
                sweepDue = true;
                CompletableFuture.delayedExecutor(SWEEP_SECONDS, TimeUnit.SECONDS)
                        .execute(this::close);
            }
        }
    }

    /** Closes the idle readers. It can be used again afterwards. */
    @Override
    public void close() {
        synchronized (idle) {
            sweepDue = false;
            while (!idle.isEmpty()) {
                idle.removeLast().reader.close();
            }
        }
    }
}
