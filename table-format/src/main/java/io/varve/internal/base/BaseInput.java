package io.varve.internal.base;

import io.varve.internal.memory.LargeRows;
import io.varve.internal.storage.PageCache;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.util.ByteBufferInputStream;

/** Reads pages of a base file in few requests. It keeps the ranges that it read last. */
final class BaseInput {
    /** A gap this small, or smaller than the range after it, is read too: a request costs more than its bytes. */
    private static final int MAX_GAP_BYTES = 32 << 10;

    /** Only a large row makes a row group longer than this. Its pages are then read one by one, and none is kept. */
    private static final int MAX_WINDOW_BYTES = BaseWriter.GROUP_BYTES + 2 * LargeRows.LARGE_BYTES;

    /** Some bytes of the file. */
    record Range(long start, long end) {
        int length() {
            return Math.toIntExact(end - start);
        }
    }

    /** A range that is read in one go, with its place in the window. */
    private static final class Request {
        final Range range;
        final int offset;

        /** The window holds the range from this position on. */
        long readFrom;

        Request(Range range, int offset) {
            this.range = range;
            this.offset = offset;
            readFrom = range.end;
        }
    }

    private final BaseFile file;
    private final PageCache cache;

    /** By their start in the file. */
    private final TreeMap<Long, Request> planned = new TreeMap<>();

    private int plannedBytes;
    private byte[] window = new byte[0];

    BaseInput(BaseFile file, PageCache cache) {
        this.file = file;
        this.cache = cache;
    }

    /**
     * Replaces the earlier plan with these ascending ranges. Each is read when the first of its pages is needed that the
     * cache lacks.
     */
    void plan(List<Range> ranges) {
        List<Range> requests = new ArrayList<>();
        for (Range range : ranges) {
            int last = requests.size() - 1;
            if (last >= 0 && range.start - requests.get(last).end <= Math.max(MAX_GAP_BYTES, range.length())) {
                requests.set(last, new Range(requests.get(last).start, range.end));
            } else {
                requests.add(range);
            }
        }
        planned.clear();
        plannedBytes = 0;
        for (Range request : requests) {
            planned.put(request.start, new Request(request, plannedBytes));
            plannedBytes += request.length();
        }
    }

    /** Forgets the plan, and all that it has read. */
    void release() {
        plan(List.of());
        window = new byte[0];
    }

    PageCache.Place place(long position) {
        return file.place(position);
    }

    /** The bytes of a page whose CRC-32C is known, valid until the next plan. */
    ByteBuffer readChecked(long position, int count, int checksum, String what) throws IOException {
        PageCache.Place place = place(position);
        ByteBuffer bytes = cache.get(place);
        if (bytes == null) {
            bytes = read(position, count);
            file.check(bytes, position, checksum, what);
            cache.putPage(place, bytes);
        }
        return bytes;
    }

    private ByteBuffer read(long position, int count) throws IOException {
        Map.Entry<Long, Request> before = planned.floorEntry(position);
        if (before == null || position + count > before.getValue().range.end || plannedBytes > MAX_WINDOW_BYTES) {
            file.admit(count);
            return file.read(position, count);
        }
        Request request = before.getValue();
        int offset = request.offset + (int) (position - request.range.start);
        if (position < request.readFrom) {
            if (plannedBytes > window.length) {
                window = new byte[plannedBytes + plannedBytes / 8];
            }
            file.readFully(position, window, offset, (int) (request.readFrom - position));
            request.readFrom = position;
        }
        return ByteBuffer.wrap(window).slice(offset, count);
    }

    /** Thrift reads a byte at a time, and the JDK's stream would take a lock for each. */
    static InputStream stream(ByteBuffer bytes) {
        return new ByteBufferInputStream(List.of(bytes.slice(0, bytes.limit())));
    }
}
