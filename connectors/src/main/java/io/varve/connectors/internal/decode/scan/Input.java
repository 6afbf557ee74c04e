package io.varve.connectors.internal.decode.scan;

import io.varve.internal.memory.LargeRows;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A copy of the message being read, and whatever is derived from it. Each piece is followed by a zero byte, which is
 * valid nowhere in JSON, and by room to read ahead. So scanners take eight bytes at a time and never test for the end.
 */
public final class Input {
    private static final VarHandle LITTLE_LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int READ_AHEAD = 32;
    private static final int USUAL_BYTES = 1 << 14;
    private static final int MAX_BYTES = Integer.MAX_VALUE - 64;

    byte[] bytes = new byte[USUAL_BYTES];
    private int size;

    /** Where the last large piece lies. */
    private int largeStart;

    private int largeEnd;

    /** The eight bytes at {@code at}, the first one lowest. */
    public static long word(byte[] bytes, int at) {
        return (long) LITTLE_LONG.get(bytes, at);
    }

    /** The backing array. An append may replace it, but leaves the old one as it was. */
    public byte[] bytes() {
        return bytes;
    }

    public void clear() {
        size = 0;
        if (bytes.length > LargeRows.LARGE_BYTES) {
            bytes = new byte[USUAL_BYTES];
            largeStart = 0;
            largeEnd = 0;
        }
    }

    /** Adds a piece, and returns where it starts. */
    public int append(byte[] source, int from, int to) {
        if (to - from > LargeRows.LARGE_BYTES) {
            return appendLarge(source, from, to);
        }
        return copy(source, from, to, 0);
    }

    /** A message's header and its rows are scanned apart, but a large message is copied only once. */
    private int appendLarge(byte[] source, int from, int to) {
        if (largeEnd - largeStart != to - from || !Arrays.equals(bytes, largeStart, largeEnd, source, from, to)) {
            int backslash = from;
            while (backslash < to && source[backslash] != '\\') {
                backslash++;
            }
            // Growing later, to unescape a row, would need the old array beside the new one.
            largeStart =
                    copy(source, from, to, backslash < to ? (int) Math.min(to - from, LargeRows.MOST_ROW_BYTES) : 0);
            largeEnd = largeStart + to - from;
        }
        return largeStart;
    }

    private int copy(byte[] source, int from, int to, int room) {
        int start = reserve((long) to - from + room);
        System.arraycopy(source, from, bytes, start, to - from);
        endPiece(start + to - from);
        return start;
    }

    /** Makes room for a piece, and returns where it is to start. */
    int reserve(long length) {
        long needed = size + length + READ_AHEAD;
        if (needed > bytes.length) {
            if (needed > MAX_BYTES) {
                throw new Unreadable("The message unfolds to more than 2 GB.");
            }
            // The room after a large piece is for the small ones that follow it.
            bytes = Arrays.copyOf(bytes, (int)
                    Math.min(MAX_BYTES, Math.max(needed + needed / 32, bytes.length * 3L / 2)));
        }
        return size;
    }

    void endPiece(int end) {
        bytes[end] = 0;
        size = end + 1;
    }
}
