package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.kafka.Topic;
import io.varve.connectors.internal.sink.Parcel;
import io.varve.internal.delta.Reject;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.warehouse.TableWrite;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one reader has consumed of one topic for one table, and has not yet given a receipt for. */
final class Account {
    static final long NONE = -1;

    private final Route route;
    private final Topic topic;
    private final boolean stored;
    private final Map<Integer, Long> from = new HashMap<>();
    private final List<Reject> rejects = new ArrayList<>();
    private long[] next = new long[0];
    private long messages;
    private long rejectBytes;

    Account(Route route, Topic topic, @Nullable TopicPosition position) {
        this.route = route;
        this.topic = topic;
        stored = position != null;
        if (position != null) {
            position.offsets().forEach(this::setNext);
        }
    }

    Route route() {
        return route;
    }

    Topic topic() {
        return topic;
    }

    String location() {
        return route.storage().location();
    }

    /** Whether the table had offsets for the topic when this reader first looked. */
    boolean isStored() {
        return stored;
    }

    /** The offset that comes next for the table, or {@link #NONE}. */
    long next(int partition) {
        return partition < next.length ? next[partition] : NONE;
    }

    private void setNext(int partition, long offset) {
        int known = next.length;
        if (partition >= known) {
            next = Arrays.copyOf(next, partition + 1);
            Arrays.fill(next, known, partition, NONE);
        }
        next[partition] = offset;
    }

    /** Returns where to read on. A new partition starts at {@code first}, which is noted so that its loss is seen. */
    long startAt(int partition, long first) {
        if (next(partition) == NONE) {
            setNext(partition, first);
            from.put(partition, first);
        }
        return next(partition);
    }

    /** Counts one message, and moves past it. */
    void take(int partition, long offset) {
        startAt(partition, offset);
        advance(partition, offset + 1, 1);
    }

    void advance(int partition, long offset, long messageCount) {
        from.putIfAbsent(partition, next[partition]);
        next[partition] = offset;
        messages += messageCount;
    }

    void add(Reject reject) {
        byte[] value = reject.value();
        byte[] key = reject.key();
        rejects.add(reject);
        rejectBytes += reject.reason().length() + (key == null ? 0 : key.length) + (value == null ? 0 : value.length);
    }

    long rejectBytes() {
        return rejectBytes;
    }

    /** Gives up the rejects, for another table to count and keep. */
    List<Reject> takeRejects() {
        List<Reject> taken = List.copyOf(rejects);
        messages -= taken.size();
        rejects.clear();
        rejectBytes = 0;
        return taken;
    }

    /** The receipt for all since the last one, or null if nothing happened. */
    Parcel.@Nullable Receipt receipt(int slot) {
        if (from.isEmpty()) {
            return null;
        }
        Map<Integer, Long> to = new HashMap<>();
        from.keySet().forEach(partition -> to.put(partition, next[partition]));
        TopicProgress progress = new TopicProgress(topic.name(), topic.id(), from, to, route.settings());
        TableWrite write = new TableWrite(location(), route.turn(), List.of(), messages, List.of(progress));
        Parcel.Receipt receipt = new Parcel.Receipt(slot, write, takeRejects());
        from.clear();
        messages = 0;
        return receipt;
    }
}
