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

    /** What a lease counts for each byte of a row: the copies that a thread holds at most, and room for a somewhat longer row. */
    private static final int COPIES = 7;

    private static final ThreadLocal<@Nullable RowTurn> WATCHED = new ThreadLocal<>();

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
        RowTurn turn = bytes > SMALL_BYTES ? WATCHED.get() : null;
        if (turn != null) {
            turn.cover(bytes);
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
        RowTurn turn = new RowTurn(rows);
        WATCHED.set(turn);
        return () -> {
            WATCHED.remove();
            turn.close();
            own.close();
        };
    }

    /** A turn for a reader to fetch and decode large messages in. It never waits for housekeeping. */
    public static RowTurn toDecode() {
        return new RowTurn(Heap.INGESTED_ROWS);
    }

    /** Waits until ingestion has room to write a row of this size. It never waits for housekeeping, nor for a write buffer. */
    public static Budget.Lease toWrite(long bytes) {
        squeezeFor(bytes);
        return lease(Heap.INGESTED_ROWS, bytes);
    }

    /** The copies of such a row may need more than their budget. It gets all of that, and most of the write buffers' share too. */
    static boolean isHuge(long bytes) {
        return bytes > 2 * ALONE_BYTES;
    }

    static Budget.Lease lease(Budget rows, long bytes) {
        return rows.lease(isHuge(bytes) ? Long.MAX_VALUE : COPIES * bytes);
    }

    static void squeezeFor(long bytes) {
        if (isHuge(bytes)) {
            Heap.WRITE_BUFFERS.squeeze();
        }
    }
}
