package io.varve.internal.memory;

import io.varve.error.VarveException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps rows of many megabytes within the heap. A file's size says nothing of its rows', since they may compress a
 * thousandfold, so work learns of a large row only when it is about to unpack one. It then leases memory for that row's
 * copies, or refuses it if the heap is too small.
 */
public final class LargeRows {
    /** A merge may hold a row of this size from each of its files. It reads a longer one only when that row's turn has come. */
    public static final int SMALL_BYTES = 256 << 10;

    /** Only a large row makes a batch, a page or a message longer than this. Its copies are dropped as soon as they have served. */
    public static final int LARGE_BYTES = 4 << 20;

    /** Above this size, a message or a row is worked on by itself, and not in batches and buffers. */
    public static final long ALONE_BYTES = Math.max(LARGE_BYTES, Heap.BYTES / 128);

    /** Ingestion takes only rows that the same heap can compact beside it: a heap this many times their size. */
    private static final int HEAP_PER_ROW = 12;

    public static final long MOST_ROW_BYTES = Heap.BYTES / HEAP_PER_ROW;

    /** A message may hold a row twice, and is held twice while it is decoded. */
    private static final int HEAP_PER_MESSAGE = 7;

    /** A page holds some small rows beside a large one, so reading must allow more than ingestion does. */
    private static final int HEAP_PER_PAGE = 8;

    /** The copies of a page or a block that a merge may hold at once. */
    private static final int COPIES = 6;

    private static final ThreadLocal<@Nullable Watch> WATCH = new ThreadLocal<>();

    private LargeRows() {}

    /** Whether a buffer's array is one that a large row has made long, and is not worth keeping. Arrays grow by doubling. */
    public static boolean isOversized(byte[] array) {
        return array.length > 2 * LARGE_BYTES;
    }

    /** Why this heap cannot ingest a row of this size, or null if it can. */
    public static @Nullable String refusalOfRow(long bytes) {
        return refusal("The row", bytes, HEAP_PER_ROW);
    }

    /** Why this heap cannot decode a message of this size, or null if it can. */
    public static @Nullable String refusalOfMessage(long bytes) {
        return refusal("The message", bytes, HEAP_PER_MESSAGE);
    }

    private static @Nullable String refusal(String what, long bytes, int heapPerByte) {
        long needed = bytes * heapPerByte;
        if (needed <= Heap.BYTES) {
            return null;
        }
        // The advice covers every later step too, and some collectors keep a ninth of -Xmx to themselves.
        long enough = bytes * HEAP_PER_ROW;
        long flag = (megabytes(enough + enough / 8) + 127) / 128 * 128;
        return "%s has %s bytes, which needs a heap of %s MB, and this one has %s MB. Give Java more, as in JAVA_OPTS=-Xmx%sm."
                .formatted(what, bytes, megabytes(needed), megabytes(Heap.BYTES), flag);
    }

    private static long megabytes(long bytes) {
        return (bytes + (1 << 20) - 1) >> 20;
    }

    /**
     * To be called before a page or a block of a file is unpacked. It is {@link #hold} with a check.
     *
     * @throws VarveException if the heap is too small for it
     */
    public static void read(long bytes, Supplier<String> file) {
        if (bytes > SMALL_BYTES) {
            String refusal = refusal("A row in it", bytes, HEAP_PER_PAGE);
            if (refusal != null) {
                throw new VarveException("Cannot read %s. %s".formatted(file.get(), refusal));
            }
            hold(bytes);
        }
    }

    /** Says that this thread works on so many bytes of rows at once. If it is {@linkplain #watch watched}, it waits for room. */
    public static void hold(long bytes) {
        Watch watch = bytes > SMALL_BYTES ? WATCH.get() : null;
        if (watch != null) {
            watch.widen(bytes);
        }
    }

    /**
     * Until the result is closed, this thread takes turns with the rest of housekeeping at the large rows that it meets.
     * Meanwhile it must wait for no other lease, nor for another thread's work.
     */
    public static Budget.Lease watch() {
        return watch(Heap.HOUSEKEEPING_ROWS, () -> {});
    }

    /** Closing the result closes {@code own} too. */
    static Budget.Lease watch(Budget rows, Budget.Lease own) {
        Watch watch = new Watch(rows, own);
        WATCH.set(watch);
        return watch;
    }

    private static final class Watch implements Budget.Lease {
        private final Budget rows;
        private final Budget.Lease own;
        private Budget.Lease lease = Budget.NOTHING;
        private long coveredBytes;

        Watch(Budget rows, Budget.Lease own) {
            this.rows = rows;
            this.own = own;
        }

        /** It gives up its lease before it asks for a larger one, or two threads could wait for each other. */
        void widen(long bytes) {
            if (bytes > coveredBytes) {
                lease.close();
                lease = Budget.NOTHING;
                coveredBytes = bytes + bytes / 4;
                lease = rows.lease(COPIES * coveredBytes);
            }
            noteSize(bytes);
        }

        @Override
        public void close() {
            WATCH.remove();
            lease.close();
            own.close();
        }
    }

    /** Waits until ingestion has room to decode a message, or to write a row, of this size. It never waits for housekeeping. */
    public static Budget.Lease toIngest(long bytes) {
        noteSize(bytes);
        return Heap.INGESTED_ROWS.lease(COPIES * bytes);
    }

    /** The largest rows need more than their shares, and take it from the write buffers. */
    private static void noteSize(long bytes) {
        if (bytes > 2 * ALONE_BYTES) {
            Heap.WRITE_BUFFERS.squeeze();
        }
    }
}
