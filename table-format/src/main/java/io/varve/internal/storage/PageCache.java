package io.varve.internal.storage;

import io.varve.internal.memory.Heap;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps parts of data files, or what was worked out from them, up to a number of bytes. Files never change, so nothing is
 * ever invalid. The collector may take entries back when the heap runs short. Thread-safe.
 *
 * <p>A search goes through the same files in the same order each time. If they do not all fit, evicting the page that
 * was used least recently would evict each one just before it is needed again. So a full cache refuses a new page
 * unless its oldest entry has gone out of use. Footers and index blocks are small and save a request each, so they are
 * always admitted.
 */
public final class PageCache {
    /** Keeps nothing. */
    public static final PageCache NONE = new PageCache(0);

    private static final int HEAP_SHARE = 8;

    /** An entry is out of use once this many times the capacity has been read from storage since its last use. */
    private static final int IDLE_CAPACITIES = 16;

    /** About what the map takes for an entry. */
    private static final int ENTRY_BYTES = 160;

    /** Where some bytes of a file start. */
    public record Place(String path, int fileChecksum, long position) {}

    private static final class Entry {
        final SoftReference<byte[]> bytes;
        final int length;
        long missedAtLastUse;

        Entry(byte[] bytes, long missedAtLastUse) {
            this.bytes = new SoftReference<>(bytes);
            length = bytes.length;
            this.missedAtLastUse = missedAtLastUse;
        }
    }

    private final long capacityBytes;
    private final Map<Place, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
    private long heldBytes;

    /** All the bytes that had to be read from storage. It serves as the cache's clock. */
    private long missedBytes;

    public PageCache(long capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    /** A cache of an eighth of the heap. A process should have only one. */
    public static PageCache ofHeapShare() {
        return new PageCache(Heap.BYTES / HEAP_SHARE);
    }

    public boolean keepsNothing() {
        return capacityBytes == 0;
    }

    /** The caller must not change the bytes. */
    public @Nullable ByteBuffer get(Place place) {
        if (keepsNothing()) {
            return null;
        }
        synchronized (entries) {
            Entry entry = entries.get(place);
            if (entry == null) {
                return null;
            }
            byte[] bytes = entry.bytes.get();
            if (bytes == null) {
                entries.remove(place);
                heldBytes -= (long) entry.length + ENTRY_BYTES;
                return null;
            }
            entry.missedAtLastUse = missedBytes;
            return ByteBuffer.wrap(bytes);
        }
    }

    /** Keeps a copy of a footer, an index block or a key filter, which comes from checked bytes. */
    public void putIndex(Place place, ByteBuffer bytes) {
        put(place, bytes, 0);
    }

    /** Keeps a copy of a page, whose checksum has been checked, if there is room or an entry has gone out of use. */
    public void putPage(Place place, ByteBuffer bytes) {
        put(place, bytes, IDLE_CAPACITIES * capacityBytes);
    }

    private void put(Place place, ByteBuffer bytes, long minIdleBytes) {
        long needed = (long) bytes.remaining() + ENTRY_BYTES;
        if (needed > capacityBytes) {
            return;
        }
        synchronized (entries) {
            missedBytes += needed;
            if (entries.containsKey(place)) {
                return;
            }
            for (Iterator<Entry> oldest = entries.values().iterator(); heldBytes + needed > capacityBytes; ) {
                Entry entry = oldest.next();
                if (missedBytes - entry.missedAtLastUse < minIdleBytes) {
                    return;
                }
                oldest.remove();
                heldBytes -= (long) entry.length + ENTRY_BYTES;
            }
            byte[] copy = new byte[bytes.remaining()];
            bytes.get(bytes.position(), copy);
            entries.put(place, new Entry(copy, missedBytes));
            heldBytes += needed;
        }
    }
}
