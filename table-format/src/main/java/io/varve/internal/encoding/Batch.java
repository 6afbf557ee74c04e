package io.varve.internal.encoding;

import io.varve.internal.memory.LargeRows;
import io.varve.schema.Column;
import io.varve.schema.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some rows of some columns, a vector for each column. Readers reuse their batch, so copy what must last. */
public final class Batch {
    /** With {@link #FULL_BYTES}, keeps a batch in the processor's cache and its memory bounded. */
    public static final int FULL_ROWS = 1024;

    public static final int FULL_BYTES = 1 << 20;

    private final List<Column> columns;
    private final Vector[] vectors;

    /** There is at least one column. */
    public Batch(List<Column> columns) {
        this.columns = List.copyOf(columns);
        vectors = columns.stream().map(column -> Vector.of(column.type())).toArray(Vector[]::new);
    }

    public List<Column> columns() {
        return columns;
    }

    public Vector vector(int position) {
        return vectors[position];
    }

    /** The vectors of some of the batch's columns. */
    public Vector[] vectors(List<Column> some) {
        return some.stream().map(column -> vectors[columns.indexOf(column)]).toArray(Vector[]::new);
    }

    public int size() {
        return vectors[0].size;
    }

    public boolean isFull() {
        return size() >= FULL_ROWS || bytes(0, size()) >= FULL_BYTES;
    }

    /** Whether it is far larger than a full batch, which only a large row makes it. */
    public boolean isLarge() {
        return isLarge(0, size());
    }

    /** The same for rows {@code from} up to {@code to}. */
    public boolean isLarge(int from, int to) {
        return bytes(from, to) > LargeRows.LARGE_BYTES;
    }

    private long bytes(int from, int to) {
        long bytes = 0;
        for (Vector vector : vectors) {
            if (vector instanceof BytesVector variable) {
                bytes += variable.offsets()[to] - variable.offsets()[from];
            }
        }
        return bytes;
    }

    public void clear() {
        for (Vector vector : vectors) {
            vector.resize(0);
        }
    }

    /** Appends rows {@code from} up to {@code to} of a batch of the same columns. */
    public void appendRange(Batch source, int from, int to) {
        for (int i = 0; i < vectors.length; i++) {
            vectors[i].appendRange(source.vectors[i], from, to);
        }
    }

    /** A row's Java values for {@code shown}, which are the batch's first columns. */
    public Row row(int row, List<Column> shown) {
        @Nullable Object[] values = new Object[shown.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = vectors[i].value(row);
        }
        return new Row(shown, values);
    }
}
