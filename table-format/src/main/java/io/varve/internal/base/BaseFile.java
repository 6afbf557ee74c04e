package io.varve.internal.base;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.Crc32c;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.storage.FileInput;
import io.varve.internal.storage.PageCache;
import io.varve.internal.storage.Storage;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/**
 * A base file, with its footer. The file is opened at the first read, so it stays closed if a cache has all that is
 * needed. Its last bytes are read in one request and kept.
 */
final class BaseFile implements Closeable {
    /** Usually holds the footer and the last index block, and all of a small file. */
    private static final int TAIL_BYTES = 64 << 10;

    private final Storage storage;
    private final DataFile file;
    private final PageCache cache;
    private @Nullable FileInput input;
    private @Nullable Footer footer;
    private byte[] tail = new byte[0];

    /** The footer and the index blocks go through {@code cache}. */
    BaseFile(Storage storage, DataFile file, PageCache cache) {
        this.storage = storage;
        this.file = file;
        this.cache = cache;
    }

    Footer footer() throws IOException {
        if (footer == null) {
            ByteBuffer bytes = cache.get(place(file.bytes()));
            if (bytes == null) {
                bytes = Footer.readBytes(this, file);
                cache.putIndex(place(file.bytes()), bytes);
            }
            footer = Footer.parse(bytes, this, file);
        }
        return footer;
    }

    /** A row group's index block, checked. */
    byte[] indexBlock(Footer.Group group) throws IOException {
        long start = group.metadata().columns.get(0).offset_index_offset;
        ByteBuffer bytes = cache.get(place(start));
        if (bytes == null) {
            bytes = read(start, group.indexBytes());
            check(bytes, start, group.indexChecksum(), "page index");
            cache.putIndex(place(start), bytes);
        }
        byte[] block = new byte[bytes.remaining()];
        bytes.get(bytes.position(), block);
        return block;
    }

    /** Makes room for a page of this length, or refuses it. */
    void admit(int pageBytes) {
        LargeRows.read(pageBytes, () -> storage.nameOf(file.path()));
    }

    PageCache.Place place(long position) {
        return new PageCache.Place(file.path(), file.crc32c(), position);
    }

    void check(ByteBuffer bytes, long position, int checksum, String what) {
        if (Crc32c.of(bytes) != checksum) {
            throw damage("the %s at byte %s does not match its checksum".formatted(what, position));
        }
    }

    ByteBuffer read(long position, int count) throws IOException {
        byte[] bytes = new byte[count];
        readFully(position, bytes, 0, count);
        return ByteBuffer.wrap(bytes);
    }

    void readFully(long position, byte[] into, int offset, int count) throws IOException {
        if (input == null) {
            input = file.open(storage);
        }
        long tailStart = Math.max(0, file.bytes() - TAIL_BYTES);
        try {
            if (position < tailStart) {
                input.readFully(position, into, offset, count);
                return;
            }
            if (tail.length == 0) {
                byte[] last = new byte[(int) (file.bytes() - tailStart)];
                input.readFully(tailStart, last, 0, last.length);
                tail = last;
            }
            System.arraycopy(tail, (int) (position - tailStart), into, offset, count);
        } catch (EOFException | NoSuchFileException gone) {
            throw new DamagedFileException(
                    storage.nameOf(file.path()), "it was cut short or removed while it was read", gone);
        }
    }

    DamagedFileException damage(String fault) {
        return new DamagedFileException(storage.nameOf(file.path()), fault);
    }

    @Override
    public void close() throws IOException {
        if (input != null) {
            input.close();
            input = null;
        }
    }
}
