package io.varve.internal.base;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Vector;
import io.varve.internal.log.ColumnRange;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Writes one base file from rows in ascending key order. It holds one slice, and one compressed row group. Closing it
 * without {@link #finish} abandons the file. Not thread-safe.
 */
public final class BaseWriter implements Closeable {
    /** A lookup decodes a whole slice, so slices are as small as they can be while they still compress well. */
    private static final int SLICE_ROWS = 4096;

    private static final int SLICE_BYTES = 2 << 20;
    static final int GROUP_BYTES = 16 << 20;

    /** Bounds a row group's index, however well its rows compress. */
    private static final int GROUP_SLICES = 256;

    private static final int FOOTER_BYTES_PER_COLUMN = 100;

    private final String path;
    private final Bucket bucket;
    private final Schema schema;
    private final List<Field> fields;
    private final Batch slice;
    private final Vector[] keyVectors;
    private final KeyCodec keys;
    private final List<ColumnPages> columns = new ArrayList<>();
    private final Bounds[] bounds;
    private final List<Footer.Group> groups = new ArrayList<>();
    private final BaseOutput out;
    private final PageEncoder encoder;

    private RowGroupWriter group;
    private byte[] firstKey = new byte[0];
    private byte[] lastKey = new byte[0];

    /** What the rows of the slices so far took in memory. */
    private long encodedRowBytes;

    public BaseWriter(Storage storage, String path, Bucket bucket, Schema schema) throws IOException {
        this.path = path;
        this.bucket = bucket;
        this.schema = schema;
        fields = Field.of(schema.columns(), schema.keyIds());
        slice = new Batch(schema.columns());
        keyVectors = slice.vectors(schema.key());
        keys = new KeyCodec(schema.key());
        for (int i = 0; i < fields.size(); i++) {
            columns.add(new ColumnPages(fields.get(i), slice.vector(i)));
        }
        bounds = new Bounds[fields.size()];
        Arrays.fill(bounds, Bounds.EMPTY);
        group = new RowGroupWriter(fields);
        out = new BaseOutput(storage.create(path));
        out.write(Footer.MAGIC);
        encoder = new PageEncoder();
    }

    /**
     * Appends a batch of all the schema's columns, whose keys ascend from above the last one written. If it {@linkplain
     * Batch#isLarge is large}, it is emptied, which saves holding one more copy of a large row.
     */
    public void write(Batch batch) throws IOException {
        if (batch.isLarge()) {
            writeLarge(batch);
            return;
        }
        int from = 0;
        while (from < batch.size()) {
            int to = Math.min(batch.size(), from + Math.min(Batch.FULL_ROWS, SLICE_ROWS - slice.size()));
            slice.appendRange(batch, from, to);
            from = to;
            if (slice.size() == SLICE_ROWS || RawBytes.of(slice) >= SLICE_BYTES) {
                endSlice();
            }
        }
    }

    /** A large row gets a slice of its own, so that reading its neighbours does not unpack it. */
    private void writeLarge(Batch batch) throws IOException {
        int rows = batch.size();
        for (int row = 0; row < rows; row++) {
            if (slice.size() > 0 && batch.isLarge(row, row + 1)) {
                endSlice();
            }
            slice.appendRange(batch, row, row + 1);
            if (row + 1 == rows) {
                batch.clear();
            }
            if (slice.size() == SLICE_ROWS || RawBytes.of(slice) >= SLICE_BYTES) {
                endSlice();
            }
        }
    }

    /** An estimate of the file's length if it were finished now. */
    public long bytes() {
        long encoded = out.position() + group.bytes();
        double compression = encodedRowBytes == 0 ? 1 / 3.0 : (double) encoded / encodedRowBytes;
        return encoded
                + (long) (compression * RawBytes.of(slice))
                + (groups.size() + 1L) * fields.size() * FOOTER_BYTES_PER_COLUMN;
    }

    private void endSlice() throws IOException {
        int rows = slice.size();
        LargeRows.hold(RawBytes.of(slice));
        byte[] first = keyAt(0);
        if (encodedRowBytes == 0) {
            firstKey = first;
        }
        // The shortest prefix of this slice's first key that is above the last slice's keys.
        byte[] floor = Arrays.copyOf(first, Math.min(first.length, Arrays.mismatch(lastKey, first) + 1));
        lastKey = keyAt(rows - 1);
        encodedRowBytes += RawBytes.of(slice);
        for (int i = 0; i < bounds.length; i++) {
            Bounds added = new Bounds(columns.get(i).shred(), null, null);
            for (Page page : columns.get(i).pages()) {
                Bounds ofPage = group.add(page, encoder);
                if (fields.get(i).isLeaf()) {
                    added = ofPage;
                }
            }
            bounds[i] = bounds[i].union(added);
        }
        slice.clear();
        group.endSlice(rows, floor);
        if (group.bytes() >= GROUP_BYTES || group.slices() == GROUP_SLICES) {
            endGroup();
        }
    }

    private byte[] keyAt(int row) {
        ByteSink key = new ByteSink();
        keys.fromVectors(keyVectors, row, key);
        return key.toArray();
    }

    private void endGroup() throws IOException {
        groups.add(group.write(encoder, out));
        group = new RowGroupWriter(fields);
    }

    /** Makes the file whole and durable. At least one row has been written. */
    public DataFile finish() throws IOException {
        if (slice.size() > 0) {
            endSlice();
        }
        if (group.slices() > 0) {
            endGroup();
        }
        if (groups.isEmpty()) {
            throw new IllegalStateException("Base file " + path + " has no rows");
        }
        Footer footer = new Footer(ParquetSchema.toElements(fields), groups);
        footer.write(out);
        out.finish();
        List<ColumnRange> ranges = new ArrayList<>();
        for (int i = 0; i < bounds.length; i++) {
            Bounds found = bounds[i];
            ranges.add(new ColumnRange(schema.columns().get(i).id(), found.nulls(), found.lower(), found.upper()));
        }
        return new DataFile(
                DataFile.Kind.BASE,
                path,
                bucket,
                schema.id(),
                footer.rows(),
                out.position(),
                out.checksum(),
                firstKey,
                lastKey,
                0,
                0,
                DataFile.Run.NONE,
                ranges);
    }

    @Override
    public void close() throws IOException {
        encoder.close();
        out.close();
    }
}
