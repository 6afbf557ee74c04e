package io.varve.internal.delta;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** A quarantined Kafka message, and why it could not be read. */
public record Reject(
        String topic,
        int partition,
        long offset,
        long timestamp,
        String reason,
        byte @Nullable [] key,
        byte @Nullable [] value)
        implements Serializable {
    public String describe() {
        return "Cannot take the message at topic %s, partition %s, offset %s: %s"
                .formatted(topic, partition, offset, reason);
    }

    /** The size of its reason, key and value. */
    public long bytes() {
        return (long) reason.length() + (key == null ? 0 : key.length) + (value == null ? 0 : value.length);
    }
}
