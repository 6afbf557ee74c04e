package io.varve.internal.base;

import io.varve.internal.change.Derivation;
import io.varve.internal.encoding.Batch;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.PageCache;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads single rows of a base file by key. A key that is absent costs only the key columns. For one that is there, the
 * other columns' pages are decompressed, and only its row is decoded from them, except in nested columns. Quickest when
 * keys ascend. Not thread-safe.
 */
public final class RowSearch implements Closeable {
    /** Lets the key columns and the others share one reading of the index blocks. */
    private static final int CACHE_BYTES = 1 << 20;

    private final KeySearch keys;
    private final SliceReader values;
    private final int keyColumns;

    /** The row in the file's own types: the key columns, and then the others. */
    private final Batch stored;

    private final Projection projection;

    /**
     * Opens a file as a {@link BaseReader} does. {@code cache} keeps the pages decompressed, so it must not be one that a
     * {@link KeySearch} is given.
     */
    public RowSearch(
            Storage storage,
            DataFile file,
            Schema schema,
            List<Column> columns,
            Map<Integer, Derivation> derived,
            PageCache cache)
            throws IOException {
        BaseFile shared = new BaseFile(storage, file, cache.keepsNothing() ? new PageCache(CACHE_BYTES) : cache);
        keys = new KeySearch(shared, file, schema, PageCache.NONE, cache);
        Set<Integer> others = Projection.inputs(columns, derived).stream()
                .filter(id -> !schema.keyIds().contains(id))
                .collect(Collectors.toSet());
        values = new SliceReader(
                shared, schema.keyIds(), others, PageCache.NONE, cache, SliceReader.Decoding.SINGLE_ROWS);
        keyColumns = schema.keyIds().size();
        stored = new Batch(Stream.concat(keys.slices().rows().columns().stream(), values.rows().columns().stream())
                .toList());
        projection = new Projection(stored, columns, derived);
    }

    /** A batch of the one row with these key bytes, which the next call overwrites; or null if there is none. */
    public @Nullable Batch find(byte[] key) throws IOException {
        int row = keys.rowInSlice(key);
        if (row < 0) {
            return null;
        }
        stored.clear();
        keys.slices().appendRow(row, stored, 0);
        if (stored.columns().size() > keyColumns) {
            values.moveTo(key);
            values.appendRow(row, stored, keyColumns);
        }
        Batch found = projection.rows(0, 1);
        stored.clear();
        return found;
    }

    @Override
    public void close() throws IOException {
        try (keys) {
            values.close();
        }
    }
}
