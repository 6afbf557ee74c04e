package io.varve.internal.delta;

import static java.util.Objects.requireNonNull;

import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.Transcoder;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.storage.PageCache;
import java.io.Closeable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one run of delta or tombstone files in key order, in the schema that is being read. It starts at {@link #seek}.
 * A large change is read only when {@link #change} asks for it, so a merge of many runs holds one at a time.
 */
public final class RunReader implements Closeable {
    private final ReadContext context;
    private final List<DataFile> files;
    private final long skipThrough;
    private final KeyCodec keys;
    private final Change change = new Change();
    private ByteSink records = new ByteSink(0);
    private ByteSink upgraded = new ByteSink(0);
    private final ByteSource in = new ByteSource();
    private @Nullable BlockReader blocks;
    private @Nullable Transcoder transcoder;
    private byte @Nullable [] sought;
    private int fileNumber = -1;
    private int blockNumber;
    private long runVersion;
    private boolean valid;

    /** Whether the open block is one large change that has yet to be read. */
    private boolean unread;

    /** Skips the changes that were written at or before version {@code skipThrough}. */
    public RunReader(ReadContext context, List<DataFile> files, long skipThrough) {
        this.context = context;
        this.files = files;
        this.skipThrough = skipThrough;
        keys = new KeyCodec(context.layout().key());
    }

    /** Whether {@link #change} holds a change. */
    public boolean valid() {
        return valid;
    }

    /** Always the same object, overwritten by each move. */
    public Change change() {
        if (unread) {
            readBlock();
            readChange();
        }
        return change;
    }

    /** The key of {@link #change}. */
    public ByteSink key() {
        return change.key;
    }

    /**
     * Moves to the first change whose key is at least {@code key}. When keys ascend it goes on from where it is, so the
     * caller must not have moved past a change with such a key.
     */
    public void seek(byte[] key) {
        boolean onwards = valid && sought != null && Arrays.compareUnsigned(key, sought) > 0;
        sought = key;
        if (onwards && change.key.compare(key) >= 0) {
            return;
        }
        int file = onwards ? fileNumber : 0;
        while (file < files.size() && Arrays.compareUnsigned(files.get(file).lastKey(), key) < 0) {
            file++;
        }
        valid = file < files.size();
        if (!valid) {
            return;
        }
        boolean sameFile = file == fileNumber;
        int block = (sameFile ? requireNonNull(blocks) : openFile(file)).index().search(key);
        if (!onwards || !sameFile || block > blockNumber) {
            openBlock(block);
            arrive();
        }
        while (valid && change.key.compare(key) < 0) {
            next();
        }
    }

    /** Seeks {@code key}, and says whether the run has it. Files that cannot hold it are not opened. */
    public boolean find(byte[] key) {
        for (int number = 0; number < files.size(); number++) {
            DataFile file = files.get(number);
            if (Arrays.compareUnsigned(file.firstKey(), key) <= 0 && Arrays.compareUnsigned(key, file.lastKey()) <= 0) {
                if (!context.cache().keepsNothing() && !mayHold(number, key)) {
                    return false;
                }
                seek(key);
                return isAt(key);
            }
        }
        return false;
    }

    /** Asks the filter of the key's block, and makes it if the cache has none. The next seek starts afresh. */
    private boolean mayHold(int number, byte[] key) {
        valid = false;
        BlockIndex index = (number == fileNumber ? requireNonNull(blocks) : openFile(number)).index();
        int block = index.search(key);
        if (block + 1 < index.size() && Arrays.equals(index.block(block + 1).firstKey(), key)) {
            return true;
        }
        if (index.block(block).isLargeRow()) {
            return Arrays.equals(index.block(block).firstKey(), key);
        }
        DataFile file = files.get(number);
        PageCache.Place place = new PageCache.Place(
                file.path(), file.crc32c(), index.block(block).position());
        ByteBuffer filter = context.cache().get(place);
        if (filter == null) {
            filter = ByteBuffer.wrap(KeyFilter.empty(index.block(block).rows()));
            openBlock(block);
            while (in.position() < records.size()) {
                readChange();
                KeyFilter.add(filter.array(), change.key);
            }
            context.cache().putIndex(place, filter);
        }
        return KeyFilter.mayHold(filter.array(), key);
    }

    public boolean isAt(byte[] key) {
        return valid && change.key.compare(key) == 0;
    }

    public void next() {
        unread = false;
        arrive();
    }

    /** Moves to the first change from here on that is not skipped. */
    private void arrive() {
        do {
            valid = unread || in.position() < records.size() || nextBlock();
            if (!valid) {
                return;
            }
            if (unread) {
                if (runVersion > skipThrough || isWantedLargeChange()) {
                    return;
                }
            } else {
                readChange();
            }
        } while (change.stamp <= skipThrough);
    }

    /** Reads a large change for its stamp alone, which only a run that is partly skipped needs. */
    private boolean isWantedLargeChange() {
        boolean wanted = change().stamp > skipThrough;
        dropLargeBlock();
        unread = wanted;
        return wanted;
    }

    private void readChange() {
        Transcoder upgrade = transcoder;
        if (upgrade == null) {
            change.bytes = records.array();
            change.start = in.position();
            keys.fromChange(in, change.key);
            change.body = in.position();
            context.layout().skipBody(in);
            change.end = in.position();
        } else {
            int start = in.position();
            keys.fromChange(in, change.key);
            int keyBytes = in.position() - start;
            upgrade.change(in.reset(records.array(), start), upgraded.clear());
            change.pointAt(upgraded, keyBytes);
        }
        long stamp = in.readLong();
        change.stamp = stamp == 0 ? runVersion : stamp;
    }

    private boolean nextBlock() {
        if (blockNumber + 1 < requireNonNull(blocks).index().size()) {
            openBlock(blockNumber + 1);
        } else if (fileNumber + 1 < files.size()) {
            openFile(fileNumber + 1);
            openBlock(0);
        } else {
            dropLargeBlock();
            return false;
        }
        return true;
    }

    private BlockReader openFile(int number) {
        close();
        DataFile file = files.get(number);
        ChangeLayout layout = context.layout();
        transcoder = file.schemaId() == layout.schema().id() ? null : Transcoder.of(context.migration(file));
        runVersion = file.run().firstVersion();
        BlockReader opened = new BlockReader(context.storages().apply(file), file);
        blocks = opened;
        fileNumber = number;
        return opened;
    }

    private void openBlock(int number) {
        dropLargeBlock();
        blockNumber = number;
        BlockIndex.Block block = requireNonNull(blocks).index().block(number);
        unread = block.isLargeRow();
        if (unread) {
            change.key.clear().writeRaw(block.firstKey());
            in.reset(records.clear().array(), 0);
        } else {
            readBlock();
        }
    }

    private void readBlock() {
        requireNonNull(blocks).read(blockNumber, records);
        unread = false;
        in.reset(records.array(), 0);
    }

    private void dropLargeBlock() {
        if (records.size() > LargeRows.SMALL_BYTES) {
            records = new ByteSink(0);
            upgraded = new ByteSink(0);
            change.bytes = records.array();
            in.reset(records.array(), 0);
        }
    }

    @Override
    public void close() {
        fileNumber = -1;
        if (blocks != null) {
            blocks.close();
            blocks = null;
        }
    }
}
