package io.varve.internal.transactions;

import io.varve.internal.encoding.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An offset in each Kafka partition, chosen so that the messages below these offsets make up whole transactions of the
 * source.
 *
 * <p>The caller adds the events of the transaction topic and a {@link Stamp} for each message of the other topics, each
 * partition in order, and then calls {@link #advance}. That takes the END events in commit order. Once it has found as
 * many changes as an END event counts, it <em>closes</em> that transaction and moves the cut past them. The cut only
 * says where a commit may fall. No message is dropped or reordered, so the tables end up as they would without it.
 *
 * <p>The counts leave some questions open. No END event counts a snapshot's rows, and an END event does not say whether
 * the job reads a table's topic at all. The cut decides such a question only when it is <em>settled</em>. That is when
 * every partition either has a later change waiting, or has been read to an end that Kafka reported a moment after the
 * question arose.
 *
 * <p>Memory does not grow with the size of a transaction. Not thread-safe.
 */
public final class Cut {
    /** By table, how many changes of the current transaction have been found. {@link #touched} has their tracks. */
    private final Map<String, Long> found = new HashMap<>();

    private final List<PartitionTrack> touched = new ArrayList<>();
    private final Map<Flaw, Long> flaws = new HashMap<>();
    private PartitionTracks tracks = new PartitionTracks();
    private EndEventQueue ends = new EndEventQueue(0);
    private boolean whole;
    private boolean moved = true;
    private boolean awaitsSettling;

    private LooseChanges loose = new LooseChanges();
    private Lateness lateness = new Lateness();

    /**
     * An END event below the first of these offsets may count changes that Kafka no longer has. One below the second
     * may count changes that a person has chosen not to wait for.
     */
    private long expiredBelow;

    private long waivedBelow;

    /** Restores a stored cut. The caller must read each partition again from its {@link #offsets offset}. */
    public static Cut fromJson(Json json) {
        Cut cut = new Cut();
        cut.ends = EndEventQueue.fromJson(json.object("ends"));
        cut.tracks = PartitionTracks.fromJson(json);
        cut.whole = json.flag("whole");
        cut.loose = LooseChanges.fromJson(json.object("loose"));
        cut.lateness = json.has("lateness") ? Lateness.fromJson(json.object("lateness")) : new Lateness();
        cut.expiredBelow = json.number("expiredBelow");
        cut.waivedBelow = json.number("waivedBelow");
        return cut;
    }

    public Json toJson() {
        return tracks.addTo(new Json().put("ends", ends.toJson()))
                .put("whole", whole)
                .put("loose", loose.toJson())
                .put("lateness", lateness.toJson())
                .put("expiredBelow", expiredBelow)
                .put("waivedBelow", waivedBelow);
    }

    /**
     * Starts to follow a partition, or goes on following it, and returns the offset of the next message that the cut
     * needs.
     *
     * @param first the oldest offset that Kafka has
     * @param endOfEvents where the transaction topic ends now
     */
    public long open(KafkaPartition partition, long first, long endOfEvents) {
        if (tracks.add(partition)) {
            // A partition that still has its start leaves the cut whole. It is usually that of a new table, whose first
            // changes are still waiting for their END event.
            whole &= first == 0;
            moved = true;
        }
        PartitionTrack track = tracks.of(partition);
        if (track.next < first) {
            add(partition, Stamp.of(Stamp.Kind.OTHER, first - 1, "", 0));
            // Kafka has dropped messages that the cut has not seen, so the END events written so far may count them.
            track.blind = true;
            whole = false;
            expiredBelow = Math.max(expiredBelow, endOfEvents);
        }
        return track.next;
    }

    /** Forgets the partitions that are not among these. */
    public void retain(Collection<KafkaPartition> partitions) {
        moved |= tracks.retain(partitions);
    }

    /** As {@link #open}, for the transaction topic. */
    public long openEvents(long first) {
        if (ends.next < first) {
            ends.next = first;
            whole = false;
        }
        return ends.next;
    }

    /** Stops waiting for the missing changes of every transaction whose END event lies below this offset. */
    public void waive(long endOfEvents) {
        waivedBelow = endOfEvents;
    }

    public void add(KafkaPartition partition, Stamp stamp) {
        PartitionTrack track = tracks.of(partition);
        track.waiting.add(stamp);
        track.next = stamp.offset() + 1;
        if (!stamp.table().isEmpty() && !stamp.table().equals(track.lastTable)) {
            track.lastTable = stamp.table();
            tracks.noteTable(stamp, partition.topic());
        }
    }

    /** Says that a partition has no further message below an offset. */
    public void skipTo(KafkaPartition partition, long offset) {
        if (tracks.of(partition).next < offset) {
            add(partition, Stamp.of(Stamp.Kind.OTHER, offset - 1, "", 0));
        }
    }

    public void addBegin(Transaction transaction) {
        ends.begin(transaction);
    }

    public void addEnd(End end) {
        ends.add(end);
    }

    /** Says that all the events below an offset have been added. */
    public void skipEventsTo(long offset) {
        ends.next = offset;
    }

    /** Says where Kafka's partitions end. Calls must be far enough apart for a message that is being sent to arrive. */
    public void noteEnds(Map<KafkaPartition, Long> partitionEnds, long endOfEvents) {
        partitionEnds.forEach(
                (partition, end) -> tracks.of(partition).endOffsets.note(end));
        ends.endOffsets.note(endOfEvents);
    }

    /** Whether it needs {@link #noteEnds} to go on, or to become whole. */
    public boolean wantsEnds() {
        return awaitsSettling || !whole;
    }

    /** Moves as far as it can, and returns whether its offsets or its wholeness have changed since the last call. */
    public boolean advance() {
        awaitsSettling = false;
        for (EndEventQueue.Waiting current; (current = ends.current()) != null && isComplete(current); ) {
            touched.forEach(track -> moved |= track.moveCutHere());
            touched.clear();
            loose.noteChanges(found.keySet(), current.end().millis());
            found.clear();
            ends.close();
        }
        if (ends.current() == null) {
            drainAll();
        }
        if (!whole && loose.arePassedBy(ends) && isSettled()) {
            whole = true;
            moved = true;
            loose = new LooseChanges();
        }
        if (whole) {
            lateness.noteWhole(ends.closedMillis());
        }
        boolean changed = moved;
        moved = false;
        return changed;
    }

    /**
     * Whether a transaction can be closed. In the usual case, this reads only the partitions of the transaction's own
     * tables.
     */
    private boolean isComplete(EndEventQueue.Waiting current) {
        End end = current.end();
        boolean complete = !current.resumed();
        for (Map.Entry<String, Long> count : end.counts().entrySet()) {
            List<PartitionTrack> own = tracks.ofTable(count.getKey());
            for (PartitionTrack track : own) {
                drain(track, end.transaction(), /* takesLoose= */ false);
            }
            complete &= own.isEmpty() ? tracks.isLeftOut(count.getKey()) : missing(end, count.getKey()) == 0;
        }
        if (complete) {
            return true;
        }
        drainAll();
        return closesAnyway(current);
    }

    /**
     * Whether to close a transaction although its counts did not add up at first. Every partition has been drained by
     * now. The transaction may name a table that the job does not read, lack changes that will never come, or have been
     * sent twice.
     */
    private boolean closesAnyway(EndEventQueue.Waiting current) {
        End end = current.end();
        List<String> unknown = new ArrayList<>();
        List<String> lacking = new ArrayList<>();
        for (String table : end.counts().keySet()) {
            if (tracks.ofTable(table).isEmpty() && !tracks.isLeftOut(table)) {
                unknown.add(table);
            } else if (!tracks.ofTable(table).isEmpty() && missing(end, table) > 0) {
                lacking.add(table);
            }
        }
        for (String table : lacking) {
            // A partition is in commit order, so one that shows a later change has no more of this transaction.
            if (tracks.ofTable(table).stream().anyMatch(track -> track.waiting.isEmpty())
                    && end.offset() >= waivedBelow
                    && !isExplained(end, table)) {
                return false;
            }
        }
        // The missing changes may be in a topic or a partition that has only just been made. So the decision waits
        // until Kafka has been asked again for its partitions and their ends.
        if (current.resumed() || !unknown.isEmpty() || !lacking.isEmpty()) {
            ends.endOffsets.awaitWhatWasSentWith(end.offset());
            awaitsSettling = !isSettled();
            if (awaitsSettling) {
                return false;
            }
        }
        tracks.leaveOut(unknown);
        for (String table : lacking) {
            long missing = missing(end, table);
            if (!isExplained(end, table)) {
                flaws.merge(new Flaw(Flaw.Kind.MISSING, table), missing, Long::sum);
            }
            for (PartitionTrack track : tracks.ofTable(table)) {
                // An unreadable message can explain only one missing change, so it is used up here.
                long spent = Math.min(missing, track.unreadable);
                track.unreadable -= spent;
                missing -= spent;
            }
            // The tables now hold part of a transaction, so the cut is not whole again before a later one has closed.
            loose.awaitTime(end.millis() + 1);
            markNotWhole();
        }
        return true;
    }

    private long missing(End end, String table) {
        return Math.max(0, end.counts().getOrDefault(table, 0L) - found.getOrDefault(table, 0L));
    }

    /** Whether the changes that a table lacks may have expired, or be among its unreadable messages. The job reports both. */
    private boolean isExplained(End end, String table) {
        List<PartitionTrack> own = tracks.ofTable(table);
        return (end.offset() < expiredBelow && own.stream().anyMatch(track -> track.blind))
                || missing(end, table)
                        <= own.stream().mapToLong(track -> track.unreadable).sum();
    }

    private void drainAll() {
        EndEventQueue.Waiting current = ends.current();
        for (PartitionTrack track : tracks.all()) {
            drain(track, current == null ? null : current.end().transaction(), /* takesLoose= */ true);
        }
    }

    /**
     * Takes a partition's waiting messages in order, and stops at the first that may belong to a later transaction than
     * {@code current}. A change of a transaction that has been closed already is either a repeat, or is reported as
     * late.
     *
     * @param takesLoose whether to take changes that no END event counts, or to stop at them too
     */
    private void drain(PartitionTrack track, @Nullable Transaction current, boolean takesLoose) {
        for (Stamp stamp; (stamp = track.waiting.peek()) != null; track.waiting.remove()) {
            if (stamp.kind() != Stamp.Kind.COUNTED) {
                if (stamp.isLoose() && (!takesLoose || track.inCurrent)) {
                    return;
                }
                takeUncounted(track, stamp);
            } else if (current != null && current.isSame(stamp.transaction())) {
                if (isNew(track, stamp, current)) {
                    found.merge(stamp.table(), 1L, Long::sum);
                }
                if (!track.inCurrent) {
                    track.inCurrent = true;
                    touched.add(track);
                }
            } else if (!track.hasReached(stamp.transaction()) && !ends.isPast(stamp)) {
                return;
            } else if (isNew(track, stamp, null)) {
                if (whole) {
                    flaws.merge(new Flaw(Flaw.Kind.LATE, stamp.table()), 1L, Long::sum);
                }
                track.endOffsets.awaitWhatWasSentWith(stamp.offset());
                markNotWhole();
            }
            if (!track.inCurrent) {
                moved |= track.moveCutHere();
            }
        }
    }

    /**
     * Gives a counted change to its track, and returns false if it is a repeat. A new change that comes before the
     * repeats have caught up is a flaw, since some rows may now be older than they were.
     */
    private boolean isNew(PartitionTrack track, Stamp stamp, @Nullable Transaction current) {
        boolean wasRewound = track.isRewound();
        boolean isNew = track.take(stamp, current);
        if (isNew && wasRewound) {
            flaws.merge(new Flaw(Flaw.Kind.PARTLY_REPEATED, stamp.table()), 1L, Long::sum);
        }
        return isNew;
    }

    private void takeUncounted(PartitionTrack track, Stamp stamp) {
        if (stamp.isLoose()) {
            // A row that is at least as new as the last closed transaction is from a new snapshot, which brings every
            // row up to date. There is then no need to wait for unfinished repeats. An older row is itself one of the
            // repeats.
            if (!ends.hasClosedSince(stamp.millis() + 1)) {
                track.endRepeats();
            }
            track.endOffsets.awaitWhatWasSentWith(stamp.offset());
            loose.add(stamp);
            if (lateness.take(stamp)) {
                flaws.merge(new Flaw(Flaw.Kind.LATE, stamp.table()), 1L, Long::sum);
                // Its snapshot has ended already, so no last row will follow.
                loose.finish(stamp.millis());
            }
            markNotWhole();
        }
        track.pass(stamp);
    }

    private void markNotWhole() {
        moved |= whole;
        whole = false;
    }

    /** Whether everything that the connector sent together with the messages in question has been seen by now. */
    private boolean isSettled() {
        for (PartitionTrack track : tracks.all()) {
            if (!track.endOffsets.isRecent()
                    || (track.waiting.isEmpty() && !track.endOffsets.isReachedAt(track.next))) {
                return false;
            }
        }
        return ends.endOffsets.isRecent();
    }

    /** The offset below which each partition belongs to the cut. */
    public Map<KafkaPartition, Long> offsets() {
        Map<KafkaPartition, Long> offsets = new HashMap<>();
        tracks.all().forEach(track -> offsets.put(track.partition, track.safe));
        return offsets;
    }

    /** The offset in the transaction topic that follows the last transaction of the cut. */
    public long offsetOfEvents() {
        return ends.safe();
    }

    /** Whether the offsets are a state that the source had. For example, they are not while a snapshot is being read. */
    public boolean isWhole() {
        return whole;
    }

    /** How many stamps of a partition wait for later transactions. */
    public int backlog(KafkaPartition partition) {
        return tracks.of(partition).waiting.size();
    }

    /** How many END events wait. */
    public int backlogOfEvents() {
        return ends.size();
    }

    /** What has been found wrong since the last call, and how often. */
    public Map<Flaw, Long> takeFlaws() {
        Map<Flaw, Long> taken = Map.copyOf(flaws);
        flaws.clear();
        return taken;
    }

    /**
     * Why some of the added messages are not below the cut yet. Null if all are, or if the cut only waits for {@link
     * #noteEnds}.
     */
    public @Nullable Wait waitsFor() {
        EndEventQueue.Waiting current = ends.current();
        if (current != null) {
            End end = current.end();
            return end.counts().entrySet().stream()
                    .filter(count -> !tracks.ofTable(count.getKey()).isEmpty() && missing(end, count.getKey()) > 0)
                    .map(count -> new Wait.ForChanges(
                            end.name(), count.getKey(), found.getOrDefault(count.getKey(), 0L), count.getValue()))
                    .findFirst()
                    .orElse(null);
        }
        for (PartitionTrack track : tracks.all()) {
            if (!track.waiting.isEmpty()) {
                return new Wait.ForEnd(track.partition, track.waiting.element().offset());
            } else if (track.isRewound()) {
                return new Wait.ForRepeats(track.partition);
            }
        }
        return null;
    }
}
