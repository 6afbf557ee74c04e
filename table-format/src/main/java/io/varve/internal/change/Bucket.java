package io.varve.internal.change;

import java.io.Serializable;
import java.util.Objects;

/**
 * The keys of one partition whose hash, modulo {@code count}, is {@code index}.
 *
 * @param partition the partition's folders, escaped; empty if the table has none
 */
public record Bucket(String partition, int index, int count) implements Comparable<Bucket>, Serializable {
    public Bucket {
        Objects.checkIndex(index, count);
    }

    /** The folder of its files, relative to the table. */
    public String folder() {
        return (partition.isEmpty() ? "" : partition + "/") + "bucket-" + index;
    }

    @Override
    public int compareTo(Bucket other) {
        int order = partition.compareTo(other.partition);
        return order != 0
                ? order
                : index != other.index ? Integer.compare(index, other.index) : Integer.compare(count, other.count);
    }
}
