package io.varve.internal.events;

import io.varve.error.ConflictException;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.log.Trail;
import io.varve.internal.memory.Heap;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.Truncation;
import io.varve.internal.write.Write;
import io.varve.internal.write.WriteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;

/**
 * Applies one event to one table, in one commit that also changes the table's list of events. So after a crash the event
 * is either applied or still pending, and of two jobs only one applies it.
 */
final class EventApplier {
    /** The changes that are read again wait in this much memory. */
    private static final long BUFFER_BYTES = Math.min(64L << 20, Heap.BYTES / 16);

    private final EventFeed feed;
    private final Log log;
    private final String topic;
    private final SourceEvent event;
    private final UnaryOperator<List<SourceEvent>> afterwards;
    private final Map<Integer, Long> next;
    private final Map<Integer, Long> copied = new TreeMap<>();
    private final TableWriter writer;
    private final List<DataFile> files = new ArrayList<>();
    private long badMessages;

    /**
     * @param starts where each partition's messages begin to follow the event
     * @param afterwards what becomes of the table's events
     */
    EventApplier(
            EventFeed feed,
            Log log,
            String topic,
            SourceEvent event,
            Map<Integer, Long> starts,
            UnaryOperator<List<SourceEvent>> afterwards) {
        this.feed = feed;
        this.log = log;
        this.topic = topic;
        this.event = event;
        this.afterwards = afterwards;
        next = new TreeMap<>(starts);
        writer = new WriteBuffer(BUFFER_BYTES).open(log);
    }

    /** Replaces all the rows by those that the later messages give. What ingestion commits meanwhile stays on top of them. */
    void overwrite(Notice notice) {
        boolean landed = false;
        while (!landed) {
            // A second pass reads only the messages that have been committed since the first.
            Snapshot snapshot = log.latest();
            readAgain(snapshot);
            landed = new Truncation(log, snapshot, files).commit((base, edit) -> {
                edit.consumed("", 0, eventsAfter(base)).notice(notice);
                if (badMessages > 0) {
                    edit.notice(EventNotices.incomplete(topic, event, badMessages));
                }
            });
        }
    }

    /** Takes out the rows that no later message names, and leaves the notice that their count gives, if any. */
    void sweep(LongFunction<List<Notice>> notices) throws Boundary.Unplaceable {
        Snapshot snapshot = log.latest();
        readAgain(snapshot);
        if (badMessages > 0 && event.kind().isSnapshot()) {
            NewFiles.discard(log, files);
            throw new Boundary.Unplaceable("%s of the messages since its start cannot be read".formatted(badMessages));
        }
        SourceEvent.Stamp stamp = event.stamp();
        Instant time = Instant.ofEpochMilli(stamp.sourceMillis() > 0 ? stamp.sourceMillis() : stamp.kafkaMillis());
        new Sweep(log, snapshot, Write.placed(files, 1, 0), time)
                .commit((removals, rows) ->
                        Write.of(removals).consuming("", 0, this::eventsAfter).noting(notices.apply(rows)));
        NewFiles.discard(log, files);
    }

    /** Writes the changes up to the snapshot's offsets. */
    private void readAgain(Snapshot snapshot) {
        Map<Integer, Long> offsets = snapshot.position(topic).offsets();
        if (!snapshot.position(topic).events().contains(event) || wentBack(offsets)) {
            throw changed();
        }
        offsets.forEach((partition, offset) -> {
            long from = next.getOrDefault(partition, 0L);
            if (from < offset) {
                badMessages += feed.copy(topic, partition, from, offset, event.source(), writer);
                next.put(partition, offset);
                copied.put(partition, offset);
            }
        });
        files.addAll(writer.flush());
    }

    private boolean wentBack(Map<Integer, Long> offsets) {
        return copied.entrySet().stream()
                .anyMatch(read -> offsets.getOrDefault(read.getKey(), Trail.NONE) < read.getValue());
    }

    private List<TopicProgress> eventsAfter(Snapshot base) {
        TopicPosition held = base.position(topic);
        if (!held.events().contains(event) || wentBack(held.offsets())) {
            throw changed();
        }
        return List.of(TopicProgress.ofEvents(topic, held, afterwards.apply(held.events())));
    }

    private ConflictException changed() {
        return new ConflictException("Another job or a person moved %s while a truncate or snapshot was applied to it."
                .formatted(log.storage().location()));
    }
}
