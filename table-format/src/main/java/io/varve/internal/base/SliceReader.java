package io.varve.internal.base;

import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.Vector;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.PageCache;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Moves among a file's slices, and holds the current one, decoded in the file's own types. */
final class SliceReader implements Closeable {
    /** The indexes and dictionaries of other row groups are kept for later seeks, up to this much. */
    private static final long MAX_KEPT_BYTES = 8 << 20;

    /** After a jump one slice is fetched. Each fetch that continues the last takes this many times as much. */
    private static final int READ_AHEAD_GROWTH = 8;

    private static final int WHOLE_GROUP = 1 << 20;

    /** A move forward by at most this many slices counts as sequential reading, and keeps the read-ahead. */
    private static final int MAX_STRIDE = 4;

    /** What a move decodes. */
    enum Decoding {
        WHOLE_SLICES,
        /** Only the nested columns. {@link #appendRow} decodes single rows of the others. */
        SINGLE_ROWS
    }

    private final BaseFile file;
    private final BaseInput in;
    private final List<Footer.Group> groups;
    private final List<byte[]> groupFloors = new ArrayList<>();
    private final long[] groupStarts;
    private final Map<Integer, RowGroupReader> kept = new HashMap<>();
    private final List<ColumnPages> columns = new ArrayList<>();
    private final List<Page> pages = new ArrayList<>();
    private final Batch rows;
    private final PageDecoder decoder;

    /** Whether a move failed half-way, and left the vectors with parts of two slices. */
    private boolean torn;

    /** Whether {@link #release} has emptied the current slice. */
    private boolean released;

    private int group;
    private int slice = -1;
    private int readAhead = WHOLE_GROUP;
    private int fetchedGroup = -1;
    private int fetchedFrom;
    private int fetchedTo;

    /** Reads those of the {@code wanted} columns that the file has. */
    SliceReader(Storage storage, DataFile file, List<Integer> keyIds, Set<Integer> wanted) throws IOException {
        this(
                new BaseFile(storage, file, PageCache.NONE),
                keyIds,
                wanted,
                PageCache.NONE,
                PageCache.NONE,
                Decoding.WHOLE_SLICES);
    }

    /** Takes over {@code file}, and keeps its pages in either cache: as they are stored, or decompressed. */
    SliceReader(
            BaseFile file,
            List<Integer> keyIds,
            Set<Integer> wanted,
            PageCache compressed,
            PageCache decompressed,
            Decoding decoding)
            throws IOException {
        this.file = file;
        in = new BaseInput(file, compressed);
        try {
            Footer footer = file.footer();
            groups = footer.groups();
            groupStarts = new long[groups.size() + 1];
            for (int i = 0; i < groups.size(); i++) {
                groupFloors.add(groups.get(i).floor());
                groupStarts[i + 1] = groupStarts[i] + groups.get(i).metadata().num_rows;
            }
            List<Field> fields = Field.of(ParquetSchema.toColumns(footer.schema()), keyIds);
            fields.removeIf(field -> !wanted.contains(field.column().id()));
            rows = new Batch(fields.stream().map(Field::column).toList());
            for (int i = 0; i < fields.size(); i++) {
                columns.add(new ColumnPages(fields.get(i), rows.vector(i)));
                pages.addAll(columns.get(i).pages());
                if (decoding == Decoding.SINGLE_ROWS && fields.get(i).isLeaf()) {
                    columns.get(i).pages().get(0).encoded = new EncodedValues();
                }
            }
            decoder = new PageDecoder(file, decompressed);
        } catch (IOException | RuntimeException failure) {
            file.close();
            throw failure;
        }
    }

    /** The current slice, which is empty until the first move. Each move overwrites it. */
    Batch rows() {
        if (torn) {
            throw new IllegalStateException("A base file's reader must seek again after it has failed");
        }
        return rows;
    }

    /** The vectors of {@link #rows} that hold these columns. */
    Vector[] vectors(List<Integer> ids) {
        List<Integer> stored = rows.columns().stream().map(Column::id).toList();
        return ids.stream().map(id -> rows.vector(stored.indexOf(id))).toArray(Vector[]::new);
    }

    /** Appends a row of the current slice to the vectors of {@code to}, from its column {@code first} on. */
    void appendRow(int row, Batch to, int first) {
        for (int i = 0; i < columns.size(); i++) {
            Page page = columns.get(i).pages().get(0);
            if (page.encoded == null) {
                to.vector(first + i).appendRange(rows.vector(i), row, row + 1);
            } else {
                page.encoded.append(page, row, to.vector(first + i));
            }
        }
    }

    /** The position in the file of the current slice's first row. */
    long firstRow() throws IOException {
        return groupStarts[group] + group(group).firstRow(slice);
    }

    /** Empties the current slice and drops what was read ahead, so that a large row leaves nothing behind. */
    void release() {
        rows.clear();
        pages.forEach(Page::clear);
        in.release();
        fetchedGroup = -1;
        readAhead = 1;
        released = true;
    }

    /** Moves to the next slice, if there is one. */
    boolean advance() throws IOException {
        if (slice + 1 < group(group).slices()) {
            load(group, slice + 1);
        } else if (group + 1 < groups.size()) {
            load(group + 1, 0);
        } else {
            return false;
        }
        return true;
    }

    /** Moves to the only slice that can hold {@code key}. Every earlier slice has only lower keys. */
    void moveTo(byte[] key) throws IOException {
        int toGroup = lastAtOrBelow(groupFloors, key);
        int toSlice = lastAtOrBelow(group(toGroup).floors(), key);
        if (toGroup == group && toSlice == slice && !torn && !released) {
            return;
        }
        int stride = slice >= 0 && toGroup == group + 1 ? group(group).slices() - slice + toSlice : toSlice - slice;
        boolean continues =
                slice >= 0 && (toGroup == group || toGroup == group + 1) && stride > 0 && stride <= MAX_STRIDE;
        if (!continues) {
            readAhead = 1;
        }
        load(toGroup, toSlice);
    }

    private static int lastAtOrBelow(List<byte[]> floors, byte[] key) {
        int found = Collections.binarySearch(floors, key, Arrays::compareUnsigned);
        return found >= 0 ? found : Math.max(0, -found - 2);
    }

    private void load(int toGroup, int toSlice) throws IOException {
        RowGroupReader reader = group(toGroup);
        torn = true;
        if (toGroup != fetchedGroup || toSlice < fetchedFrom || toSlice >= fetchedTo) {
            fetchedGroup = toGroup;
            fetchedFrom = toSlice;
            fetchedTo = Math.min(reader.slices(), toSlice + readAhead);
            readAhead = Math.min(WHOLE_GROUP, readAhead * READ_AHEAD_GROWTH);
            reader.plan(fetchedFrom, fetchedTo, in);
        }
        int count = reader.read(toSlice, in, decoder);
        for (ColumnPages column : columns) {
            if (column.pages().get(0).encoded == null) {
                column.assemble(count);
            }
        }
        group = toGroup;
        slice = toSlice;
        torn = false;
        released = false;
    }

    private RowGroupReader group(int index) throws IOException {
        RowGroupReader reader = kept.get(index);
        if (reader == null) {
            long keptBytes = 0;
            for (RowGroupReader other : kept.values()) {
                keptBytes += other.bytes();
            }
            if (keptBytes > MAX_KEPT_BYTES) {
                kept.clear();
            }
            reader = new RowGroupReader(groups.get(index), pages, file);
            kept.put(index, reader);
        }
        return reader;
    }

    @Override
    public void close() throws IOException {
        decoder.close();
        file.close();
    }
}
