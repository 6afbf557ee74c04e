package io.varve.internal.base;

import io.varve.error.DamagedFileException;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.Transcoder;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Vector;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a base file in key order. Every byte that it uses is under a checksum, and a mismatch is a {@link
 * DamagedFileException}. It holds one compressed row group at most, and one decoded slice. Not thread-safe.
 */
public final class BaseReader implements Closeable {
    /** A lookup wants one row, so batches start this small after a seek, and then grow. */
    private static final int ROWS_AFTER_SEEK = 8;

    private final SliceReader slices;
    private final Batch batch;

    /** For each of the batch's columns, the slice's vector; null for a column that is newer than the file. */
    private final @Nullable Vector[] sources;

    /** For each of the batch's columns, how its values change, if they cannot just be copied. */
    private final Transcoder.@Nullable Rewrite[] rewrites;

    private final Vector[] keyVectors;
    private final KeyCodec keys;
    private final ByteSink before = new ByteSink();
    private final ByteSink after = new ByteSink();
    private final ByteSource source = new ByteSource();
    private int row;
    private int maxRows = Batch.FULL_ROWS;

    /**
     * Opens a file to read it in {@code schema}, which is the file's or a later one. {@code columns} are columns of that
     * schema, and include the key's.
     */
    public BaseReader(Storage storage, DataFile file, Schema schema, List<Column> columns) throws IOException {
        batch = new Batch(columns);
        keys = new KeyCodec(schema.key());
        Set<Integer> wanted = new HashSet<>(schema.keyIds());
        columns.forEach(column -> wanted.add(column.id()));
        slices = new SliceReader(storage, file, schema.keyIds(), wanted);

        Map<Integer, Vector> stored = new HashMap<>();
        for (int i = 0; i < slices.rows().columns().size(); i++) {
            stored.put(slices.rows().columns().get(i).id(), slices.rows().vector(i));
        }
        keyVectors = schema.keyIds().stream().map(stored::get).toArray(Vector[]::new);
        sources = new Vector[columns.size()];
        rewrites = new Transcoder.Rewrite[columns.size()];
        for (int i = 0; i < sources.length; i++) {
            Vector from = stored.get(columns.get(i).id());
            Vector to = batch.vector(i);
            sources[i] = from;
            if (from != null && (to.type().kind().isNested() || from.getClass() != to.getClass())) {
                rewrites[i] = Transcoder.values(from.type(), to.type());
            }
        }
    }

    /** The next rows, or null at the end. The batch is never empty, and the next call overwrites it. */
    public @Nullable Batch next() throws IOException {
        Batch slice = slices.rows();
        if (row == slice.size()) {
            if (!slices.advance()) {
                return null;
            }
            row = 0;
        }
        long fitting = Math.max(1, (long) Batch.FULL_BYTES * slice.size() / RawBytes.of(slice));
        int end = Math.min(slice.size(), row + (int) Math.min(maxRows, fitting));
        batch.clear();
        for (int i = 0; i < sources.length; i++) {
            copy(sources[i], rewrites[i], end, batch.vector(i));
        }
        row = end;
        maxRows = Math.min(Batch.FULL_ROWS, 4 * maxRows);
        return batch;
    }

    private void copy(@Nullable Vector from, Transcoder.@Nullable Rewrite rewrite, int end, Vector to) {
        if (from != null && rewrite == null) {
            to.appendRange(from, row, end);
            return;
        }
        for (int i = row; i < end; i++) {
            if (from == null || rewrite == null || from.isNull(i)) {
                to.appendNull();
            } else {
                from.encode(i, before.clear());
                rewrite.rewrite(source.reset(before.array(), 0), after.clear());
                to.decode(source.reset(after.array(), 0));
            }
        }
    }

    /** Moves, forwards or backwards, so that {@link #next} starts at the first row whose key is at least {@code key}. */
    public void seek(byte[] key) throws IOException {
        slices.moveTo(key);
        int low = 0;
        int high = slices.rows().size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            keys.fromVectors(keyVectors, middle, before);
            if (before.compare(key) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        row = low;
        maxRows = ROWS_AFTER_SEEK;
    }

    @Override
    public void close() throws IOException {
        slices.close();
    }
}
