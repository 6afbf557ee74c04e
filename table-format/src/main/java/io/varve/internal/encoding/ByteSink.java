package io.varve.internal.encoding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.memory.LargeRows;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing buffer that writes Avro's binary encoding. Meant to be cleared and reused. */
public final class ByteSink {
    private static final VarHandle LITTLE_INT =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LITTLE_LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int MAX_BYTES = Integer.MAX_VALUE - 16;

    private byte[] bytes;
    private int size;

    public ByteSink() {
        this(128);
    }

    public ByteSink(int capacity) {
        bytes = new byte[capacity];
    }

    /** The backing array, valid up to {@link #size} and until the next write. */
    public byte[] array() {
        return bytes;
    }

    public int size() {
        return size;
    }

    /** Empties it, and lets go of the array if a large row has made that long. */
    public ByteSink clear() {
        if (LargeRows.isOversized(bytes)) {
            bytes = new byte[0];
        }
        size = 0;
        return this;
    }

    /** Cuts the content, or takes in bytes that were put into the array that {@link #reserve} returned. */
    public void resize(int newSize) {
        size = newSize;
    }

    /** Makes room for {@code more} bytes after {@link #size}, and returns the backing array. */
    public byte[] reserve(int more) {
        if (more > bytes.length - size) {
            grow(more);
        }
        return bytes;
    }

    private void grow(int more) {
        int needed = Math.addExact(size, more);
        // A large row's array grows in small steps. Room for the small values that follow saves copying it again.
        long roomy = needed <= 2 * LargeRows.LARGE_BYTES
                ? 2L * bytes.length
                : Math.max(needed + needed / 64L, size + size / 4L);
        bytes = Arrays.copyOf(bytes, Math.max(needed, (int) Math.min(roomy, MAX_BYTES)));
    }

    public void writeByte(int value) {
        reserve(1)[size++] = (byte) value;
    }

    public void writeRaw(byte[] source, int offset, int length) {
        System.arraycopy(source, offset, reserve(length), size, length);
        size += length;
    }

    public void writeRaw(byte[] source) {
        writeRaw(source, 0, source.length);
    }

    public void writeRaw(ByteSink source) {
        writeRaw(source.bytes, 0, source.size);
    }

    /** Writes an Avro int or long. */
    public void writeLong(long value) {
        byte[] into = reserve(10);
        long zigzag = (value << 1) ^ (value >> 63);
        if (zigzag >>> 7 == 0) {
            into[size++] = (byte) zigzag;
        } else {
            writeVarint(zigzag);
        }
    }

    /** Spreads the bits over a word, seven to a byte. A loop over the bytes would mispredict where it ends. */
    private void writeVarint(long value) {
        long rest = value;
        while (rest >>> 56 != 0) {
            bytes[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        long word = (rest & 0x0FFFFFFFL) | (rest & 0x00FFFFFFF0000000L) << 4;
        word = (word & 0x00003FFF00003FFFL) | (word & 0x0FFFC0000FFFC000L) << 2;
        word = (word & 0x007F007F007F007FL) | (word & 0x3F803F803F803F80L) << 1;
        int lastByte = (63 - Long.numberOfLeadingZeros(word)) >>> 3;
        LITTLE_LONG.set(bytes, size, word | (0x8080808080808080L & ~(-1L << (8 * lastByte))));
        size += lastByte + 1;
    }

    public void writeFloat(float value) {
        LITTLE_INT.set(reserve(4), size, Float.floatToRawIntBits(value));
        size += 4;
    }

    public void writeDouble(double value) {
        writeLittleEndian(Double.doubleToRawLongBits(value));
    }

    public void writeLittleEndian(long value) {
        LITTLE_LONG.set(reserve(8), size, value);
        size += 8;
    }

    public void writeBigEndian(long value) {
        writeLittleEndian(Long.reverseBytes(value));
    }

    /** Writes Avro bytes, or a string that is already UTF-8. */
    public void writeBytes(byte[] source, int offset, int length) {
        writeLong(length);
        writeRaw(source, offset, length);
    }

    public void writeBytes(byte[] source) {
        writeBytes(source, 0, source.length);
    }

    public void writeString(String text) {
        writeBytes(text.getBytes(UTF_8));
    }

    /** Writes an Avro decimal: the shortest big-endian two's complement of its unscaled value. */
    public void writeDecimal(long unscaled) {
        int length = (72 - Long.numberOfLeadingZeros(unscaled ^ (unscaled >> 63))) >>> 3;
        writeByte(length << 1);
        writeBigEndian(unscaled << (64 - 8 * length));
        size -= 8 - length;
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** Compares contents as unsigned bytes. */
    public int compare(ByteSink other) {
        return Arrays.compareUnsigned(bytes, 0, size, other.bytes, 0, other.size);
    }

    public int compare(byte[] other) {
        return Arrays.compareUnsigned(bytes, 0, size, other, 0, other.length);
    }

    /** The first eight bytes, padded with zeros, as a number that orders as the content does unless it ties. */
    public long prefix() {
        long first = Long.reverseBytes((long) LITTLE_LONG.get(reserve(8), 0));
        return (size >= 8 ? first : first & ~(-1L >>> (8 * size))) ^ Long.MIN_VALUE;
    }
}
