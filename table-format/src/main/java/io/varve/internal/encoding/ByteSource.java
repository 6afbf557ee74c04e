package io.varve.internal.encoding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.memory.LargeRows;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads Avro's binary encoding from an array. It trusts its input, which a checksum or an encoder vouches for. */
public final class ByteSource {
    private static final VarHandle LITTLE_INT =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LITTLE_LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private byte[] bytes = new byte[0];
    private int position;

    public ByteSource reset(byte[] array, int offset) {
        bytes = array;
        position = offset;
        return this;
    }

    /** Lets go of the array if it is long enough to hold a large row. */
    public void release() {
        if (LargeRows.isOversized(bytes)) {
            reset(new byte[0], 0);
        }
    }

    public byte[] array() {
        return bytes;
    }

    public int position() {
        return position;
    }

    public void skip(int count) {
        position += count;
    }

    public byte readByte() {
        return bytes[position++];
    }

    /** Reads the branch of a union with null, and says whether a value follows. */
    public boolean readPresence() {
        return bytes[position++] != 0;
    }

    public long readLong() {
        int at = position;
        long next = bytes[at++];
        long value = next & 0x7F;
        for (int shift = 7; next < 0; shift += 7) {
            next = bytes[at++];
            value |= (next & 0x7F) << shift;
        }
        position = at;
        return (value >>> 1) ^ -(value & 1);
    }

    public int readInt() {
        return (int) readLong();
    }

    public float readFloat() {
        position += 4;
        return Float.intBitsToFloat((int) LITTLE_INT.get(bytes, position - 4));
    }

    public double readDouble() {
        return Double.longBitsToDouble(readLittleEndian());
    }

    public long readLittleEndian() {
        position += 8;
        return (long) LITTLE_LONG.get(bytes, position - 8);
    }

    public byte[] readBytes() {
        int length = readInt();
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    public String readString() {
        int length = readInt();
        position += length;
        return new String(bytes, position - length, length, UTF_8);
    }

    /** Reads the unscaled value of a decimal of at most 18 digits. */
    public long readDecimal() {
        int end = readInt() + position;
        long value = bytes[position++];
        while (position < end) {
            value = (value << 8) | (bytes[position++] & 0xFF);
        }
        return value;
    }

    /** Skips one value, which is not in a union. */
    public void skipValue(DataType type) {
        switch (type.kind()) {
            case BOOLEAN -> position++;
            case FLOAT -> position += 4;
            case DOUBLE -> position += 8;
            case DECIMAL, STRING, BYTES -> skip(readInt());
            case ARRAY, MAP, ROW -> skipNested(type);
            default -> {
                int at = position;
                while (bytes[at] < 0) {
                    at++;
                }
                position = at + 1;
            }
        }
    }

    /** Skips one value in a union with null. */
    public void skipNullable(DataType type) {
        if (readPresence()) {
            skipValue(type);
        }
    }

    private void skipNested(DataType type) {
        if (type.kind() == DataType.Kind.ROW) {
            for (Column field : type.children()) {
                skipNullable(field.type());
            }
            return;
        }
        for (int count = readInt(); count != 0; count = readInt()) {
            for (int i = 0; i < count; i++) {
                if (type.kind() == DataType.Kind.MAP) {
                    skipValue(type.child(0));
                }
                skipNullable(type.child(type.children().size() - 1));
            }
        }
    }
}
