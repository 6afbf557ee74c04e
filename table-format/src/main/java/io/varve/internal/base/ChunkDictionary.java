package io.varve.internal.base;

import io.varve.internal.encoding.BytesVector;
import io.varve.internal.encoding.LongVector;
import io.varve.internal.encoding.Vector;
import io.varve.internal.memory.LargeRows;
import io.varve.schema.DataType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Collects the distinct values of a column chunk, for as long as that pays. */
final class ChunkDictionary {
    /** A lookup reads the whole dictionary of each column, so it stays about as small as a few pages. */
    private static final int MAX_BYTES = 256 << 10;

    /** A page with more new values than this share suggests that later pages repeat too few. */
    private static final double MAX_NEW_SHARE = 0.8;

    /** A page with fewer values than this is too little evidence to give up a dictionary that has begun. */
    private static final int MIN_SAMPLE = 256;

    private static final int FIRST_SLOTS = 256;
    private static final long MIXER = 0x9E3779B97F4A7C15L;
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final Vector entries;
    private boolean closed;

    /** Open addressing, at most half full. A slot holds an entry's id plus one, or zero. */
    private int[] slots = new int[FIRST_SLOTS];

    ChunkDictionary(DataType type) {
        entries = Vector.of(type);
        closed = type.kind() == DataType.Kind.BOOLEAN;
    }

    Vector entries() {
        return entries;
    }

    long bytes() {
        return RawBytes.of(entries);
    }

    /** Fills {@code ids} for a page's values. Once it returns false, the rest of the chunk is to be plain. */
    boolean encode(Vector values, PackedInts ids) {
        // Trying a large value would cost a copy of it.
        closed |= RawBytes.of(values) > LargeRows.LARGE_BYTES;
        if (closed || values.size() == 0) {
            return false;
        }
        int before = entries.size();
        int[] into = ids.resize(values.size());
        if (values instanceof LongVector numbers) {
            encodeNumbers(numbers, into);
        } else {
            encodeBytes((BytesVector) values, into);
        }
        boolean mostlyNew = entries.size() - before > MAX_NEW_SHARE * values.size();
        closed = bytes() > MAX_BYTES || (mostlyNew && (before == 0 || values.size() >= MIN_SAMPLE));
        if (closed) {
            entries.resize(before);
            slots = new int[0];
        }
        return !closed;
    }

    private void encodeNumbers(LongVector values, int[] ids) {
        LongVector known = (LongVector) entries;
        long[] longs = values.longs();
        for (int i = 0; i < values.size(); i++) {
            int slot = slotOf(longs[i]);
            while (slots[slot] != 0 && known.longs()[slots[slot] - 1] != longs[i]) {
                slot = (slot + 1) & (slots.length - 1);
            }
            ids[i] = slots[slot] != 0 ? slots[slot] - 1 : add(slot, values, i);
        }
    }

    private void encodeBytes(BytesVector values, int[] ids) {
        BytesVector known = (BytesVector) entries;
        for (int i = 0; i < values.size(); i++) {
            int slot = slotOf(hash(values, i));
            while (slots[slot] != 0 && !equal(known, slots[slot] - 1, values, i)) {
                slot = (slot + 1) & (slots.length - 1);
            }
            ids[i] = slots[slot] != 0 ? slots[slot] - 1 : add(slot, values, i);
        }
    }

    private int add(int slot, Vector values, int row) {
        entries.appendRange(values, row, row + 1);
        slots[slot] = entries.size();
        if (2 * entries.size() > slots.length) {
            grow();
        }
        return entries.size() - 1;
    }

    private void grow() {
        slots = new int[2 * slots.length];
        for (int id = 0; id < entries.size(); id++) {
            int slot =
                    slotOf(entries instanceof LongVector known ? known.longs()[id] : hash((BytesVector) entries, id));
            while (slots[slot] != 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            slots[slot] = id + 1;
        }
    }

    private int slotOf(long hash) {
        return (int) ((hash * MIXER) >>> Long.numberOfLeadingZeros(slots.length - 1L));
    }

    private static long hash(BytesVector values, int row) {
        byte[] data = values.data().array();
        int at = values.offsets()[row];
        int end = values.offsets()[row + 1];
        long hash = (long) end - at;
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            hash = Long.rotateLeft((hash ^ (long) LONG.get(data, at)) * MIXER, 29);
        }
        for (; at < end; at++) {
            hash = hash * 257 + data[at];
        }
        return hash;
    }

    private static boolean equal(BytesVector left, int leftRow, BytesVector right, int rightRow) {
        return Arrays.equals(
                left.data().array(),
                left.offsets()[leftRow],
                left.offsets()[leftRow + 1],
                right.data().array(),
                right.offsets()[rightRow],
                right.offsets()[rightRow + 1]);
    }

    /** Replaces a vector's values, but not its null flags, with the entries that {@code ids} name. */
    static void decode(Vector entries, PackedInts ids, Vector into) {
        int count = ids.size();
        int[] chosen = ids.array();
        into.resize(0);
        into.reserve(count);
        if (into instanceof LongVector numbers) {
            long[] known = ((LongVector) entries).longs();
            long[] longs = numbers.longs();
            for (int i = 0; i < count; i++) {
                longs[i] = known[chosen[i]];
            }
        } else {
            decodeBytes((BytesVector) entries, chosen, count, (BytesVector) into);
        }
        into.resize(count);
    }

    private static void decodeBytes(BytesVector entries, int[] ids, int count, BytesVector into) {
        int[] starts = entries.offsets();
        int[] offsets = into.offsets();
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += starts[ids[i] + 1] - starts[ids[i]];
            offsets[i + 1] = total;
        }
        // Most entries are short. Two words copy them with no branch to mispredict, and the next value covers the
        // excess.
        byte[] known = entries.data().reserve(2 * Long.BYTES);
        byte[] data = into.data().reserve(total + 2 * Long.BYTES);
        for (int i = 0; i < count; i++) {
            int from = starts[ids[i]];
            int to = offsets[i];
            int length = offsets[i + 1] - to;
            if (length <= 2 * Long.BYTES) {
                LONG.set(data, to, (long) LONG.get(known, from));
                LONG.set(data, to + Long.BYTES, (long) LONG.get(known, from + Long.BYTES));
            } else {
                System.arraycopy(known, from, data, to, length);
            }
        }
    }
}
