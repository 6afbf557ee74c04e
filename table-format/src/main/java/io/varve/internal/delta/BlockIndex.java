package io.varve.internal.delta;

import io.varve.internal.encoding.AvroContainer;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Crc32c;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.LargeRows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The index of a delta file's blocks, which its header holds. It has a checksum of its own, as each block does. */
final class BlockIndex {
    static final String METADATA_KEY = "varve.index";

    /** {@code position} counts from the start of the file. */
    record Block(byte[] firstKey, long position, int bytes, int recordBytes, int rows) {
        /** Whether it holds one large change, which need not be read to learn its key. */
        boolean isLargeRow() {
            return rows == 1 && recordBytes > LargeRows.SMALL_BYTES;
        }
    }

    private final List<Block> blocks = new ArrayList<>();

    /** Appends one block's entry to an index that is being written. */
    static void append(ByteSink firstKey, int bytes, int recordBytes, int rows, ByteSink index) {
        index.writeBytes(firstKey.array(), 0, firstKey.size());
        index.writeLong(bytes);
        index.writeLong(recordBytes);
        index.writeLong(rows);
    }

    static byte[] seal(ByteSink index) {
        index.writeLittleEndian(Integer.toUnsignedLong(Crc32c.of(index.array(), index.size())));
        return index.toArray();
    }

    /** Reads the index from bytes that start with the header, and checks it against the file's entry. */
    BlockIndex(byte[] header, DataFile file) {
        ByteSource in = new ByteSource();
        byte[] index = AvroContainer.readHeader(in.reset(header, 0)).getOrDefault(METADATA_KEY, new byte[0]);
        int length = index.length - Long.BYTES;
        if (length < 0 || (int) in.reset(index, length).readLittleEndian() != Crc32c.of(index, length)) {
            throw new IllegalArgumentException("its key index does not match its checksum");
        }
        long position = file.headerBytes();
        long rows = 0;
        in.reset(index, 0);
        while (in.position() < length) {
            Block block = new Block(in.readBytes(), position, in.readInt(), in.readInt(), in.readInt());
            blocks.add(block);
            position += block.bytes;
            rows += block.rows;
        }
        if (position != file.bytes()
                || rows != file.rows()
                || !Arrays.equals(blocks.get(0).firstKey, file.firstKey())) {
            throw new IllegalArgumentException("its key index does not agree with the log");
        }
    }

    int size() {
        return blocks.size();
    }

    Block block(int number) {
        return blocks.get(number);
    }

    /** The last block that starts before {@code key}, or the first. The key's changes may begin there, and not earlier. */
    int search(byte[] key) {
        int low = 0;
        int high = blocks.size() - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (Arrays.compareUnsigned(blocks.get(middle).firstKey, key) < 0) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
