package io.varve.internal.warehouse;

import static java.util.Objects.requireNonNull;

import io.varve.internal.delta.Reject;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Commit;
import io.varve.internal.log.Coverage;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's offsets in one topic, as one reader sees them. It also gathers what the reader has consumed for the table
 * since its last {@link Receipt}: the count of messages, the rejects, the notices and the events.
 */
final class Account {
    private static final int MAX_COMMITS_SEARCHED = 100;

    private final Placement placement;
    private final Storage table;
    private final TableWrite.Turn turn;
    private final KafkaTopic topic;
    private final Map<String, String> settings;
    private final TopicPosition stored;

    /** For each partition that has moved since the last receipt, the offset at which that receipt ended. */
    private final Map<Integer, Long> from = new HashMap<>();

    private final Map<Integer, Bookmark> bookmarks = new HashMap<>();
    private final List<Reject> rejects = new ArrayList<>();
    private final List<Notice> notices = new ArrayList<>();
    private final List<SourceEvent> events = new ArrayList<>();

    /** The partitions in which the table has an offset, or will have once the earlier receipts are committed. */
    private final Set<Integer> known = new HashSet<>();

    private @Nullable Log log;
    private @Nullable Bookmark standIn;
    private long[] next = new long[0];
    private long messages;
    private long rejectBytes;

    /** Reads the table's position. The table need not exist yet, since the decoder makes it on first sight. */
    Account(Placement placement, Storage table, TableWrite.Turn turn, KafkaTopic topic, Map<String, String> settings) {
        this.placement = placement;
        this.table = table;
        this.turn = turn;
        this.topic = topic;
        this.settings = settings;
        Log found = log();
        stored = found == null ? TopicPosition.NONE : found.cached().position(topic.name());
        if (found != null) {
            found.requireWritable();
        }
        if (!stored.isIn(topic.id())) {
            Warehouse warehouse = placement.warehouse();
            throw LostPosition.topicRecreated(
                    (warehouse == null ? table : warehouse.storage()).location(), topic.name());
        }
        stored.offsets().forEach(this::setNext);
        known.addAll(stored.offsets().keySet());
    }

    /** Null while there is no table. It asks the store until there is one. */
    @Nullable
    Log log() {
        if (log == null && Log.exists(table)) {
            log = placement.open(table);
        }
        return log;
    }

    /** Spares {@link #log} its requests. */
    void found(Log opened) {
        log = log == null ? opened : log;
    }

    /** The position that the table had when this reader first looked. */
    TopicPosition stored() {
        return stored;
    }

    /** The offset that comes next for the table, or {@link Trail#NONE}. */
    long next(int partition) {
        return partition < next.length ? next[partition] : Trail.NONE;
    }

    Bookmark bookmark(int partition) {
        Bookmark bookmark = bookmarks.getOrDefault(partition, stored.bookmark(partition));
        if (bookmark.equals(Bookmark.UNKNOWN)) {
            standIn = standIn == null ? new Bookmark(Bookmark.NO_EPOCH, lastReadMillis(requireNonNull(log))) : standIn;
            return standIn;
        }
        return bookmark;
    }

    /**
     * When a job last committed messages of the topic. Release 0.1.0 stored no time with its offsets, so this is used
     * in place of the bookmark's time.
     */
    private long lastReadMillis(Log table) {
        long oldest = Math.max(table.oldestVersion(), table.cached().version() - MAX_COMMITS_SEARCHED);
        Commit commit = table.read(table.cached().version());
        while (commit.version() > oldest
                && commit.edit().topics().stream()
                        .noneMatch(read -> read.topic().equals(topic.name()))) {
            commit = table.read(commit.version() - 1);
        }
        return commit.time().toEpochMilli();
    }

    private void setNext(int partition, long offset) {
        int length = next.length;
        if (partition >= length) {
            next = Arrays.copyOf(next, partition + 1);
            Arrays.fill(next, length, partition, Trail.NONE);
        }
        next[partition] = offset;
    }

    /**
     * Gives the table its first offset in a partition. That offset is committed even if no message follows, so that a
     * later job notices if Kafka has dropped messages above it meanwhile.
     */
    void open(int partition, long offset) {
        if (next(partition) == Trail.NONE) {
            setNext(partition, offset);
            from.put(partition, offset);
        }
    }

    /** Moves on to {@code offset}, and never back. */
    void advance(int partition, long offset) {
        open(partition, offset);
        from.putIfAbsent(partition, next[partition]);
        next[partition] = Math.max(offset, next[partition]);
    }

    void note(int partition, Bookmark bookmark) {
        bookmarks.put(partition, bookmark);
    }

    void note(Notice notice) {
        notices.add(notice);
    }

    void note(SourceEvent event) {
        events.add(event);
    }

    boolean hasEvents() {
        return !events.isEmpty();
    }

    /** Counts one message, and keeps it if it was rejected. */
    void count(@Nullable Reject reject) {
        messages++;
        if (reject != null) {
            rejects.add(reject);
            rejectBytes += reject.bytes();
        }
    }

    long rejectBytes() {
        return rejectBytes;
    }

    /**
     * Removes and returns the rejects. They are no longer counted here, since the caller may store them in another
     * table.
     */
    List<Reject> takeRejects() {
        List<Reject> taken = List.copyOf(rejects);
        messages -= taken.size();
        rejects.clear();
        rejectBytes = 0;
        return taken;
    }

    /**
     * Gives a receipt for all that was consumed since the last one, unless no offset has moved or the table does not
     * exist yet.
     */
    void giveReceipt(@Nullable Coverage seen, Consumer<Receipt> out) {
        Log found = from.isEmpty() ? null : log();
        if (found == null) {
            return;
        }
        Map<Integer, Long> to = new HashMap<>();
        Map<Integer, Bookmark> reached = new HashMap<>();
        for (int partition : from.keySet()) {
            to.put(partition, next[partition]);
            reached.put(partition, bookmark(partition));
        }
        Set<Integer> continued = from.keySet().stream().filter(known::contains).collect(Collectors.toSet());
        TopicProgress progress = new TopicProgress(
                topic.name(),
                topic.id(),
                from,
                to,
                settings,
                reached,
                seen,
                continued,
                events.isEmpty() ? null : List.copyOf(events));
        TableWrite write = new TableWrite(
                table.location(), found.cached().tableId(), turn, List.of(), messages, List.of(progress), notices);
        out.accept(new Receipt(write, takeRejects()));
        known.addAll(from.keySet());
        from.clear();
        notices.clear();
        events.clear();
        messages = 0;
    }
}
