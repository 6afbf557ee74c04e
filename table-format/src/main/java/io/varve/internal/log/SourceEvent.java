package io.varve.internal.log;

import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Words;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What one Kafka message is, and where it stands among its source's changes. A table stores those that concern all its
 * rows with its offsets, so that they are applied whenever the job stops.
 *
 * @param origin the table that the message itself names, where the topic gives the source's name; otherwise empty
 * @param watched null until the event has been dealt with. Then it has the partitions in which a change from before the
 *     event may still come, each with the offset below which none has
 */
public record SourceEvent(
        Kind kind,
        SourceTable source,
        String origin,
        int partition,
        long offset,
        Stamp stamp,
        @Nullable Map<Integer, Long> watched)
        implements Serializable {

    /** What a message is. A table stores only truncates, and the first and last rows of snapshots. */
    public enum Kind {
        /** The source table was truncated or dropped. */
        TRUNCATE,
        SNAPSHOT_FIRST,
        SNAPSHOT_ROW,
        SNAPSHOT_LAST,
        CHANGE,
        /** A tombstone, a control message, a message of an excluded table, or one that cannot be read. */
        OTHER;

        public boolean isSnapshot() {
            return this == SNAPSHOT_FIRST || this == SNAPSHOT_ROW || this == SNAPSHOT_LAST;
        }
    }

    /**
     * What orders a message among those of other partitions. A time that is not known is 0.
     *
     * @param position the place in the source's log, as text that sorts in its order; empty if the feed gives none
     * @param sourceMillis when the database made the change
     * @param sentMillis when the connector made the message, or else Kafka's time
     * @param kafkaMillis the message's timestamp
     */
    public record Stamp(String position, long sourceMillis, long sentMillis, long kafkaMillis)
            implements Serializable {}

    public SourceEvent {
        watched = watched == null ? null : Collections.unmodifiableMap(new TreeMap<>(watched));
    }

    public boolean isPending() {
        return watched == null;
    }

    public boolean isSameMessage(SourceEvent other) {
        return partition == other.partition && offset == other.offset;
    }

    /** This event once it has been dealt with. */
    public SourceEvent watching(Map<Integer, Long> offsets) {
        return new SourceEvent(kind, source, origin, partition, offset, stamp, offsets);
    }

    Json toJson() {
        return new Json()
                .put("kind", Words.of(kind))
                .put("qualifier", source.qualifier())
                .put("name", source.name())
                .put("origin", origin)
                .put("partition", partition)
                .put("offset", offset)
                .put("position", stamp.position)
                .put("sourceMillis", stamp.sourceMillis)
                .put("sentMillis", stamp.sentMillis)
                .put("kafkaMillis", stamp.kafkaMillis)
                .put("watched", watched);
    }

    static SourceEvent fromJson(Json json) {
        return new SourceEvent(
                Words.read(Kind.class, json.text("kind")),
                new SourceTable(json.text("qualifier"), json.text("name")),
                json.text("origin"),
                json.integer("partition"),
                json.number("offset"),
                new Stamp(
                        json.text("position"),
                        json.number("sourceMillis"),
                        json.number("sentMillis"),
                        json.number("kafkaMillis")),
                json.has("watched") ? OffsetCodec.byPartition(json, "watched", Json::number) : null);
    }
}
