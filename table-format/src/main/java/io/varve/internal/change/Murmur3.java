package io.varve.internal.change;

/** The 32-bit x86 Murmur3 hash with seed 0, which Iceberg's bucket transform uses. */
final class Murmur3 {
    private Murmur3() {}

    /** The hash of a long's eight little-endian bytes. */
    static int ofLong(long value) {
        return finish(round(round(0, (int) value), (int) (value >>> 32)), 8);
    }

    static int ofBytes(byte[] bytes, int offset, int length) {
        int hash = 0;
        int at = offset;
        for (int end = offset + (length & ~3); at < end; at += 4) {
            hash = round(
                    hash,
                    (bytes[at] & 0xFF)
                            | (bytes[at + 1] & 0xFF) << 8
                            | (bytes[at + 2] & 0xFF) << 16
                            | bytes[at + 3] << 24);
        }
        int tail = 0;
        for (int i = (length & 3) - 1; i >= 0; i--) {
            tail = tail << 8 | (bytes[at + i] & 0xFF);
        }
        return finish(hash ^ scramble(tail), length);
    }

    private static int scramble(int word) {
        return Integer.rotateLeft(word * 0xcc9e2d51, 15) * 0x1b873593;
    }

    private static int round(int hash, int word) {
        return Integer.rotateLeft(hash ^ scramble(word), 13) * 5 + 0xe6546b64;
    }

    private static int finish(int state, int length) {
        int hash = state ^ length;
        hash = (hash ^ (hash >>> 16)) * 0x85ebca6b;
        hash = (hash ^ (hash >>> 13)) * 0xc2b2ae35;
        return hash ^ (hash >>> 16);
    }
}
