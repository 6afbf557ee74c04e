package io.varve.internal.base;

import io.varve.internal.change.KeyCodec;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.BytesVector;
import io.varve.internal.encoding.LongVector;
import io.varve.internal.encoding.Vector;
import io.varve.schema.DataType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/**
 * Bounds on some values of one primitive type, in the bytes of {@link KeyCodec#ofValue}.
 *
 * @param lower null if all the values are null
 * @param upper null also if the highest value is long and has no short bound
 */
record Bounds(long nulls, byte @Nullable [] lower, byte @Nullable [] upper) {
    static final Bounds EMPTY = new Bounds(0, null, null);

    /** Longer text and bytes are cut, since the log and the footer hold the bounds. */
    private static final int MAX_BYTES = 64;

    /** The bounds of a vector that holds no nulls, which stands for its values and {@code nulls} more. */
    static Bounds of(Vector values, long nulls) {
        if (values.size() == 0) {
            return new Bounds(nulls, null, null);
        }
        int[] rows = values instanceof LongVector numbers ? extremes(numbers) : extremes((BytesVector) values);
        boolean text = values.type().kind() == DataType.Kind.STRING;
        return new Bounds(nulls, cutDown(bytesOf(values, rows[0]), text), cutUp(bytesOf(values, rows[1]), text));
    }

    private static int[] extremes(LongVector values) {
        long[] longs = values.longs();
        boolean floats = values.type().kind().isFloat();
        int lowest = 0;
        int highest = 0;
        long min = Long.MAX_VALUE;
        long max = Long.MIN_VALUE;
        for (int i = 0; i < values.size(); i++) {
            long value = floats ? sortable(longs[i]) : longs[i];
            if (value < min) {
                min = value;
                lowest = i;
            }
            if (value > max) {
                max = value;
                highest = i;
            }
        }
        return new int[] {lowest, highest};
    }

    /** Every NaN, whatever its sign, is the highest. */
    private static long sortable(long doubleBits) {
        long bits = Double.doubleToLongBits(Double.longBitsToDouble(doubleBits));
        return bits ^ ((bits >> 63) & Long.MAX_VALUE);
    }

    private static int[] extremes(BytesVector values) {
        boolean decimals = values.type().kind() == DataType.Kind.DECIMAL;
        int lowest = 0;
        int highest = 0;
        for (int i = 1; i < values.size(); i++) {
            if (compare(values, i, highest, decimals) > 0) {
                highest = i;
            } else if (compare(values, i, lowest, decimals) < 0) {
                lowest = i;
            }
        }
        return new int[] {lowest, highest};
    }

    private static int compare(BytesVector values, int left, int right, boolean decimals) {
        byte[] data = values.data().array();
        int[] offsets = values.offsets();
        if (decimals) {
            return new BigInteger(data, offsets[left], offsets[left + 1] - offsets[left])
                    .compareTo(new BigInteger(data, offsets[right], offsets[right + 1] - offsets[right]));
        }
        return Arrays.compareUnsigned(data, offsets[left], offsets[left + 1], data, offsets[right], offsets[right + 1]);
    }

    private static byte[] bytesOf(Vector values, int row) {
        if (values instanceof BytesVector variable && values.type().kind() != DataType.Kind.DECIMAL) {
            // A bound is cut to MAX_BYTES, and one more byte shows that the value was longer.
            int start = variable.offsets()[row];
            return Arrays.copyOfRange(
                    variable.data().array(), start, Math.min(variable.offsets()[row + 1], start + MAX_BYTES + 1));
        }
        ByteSink avro = new ByteSink();
        values.encode(row, avro);
        ByteSink ordered = new ByteSink();
        KeyCodec.appendLast(values.type(), new ByteSource().reset(avro.array(), 0), ordered);
        return ordered.toArray();
    }

    private static byte[] cutDown(byte[] value, boolean text) {
        if (value.length <= MAX_BYTES) {
            return value;
        }
        int length = MAX_BYTES;
        while (text && length > 0 && continuesCharacter(value[length])) {
            length--;
        }
        return Arrays.copyOf(value, length);
    }

    /** Raises the last byte that can be raised. Text stays valid UTF-8, since that byte ends a character. */
    private static byte @Nullable [] cutUp(byte[] value, boolean text) {
        if (value.length <= MAX_BYTES) {
            return value;
        }
        for (int length = MAX_BYTES; length > 0; length--) {
            int last = value[length - 1] & 0xFF;
            if (last != 0xFF && (!text || (last != 0x7F && last != 0xBF && !continuesCharacter(value[length])))) {
                byte[] bound = Arrays.copyOf(value, length);
                bound[length - 1]++;
                return bound;
            }
        }
        return null;
    }

    private static boolean continuesCharacter(byte utf8) {
        return (utf8 & 0xC0) == 0x80;
    }

    Bounds union(Bounds other) {
        long allNulls = nulls + other.nulls;
        if (lower == null || other.lower == null) {
            Bounds valued = lower == null ? other : this;
            return new Bounds(allNulls, valued.lower, valued.upper);
        }
        byte[] min = Arrays.compareUnsigned(lower, other.lower) <= 0 ? lower : other.lower;
        if (upper == null || other.upper == null) {
            return new Bounds(allNulls, min, null);
        }
        return new Bounds(allNulls, min, Arrays.compareUnsigned(upper, other.upper) >= 0 ? upper : other.upper);
    }

    /** Parquet's form. It has both bounds or neither, and neither beside a NaN, which its readers order differently. */
    Statistics toStatistics(DataType type) {
        Statistics statistics = new Statistics().setNull_count(nulls);
        if (lower == null
                || upper == null
                || (type.kind().isFloat() && Double.isNaN(((Number) KeyCodec.toValue(type, upper)).doubleValue()))) {
            return statistics;
        }
        return statistics.setMin_value(plain(type, lower, -0.0)).setMax_value(plain(type, upper, 0.0));
    }

    /** Key bytes have one zero and Parquet has two, so {@code zero} says which of them bounds both. */
    private static byte[] plain(DataType type, byte[] bound, double zero) {
        if (type.kind() == DataType.Kind.STRING || type.kind() == DataType.Kind.BYTES) {
            return bound;
        }
        Vector value = Vector.of(type);
        if (value instanceof BytesVector wideDecimal) {
            byte[] signed = bound.clone();
            signed[0] ^= (byte) 0x80;
            wideDecimal.append(signed, 0, signed.length);
        } else if (type.kind().isFloat()) {
            double number = ((Number) KeyCodec.toValue(type, bound)).doubleValue();
            ((LongVector) value).append(Double.doubleToLongBits(number == 0 ? zero : number));
        } else {
            long last = ByteBuffer.wrap(bound).getLong(bound.length - Long.BYTES);
            ((LongVector) value).append(type.kind() == DataType.Kind.DECIMAL ? last : last ^ Long.MIN_VALUE);
        }
        ByteSink out = new ByteSink();
        PlainEncoding.write(value, out);
        return out.toArray();
    }
}
