package io.varve.internal.delta;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.AvroContainer;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.LargeRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Writes changes, given in key order, as one run of delta or tombstone files. Each file is built in memory, since its
 * header indexes its blocks. So nothing needs closing.
 */
public final class RunWriter {
    /** What a lookup must decompress and walk. */
    private static final int BLOCK_BYTES = 64 << 10;

    /** Bounds the writer's memory. */
    private static final int FILE_BYTES = 16 << 20;

    private final NewFiles target;
    private final DataFile.Kind kind;
    private final Bucket bucket;
    private final ChangeLayout layout;
    private final AvroContainer container;
    private final List<DataFile> written = new ArrayList<>();
    private final ByteSink records = new ByteSink();
    private final ByteSink blocks = new ByteSink();
    private final ByteSink index = new ByteSink();
    private final ByteSink blockKey = new ByteSink();
    private final ByteSink lastKey = new ByteSink();
    private byte[] firstKey = new byte[0];
    private int blockRows;
    private long rows;
    private long partialRows;

    public RunWriter(NewFiles target, DataFile.Kind kind, Bucket bucket, ChangeLayout layout) {
        this.target = target;
        this.kind = kind;
        this.bucket = bucket;
        this.layout = layout;
        container = new AvroContainer(target.ids().get());
    }

    /** About the most memory that writing changes of this total size takes: a file, and its copy on the way to the store. */
    public static long memoryFor(long changeBytes) {
        return BLOCK_BYTES + 2 * Math.min(changeBytes, FILE_BYTES);
    }

    public void append(Change change) {
        if (blocks.size() >= FILE_BYTES && lastKey.compare(change.key) != 0) {
            endFile();
        }
        if (change.end - change.start > LargeRows.SMALL_BYTES && blockRows > 0) {
            endBlock();
        }
        if (blockRows++ == 0) {
            blockKey.clear().writeRaw(change.key);
        }
        if (rows++ == 0) {
            firstKey = change.key.toArray();
        }
        if (change.isPartial()) {
            partialRows++;
        }
        lastKey.clear().writeRaw(change.key);
        records.writeRaw(change.bytes, change.start, change.end - change.start);
        records.writeLong(change.stamp);
        if (records.size() >= BLOCK_BYTES) {
            endBlock();
        }
    }

    /** Writes what remains, and returns the run's files in key order. */
    public List<DataFile> finish() {
        endFile();
        return List.copyOf(written);
    }

    private void endBlock() {
        int start = blocks.size();
        int recordBytes = records.size();
        container.writeBlock(blockRows, records, blocks);
        BlockIndex.append(blockKey, blocks.size() - start, recordBytes, blockRows, index);
        blockRows = 0;
    }

    /** Ends the file that is being written, if there is one, so that the next change starts another. */
    public void endFile() {
        if (rows == 0) {
            return;
        }
        if (blockRows > 0) {
            endBlock();
        }
        ByteSink header = new ByteSink();
        container.writeHeader(
                DeltaSchema.of(layout, kind), Map.of(BlockIndex.METADATA_KEY, BlockIndex.seal(index)), header);
        String path = target.path(kind, bucket);
        int crc = target.write(path, header, blocks);
        written.add(new DataFile(
                kind,
                path,
                bucket,
                layout.schema().id(),
                rows,
                (long) header.size() + blocks.size(),
                crc,
                firstKey,
                lastKey.toArray(),
                header.size(),
                partialRows,
                DataFile.Run.NONE,
                List.of()));
        blocks.clear();
        index.clear();
        rows = 0;
        partialRows = 0;
    }
}
