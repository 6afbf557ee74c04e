package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.Counter;
import io.varve.connectors.internal.decode.Decoder;
import io.varve.connectors.internal.supervision.LiveJob;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;

/** One reader's figures, for Flink's metrics and for the command's progress line. Only the feed's thread writes them. */
final class FeedMetrics {
    private final LiveJob job;
    private final Share share;
    private final AtomicLong messages = new AtomicLong();
    private final AtomicLong rejects = new AtomicLong();
    private final Map<Counter, Long> decoded = new ConcurrentHashMap<>();
    private final Map<String, Long> rejectsByTable = new HashMap<>();
    private volatile long lag;
    private volatile int paused;

    FeedMetrics(SourceReaderMetricGroup flink, LiveJob job, Share share) {
        this.job = job;
        this.share = share;
        flink.setPendingRecordsGauge(() -> lag);
        MetricGroup group = flink.addGroup("varve");
        group.gauge("messages", messages::get);
        group.gauge("rejects", rejects::get);
        group.gauge("lag", () -> lag);
        group.gauge("pausedTables", () -> paused);
        for (Counter counter : Counter.values()) {
            group.gauge(camelCase(counter), () -> decoded.getOrDefault(counter, 0L));
        }
    }

    private static String camelCase(Counter counter) {
        return Pattern.compile("_(.)")
                .matcher(counter.name().toLowerCase(Locale.ROOT))
                .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
    }

    void noteMessages(int count) {
        messages.addAndGet(count);
        job.noteRead(count);
    }

    /** Returns how many the table has had. */
    long noteReject(String table) {
        rejects.incrementAndGet();
        job.noteReject(table);
        return rejectsByTable.merge(table, 1L, Long::sum);
    }

    void notePaused(Set<String> tables) {
        paused = tables.size();
        job.notePaused(share.index(), tables);
    }

    void noteLag(long count) {
        lag = count;
        job.noteLag(share.index(), count);
    }

    void noteCounts(Decoder<?> decoder) {
        for (Counter counter : Counter.values()) {
            decoded.put(counter, decoder.count(counter));
        }
    }
}
