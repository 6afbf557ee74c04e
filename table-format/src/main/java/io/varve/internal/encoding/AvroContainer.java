package io.varve.internal.encoding;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;

/**
 * The framing of a standard Avro container with zstd blocks. Avro's own classes read a file from its start and take the
 * header before the blocks, whereas a delta's header indexes its blocks, and readers fetch single blocks by position.
 * Damage shows as a runtime exception.
 */
public final class AvroContainer {
    private static final int SYNC_BYTES = 16;

    private static final byte[] MAGIC = {'O', 'b', 'j', 1};

    private final ByteSink sync = new ByteSink();
    private final ByteSink compressed = new ByteSink();

    /** Starts a writer whose sync marker is {@code id}. */
    public AvroContainer(UUID id) {
        sync.writeBigEndian(id.getMostSignificantBits());
        sync.writeBigEndian(id.getLeastSignificantBits());
    }

    public void writeHeader(String schema, Map<String, byte[]> metadata, ByteSink out) {
        Map<String, byte[]> all = new TreeMap<>(metadata);
        all.put("avro.schema", schema.getBytes(UTF_8));
        all.put("avro.codec", "zstandard".getBytes(UTF_8));
        out.writeRaw(MAGIC);
        out.writeLong(all.size());
        all.forEach((name, value) -> {
            out.writeString(name);
            out.writeBytes(value);
        });
        out.writeLong(0);
        out.writeRaw(sync);
    }

    /** Empties {@code records}. */
    public void writeBlock(int count, ByteSink records, ByteSink out) {
        ZstdFrames.compress(records, compressed);
        records.clear();
        out.writeLong(count);
        out.writeBytes(compressed.array(), 0, compressed.size());
        compressed.clear();
        out.writeRaw(sync);
    }

    /** A whole file of one block. */
    public byte[] file(String schema, int count, ByteSink records) {
        ByteSink out = new ByteSink();
        writeHeader(schema, Map.of(), out);
        writeBlock(count, records, out);
        return out.toArray();
    }

    /** Reads the header's metadata, and leaves {@code in} at the first block. */
    public static Map<String, byte[]> readHeader(ByteSource in) {
        require(Arrays.equals(in.array(), in.position(), in.position() + MAGIC.length, MAGIC, 0, MAGIC.length));
        in.skip(MAGIC.length);
        Map<String, byte[]> metadata = new HashMap<>();
        for (int count = in.readInt(); count != 0; count = in.readInt()) {
            for (int i = 0; i < count; i++) {
                metadata.put(new String(checkedBytes(in), UTF_8), checkedBytes(in));
            }
        }
        in.skip(SYNC_BYTES);
        return metadata;
    }

    /** Replaces {@code out} with the records of the block at {@code in}, which take at most {@code maxBytes}, and returns their count. */
    public static int readBlock(ByteSource in, int maxBytes, ByteSink out) {
        int count = in.readInt();
        int length = in.readInt();
        require(length >= 0 && length <= in.array().length - in.position());
        ZstdFrames.decompress(in.array(), in.position(), length, maxBytes, out);
        in.skip(length + SYNC_BYTES);
        return count;
    }

    /** Reads every record of a whole file. */
    public static <T> List<T> readFile(byte[] file, Function<ByteSource, T> read) {
        ByteSource in = new ByteSource().reset(file, 0);
        readHeader(in);
        List<T> records = new ArrayList<>();
        ByteSink bytes = new ByteSink();
        while (in.position() < file.length) {
            int count = readBlock(in, Integer.MAX_VALUE, bytes);
            ByteSource block = new ByteSource().reset(bytes.array(), 0);
            for (int i = 0; i < count; i++) {
                records.add(read.apply(block));
            }
            require(block.position() == bytes.size());
        }
        require(in.position() == file.length);
        return records;
    }

    private static byte[] checkedBytes(ByteSource in) {
        int length = in.readInt();
        require(length >= 0 && length <= in.array().length - in.position());
        in.skip(length);
        return Arrays.copyOfRange(in.array(), in.position() - length, in.position());
    }

    private static void require(boolean sound) {
        if (!sound) {
            throw new IllegalArgumentException("it is not a whole Avro container");
        }
    }
}
