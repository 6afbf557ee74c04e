package io.varve.connectors.internal.source;

import io.varve.error.StorageException;
import io.varve.internal.history.Consumers;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works out where a job that has no position of its own starts, and keeps its consumer behind its lanes. */
public final class Lanes {
    private static final Logger LOG = LoggerFactory.getLogger(Lanes.class);

    /** Lets a table of many partitions with few buckets each be read in parallel. */
    private static final int MIN_PARTITIONED = 16;

    private Lanes() {}

    static int count(Snapshot snapshot) {
        return Math.max(snapshot.bucketCount(), snapshot.partitions().isEmpty() ? 1 : MIN_PARTITIONED);
    }

    /**
     * Lanes at the consumer's position; or else at {@code fromVersion}; or else before a snapshot. On return the consumer
     * holds the version that they need.
     */
    public static List<Lane> start(Log log, @Nullable String consumer, @Nullable Long fromVersion, int count) {
        Consumers consumers = new Consumers(log);
        Snapshot newest = log.latest();
        long from = consumer == null ? 0 : consumers.position(consumer);
        if (from == 0 && fromVersion != null && fromVersion != 0) {
            from = log.at(fromVersion).version();
        }
        long to = from == 0 ? newest.version() : from;
        if (consumer != null) {
            // A snapshot that an earlier job began is read again, or the rows deleted since would never be taken back.
            to = (from == 0 ? consumers.begin(consumer, to) : consumers.moveTo(consumer, from)).pendingEnd();
        }
        List<Lane> lanes = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            lanes.add(new Lane(newest.tableId(), index, count, from, to, null));
        }
        return lanes;
    }

    /** Moves a consumer to the version that all lanes have reached. If the store fails, it stays until the next call. */
    public static void moveConsumer(Consumers consumers, String name, Collection<Lane> lanes) {
        long position = lanes.stream().mapToLong(Lane::from).min().orElseThrow();
        long needed = lanes.stream()
                .mapToLong(lane -> lane.from() == 0 ? lane.to() : lane.from())
                .min()
                .orElseThrow();
        try {
            consumers.keepAt(name, position, needed);
        } catch (StorageException failure) {
            LOG.warn("Consumer {} stays where it is for now. {}", name, failure.getMessage());
        }
    }
}
