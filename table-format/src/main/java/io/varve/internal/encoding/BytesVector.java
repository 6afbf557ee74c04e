package io.varve.internal.encoding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.schema.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Holds text as UTF-8, bytes, decimals of more than 18 digits as their shortest two's complement, and nested values as
 * their Avro encoding. Row {@code i} is {@code data} from {@code offsets[i]} up to {@code offsets[i + 1]}; a null row is
 * empty.
 */
public final class BytesVector extends Vector {
    private final ByteSink data = new ByteSink();
    private int[] offsets = new int[1];

    BytesVector(DataType type) {
        super(type);
    }

    public ByteSink data() {
        return data;
    }

    /** The backing array, valid until the vector grows. */
    public int[] offsets() {
        return offsets;
    }

    @Override
    void grow(int capacity) {
        offsets = Arrays.copyOf(offsets, capacity + 1);
    }

    @Override
    public void resize(int rows) {
        size = rows;
        if (rows == 0) {
            data.clear();
        }
        data.resize(offsets[rows]);
    }

    public void append(byte[] source, int offset, int length) {
        data.writeRaw(source, offset, length);
        endValue();
    }

    /** Appends a row that holds what was written to {@link #data} since the last row. */
    public void endValue() {
        reserve(1);
        nulls[size++] = false;
        offsets[size] = data.size();
    }

    @Override
    public void appendNull() {
        endValue();
        nulls[size - 1] = true;
    }

    @Override
    public void appendRange(Vector source, int from, int to) {
        BytesVector other = (BytesVector) source;
        reserve(to - from);
        System.arraycopy(other.nulls, from, nulls, size, to - from);
        int shift = data.size() - other.offsets[from];
        data.writeRaw(other.data.array(), other.offsets[from], other.offsets[to] - other.offsets[from]);
        for (int i = from; i < to; i++) {
            offsets[++size] = other.offsets[i + 1] + shift;
        }
    }

    @Override
    public void decode(ByteSource in) {
        if (type.kind().isNested()) {
            int start = in.position();
            in.skipValue(type);
            append(in.array(), start, in.position() - start);
        } else {
            int length = in.readInt();
            append(in.array(), in.position(), length);
            in.skip(length);
        }
    }

    @Override
    public void encode(int row, ByteSink out) {
        int length = offsets[row + 1] - offsets[row];
        if (!type.kind().isNested()) {
            out.writeLong(length);
        }
        out.writeRaw(data.array(), offsets[row], length);
    }

    @Override
    public @Nullable Object value(int row) {
        if (nulls[row]) {
            return null;
        }
        int start = offsets[row];
        int length = offsets[row + 1] - start;
        return switch (type.kind()) {
            case STRING -> new String(data.array(), start, length, UTF_8);
            case BYTES -> Arrays.copyOfRange(data.array(), start, start + length);
            case DECIMAL -> new BigDecimal(new BigInteger(data.array(), start, length), type.scale());
            default -> Values.read(type, new ByteSource().reset(data.array(), start));
        };
    }
}
