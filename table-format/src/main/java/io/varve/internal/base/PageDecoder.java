package io.varve.internal.base;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Vector;
import io.varve.internal.storage.PageCache;
import io.varve.schema.DataType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** The reverse of {@link PageEncoder}. It trusts its input, so check a page's checksum first. */
final class PageDecoder implements Closeable {
    /**
     * A decompressed page is followed by two ints: its count of entries and its encoding. They also serve as padding, since
     * unpacking reads a little past the last value.
     */
    private static final int TRAILER_BYTES = 2 * Integer.BYTES;

    private final BaseFile file;
    private final PageCache cache;
    private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();
    private final ByteSink raw = new ByteSink();
    private final ByteSource in = new ByteSource();
    private final PackedInts ids = new PackedInts();

    /** {@code cache} keeps the content of data pages. */
    PageDecoder(BaseFile file, PageCache cache) {
        this.file = file;
        this.cache = cache;
    }

    Vector dictionaryPage(ByteBuffer stored, DataType type) throws IOException {
        PageHeader header = decompress(stored, raw);
        Vector entries = Vector.of(type);
        PlainEncoding.read(
                in.array(), 0, header.uncompressed_page_size, header.dictionary_page_header.num_values, entries);
        return entries;
    }

    @Nullable
    ByteBuffer cached(PageCache.Place place) {
        return cache.get(place);
    }

    /** Decompresses a data page. The result is valid until the next page is read for {@code into}, or decoded. */
    ByteBuffer content(ByteBuffer stored, PageCache.Place place, Page into) throws IOException {
        PageHeader header = decompress(stored, into.encoded == null ? raw : into.encoded.buffer);
        int length = header.uncompressed_page_size;
        ByteBuffer content = ByteBuffer.wrap(in.array(), 0, length + TRAILER_BYTES)
                .putInt(length, header.data_page_header.num_values)
                .putInt(length + Integer.BYTES, header.data_page_header.encoding.getValue());
        cache.putPage(place, content);
        return content;
    }

    void dataPage(ByteBuffer content, @Nullable Vector dictionary, Page into) {
        EncodedValues encoded = into.encoded;
        int length = content.limit() - TRAILER_BYTES;
        int entries = content.getInt(length);
        in.reset(content.array(), content.arrayOffset());
        int present = entries;
        if (into.leaf.repetition() > 0) {
            into.repetitions.readLevels(entries, into.leaf.repetition(), in);
        }
        if (into.leaf.definition() > 0) {
            into.definitions.readLevels(entries, into.leaf.definition(), in);
            present = into.definitions.count(into.leaf.definition());
        }
        boolean plain = content.getInt(length + Integer.BYTES) == Encoding.PLAIN.getValue();
        if (encoded != null) {
            if (!plain) {
                encoded.ids.read(present, in.readByte(), in);
            }
            encoded.reset(plain ? null : requireNonNull(dictionary), in.array(), in.position());
        } else if (plain) {
            PlainEncoding.read(in.array(), in.position(), content.arrayOffset() + length, present, into.values);
        } else {
            ids.read(present, in.readByte(), in);
            ChunkDictionary.decode(requireNonNull(dictionary), ids, into.values);
        }
        in.reset(raw.clear().array(), 0);
    }

    private PageHeader decompress(ByteBuffer stored, ByteSink buffer) throws IOException {
        PageHeader header = Util.readPageHeader(BaseInput.stream(stored));
        int length = header.compressed_page_size;
        file.admit(header.uncompressed_page_size);
        byte[] into = buffer.clear().reserve(header.uncompressed_page_size + TRAILER_BYTES);
        zstd.decompressByteArray(
                into, 0, into.length, stored.array(), stored.arrayOffset() + stored.limit() - length, length);
        in.reset(into, 0);
        return header;
    }

    @Override
    public void close() {
        zstd.close();
    }
}
