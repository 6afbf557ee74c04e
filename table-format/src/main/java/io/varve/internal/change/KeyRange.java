package io.varve.internal.change;

import io.varve.internal.encoding.ByteSink;
import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The keys from {@code lower} up to, but not including, {@code upper}, which is null for no limit. */
public record KeyRange(byte[] lower, byte @Nullable [] upper) implements Serializable {
    public static final KeyRange ALL = new KeyRange(new byte[0], null);

    public static KeyRange closed(byte[] first, byte[] last) {
        return new KeyRange(first, after(last));
    }

    /** The lowest bytes that come after {@code key}. */
    public static byte[] after(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }

    /** The lowest bytes that come after everything that starts with {@code prefix}; null if there are none. */
    public static byte @Nullable [] afterPrefix(byte[] prefix) {
        for (int last = prefix.length - 1; last >= 0; last--) {
            if (prefix[last] != (byte) 0xFF) {
                byte[] next = Arrays.copyOf(prefix, last + 1);
                next[last]++;
                return next;
            }
        }
        return null;
    }

    public boolean isEmpty() {
        return upper != null && Arrays.compareUnsigned(lower, upper) >= 0;
    }

    /** Whether any key from {@code first} to {@code last}, both included, is in the range. */
    public boolean overlaps(byte[] first, byte[] last) {
        return Arrays.compareUnsigned(last, lower) >= 0 && (upper == null || Arrays.compareUnsigned(first, upper) < 0);
    }

    public boolean endsBefore(ByteSink key) {
        return upper != null && key.compare(upper) >= 0;
    }

    public KeyRange intersect(KeyRange other) {
        return new KeyRange(
                Arrays.compareUnsigned(lower, other.lower) >= 0 ? lower : other.lower,
                upper == null || (other.upper != null && Arrays.compareUnsigned(other.upper, upper) < 0)
                        ? other.upper
                        : upper);
    }
}
