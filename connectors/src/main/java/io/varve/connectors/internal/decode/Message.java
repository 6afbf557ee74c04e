package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.avro.Registry;
import io.varve.connectors.internal.decode.avro.SchemaId;
import io.varve.connectors.internal.decode.scan.Slice;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One Kafka message. Meant to be reused; the decoder neither changes its arrays nor keeps them. */
public final class Message {
    private String topic = "";
    private int partition;
    private long offset;
    private long timestampMillis = -1;
    private @Nullable Function<String, byte @Nullable []> headers;
    final Slice key = new Slice();
    final Slice value = new Slice();

    /** Says where the message is. A negative timestamp means that it has none. */
    public Message at(String topic, int partition, long offset, long timestampMillis) {
        this.topic = topic;
        this.partition = partition;
        this.offset = offset;
        this.timestampMillis = timestampMillis;
        return this;
    }

    public Message holding(byte @Nullable [] key, byte @Nullable [] value) {
        this.key.set(key);
        this.value.set(value);
        return this;
    }

    /** Takes the remaining bytes of each buffer, with no copy and without moving its position. */
    public Message viewing(@Nullable ByteBuffer key, @Nullable ByteBuffer value) {
        this.key.view(key);
        this.value.view(value);
        return this;
    }

    /** Says how to get the value of each of the message's Kafka headers, which is null if it has no such header. */
    public Message withHeaders(Function<String, byte @Nullable []> byName) {
        headers = byName;
        return this;
    }

    /**
     * Prepares the message to be read as Avro. It tells the registry the topic, and puts any schema ids that the headers hold
     * in front of the key and the value. Calling it again does no harm.
     */
    void prepareFor(Registry registry) {
        registry.useTopic(topic);
        if (headers != null) {
            SchemaId.Headers.KEY.moveInto(key, headers);
            SchemaId.Headers.VALUE.moveInto(value, headers);
            headers = null;
        }
    }

    public String topic() {
        return topic;
    }

    public int partition() {
        return partition;
    }

    public long offset() {
        return offset;
    }

    public long timestampMillis() {
        return timestampMillis;
    }

    /** The size of the key and the value together. */
    public long bytes() {
        return (long) key.length() + value.length();
    }

    /** A copy of the key. */
    public byte @Nullable [] key() {
        return key.copy();
    }

    /** A copy of the value. */
    public byte @Nullable [] value() {
        return value.copy();
    }
}
