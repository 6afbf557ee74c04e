package io.varve.internal.base;

import io.varve.internal.encoding.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.Util;

/** The index block of a row group, as {@link RowGroupWriter} lays it out, and readers of the chunks that are wanted. */
final class RowGroupReader {
    private final long rows;
    private final List<byte[]> floors = new ArrayList<>();
    private final List<Page> pages;
    private final List<ChunkReader> chunks = new ArrayList<>();
    private final int indexBytes;

    /** {@code pages} receive the wanted primitives, and are in the file's order. */
    RowGroupReader(Footer.Group group, List<Page> pages, BaseFile file) throws IOException {
        this.pages = pages;
        rows = group.metadata().num_rows;
        indexBytes = group.indexBytes();
        List<ColumnChunk> columns = group.metadata().columns;
        long start = columns.get(0).offset_index_offset;
        byte[] block = file.indexBlock(group);
        ColumnChunk last = columns.get(columns.size() - 1);
        ByteSource own =
                new ByteSource().reset(block, (int) (last.offset_index_offset - start) + last.offset_index_length);
        for (int left = own.readInt(); left > 0; left--) {
            floors.add(own.readBytes());
        }
        for (int leaf = 0; chunks.size() < pages.size(); leaf++) {
            ColumnChunk column = columns.get(leaf);
            int[] checksums = new int[floors.size() + (column.meta_data.isSetDictionary_page_offset() ? 1 : 0)];
            for (int i = 0; i < checksums.length; i++) {
                checksums[i] = own.readInt();
            }
            if (pages.get(chunks.size()).leaf.firstLeaf() == leaf) {
                OffsetIndex offsets = Util.readOffsetIndex(BaseInput.stream(ByteBuffer.wrap(block)
                        .slice((int) (column.offset_index_offset - start), column.offset_index_length)));
                chunks.add(new ChunkReader(column.meta_data, offsets, checksums));
            }
        }
    }

    /** Each slice's floor key: above every earlier key, and not above any of its own. */
    List<byte[]> floors() {
        return floors;
    }

    int slices() {
        return floors.size();
    }

    /** A slice's first row, counted from the start of the row group. */
    long firstRow(int slice) {
        return chunks.get(0).firstRow(slice);
    }

    /** Plans the requests that read the slices from {@code from} up to {@code to} together. */
    void plan(int from, int to, BaseInput in) {
        List<BaseInput.Range> ranges = new ArrayList<>();
        for (ChunkReader chunk : chunks) {
            chunk.addRanges(from, to, ranges);
        }
        in.plan(ranges);
    }

    /** Fills the pages from a slice, and returns its count of rows. */
    int read(int slice, BaseInput in, PageDecoder decoder) throws IOException {
        for (int i = 0; i < chunks.size(); i++) {
            chunks.get(i).read(slice, in, decoder, pages.get(i));
        }
        return (int) ((slice + 1 < slices() ? firstRow(slice + 1) : rows) - firstRow(slice));
    }

    /** About the memory that it holds. */
    long bytes() {
        long bytes = indexBytes;
        for (ChunkReader chunk : chunks) {
            bytes += chunk.bytes();
        }
        return bytes;
    }
}
