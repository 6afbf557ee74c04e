package io.varve.internal.base;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Vector;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;

/** Encodes and compresses pages. One serves all of a file's columns, so that they share its buffers. */
final class PageEncoder implements Closeable {
    /** Higher levels gain little on pages this small. */
    private static final int ZSTD_LEVEL = 1;

    /**
     * A page as the file holds it.
     *
     * @param rawBytes its length with its header, before compression
     */
    record Encoded(byte[] bytes, int rawBytes, Encoding encoding) {}

    private final ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(ZSTD_LEVEL);
    private final ByteSink raw = new ByteSink();
    private final ByteSink compressed = new ByteSink();
    private final PackedInts ids = new PackedInts();

    Encoded dataPage(Page page, ChunkDictionary dictionary) throws IOException {
        raw.clear();
        if (page.leaf.repetition() > 0) {
            page.repetitions.writeLevels(page.leaf.repetition(), raw);
        }
        if (page.leaf.definition() > 0) {
            page.definitions.writeLevels(page.leaf.definition(), raw);
        }
        Encoding encoding = dictionary.encode(page.values, ids) ? Encoding.RLE_DICTIONARY : Encoding.PLAIN;
        if (encoding == Encoding.PLAIN) {
            PlainEncoding.write(page.values, raw);
        } else {
            int width = PackedInts.width(dictionary.entries().size() - 1);
            raw.writeByte(width);
            ids.write(width, raw);
        }
        page.values.resize(0);
        DataPageHeader details = new DataPageHeader(page.definitions.size(), encoding, Encoding.RLE, Encoding.RLE);
        return compress(new PageHeader().setType(PageType.DATA_PAGE).setData_page_header(details), encoding);
    }

    Encoded dictionaryPage(Vector entries) throws IOException {
        PlainEncoding.write(entries, raw.clear());
        DictionaryPageHeader details = new DictionaryPageHeader(entries.size(), Encoding.PLAIN);
        return compress(
                new PageHeader().setType(PageType.DICTIONARY_PAGE).setDictionary_page_header(details), Encoding.PLAIN);
    }

    private Encoded compress(PageHeader header, Encoding encoding) throws IOException {
        byte[] body = compressed.reserve(Math.toIntExact(Zstd.compressBound(raw.size())));
        int length = zstd.compressByteArray(body, 0, body.length, raw.array(), 0, raw.size());
        CRC32 checksum = new CRC32();
        checksum.update(body, 0, length);
        header.setUncompressed_page_size(raw.size())
                .setCompressed_page_size(length)
                .setCrc((int) checksum.getValue());
        raw.clear();
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        Util.writePageHeader(header, head);
        byte[] page = Arrays.copyOf(head.toByteArray(), head.size() + length);
        System.arraycopy(body, 0, page, head.size(), length);
        compressed.clear();
        return new Encoded(page, head.size() + header.uncompressed_page_size, encoding);
    }

    @Override
    public void close() {
        zstd.close();
    }
}
