package io.varve.connectors.internal.source;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Json;
import java.io.Serializable;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * A fixed share of a table's buckets, and how far it has been read. A lane lasts as long as its job, as a Kafka
 * partition does: all changes of a key pass through one, in order, whichever subtask holds it.
 *
 * @param from every change up to this version has been emitted; 0, the empty table, while the first snapshot is read
 * @param to the end of the range that is being read, which is {@code from} between ranges
 * @param last the range's last change that has been emitted, in the order of buckets and then of keys
 */
public record Lane(
        String tableId,
        int index,
        int count,
        long from,
        long to,
        @Nullable Mark last) implements SourceSplit, Serializable {
    /** A key, as key bytes, and its bucket. */
    public record Mark(Bucket bucket, byte[] key) implements Serializable {}

    /** Mixes the partition in, since a partitioned table may have more lanes than one partition has buckets. */
    boolean holds(Bucket bucket) {
        return Math.floorMod(bucket.partition().hashCode() * (long) bucket.count() + bucket.index(), count) == index;
    }

    Lane at(long newFrom, long newTo, @Nullable Mark newLast) {
        return new Lane(tableId, index, count, newFrom, newTo, newLast);
    }

    @Override
    public String splitId() {
        return "lane-" + index;
    }

    public Json toJson() {
        Json json = new Json()
                .put("table", tableId)
                .put("index", index)
                .put("count", count)
                .put("from", from)
                .put("to", to);
        return last == null
                ? json
                : json.put("partition", last.bucket.partition())
                        .put("bucket", last.bucket.index())
                        .put("buckets", last.bucket.count())
                        .put("key", last.key);
    }

    public static Lane fromJson(Json json) {
        Mark last = json.has("key")
                ? new Mark(
                        new Bucket(json.text("partition"), json.integer("bucket"), json.integer("buckets")),
                        json.bytes("key"))
                : null;
        return new Lane(
                json.text("table"),
                json.integer("index"),
                json.integer("count"),
                json.number("from"),
                json.number("to"),
                last);
    }
}
