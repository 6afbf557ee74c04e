package io.varve.internal.history;

import static java.util.Objects.requireNonNull;

import io.varve.error.InvalidInputException;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.internal.history.WarehouseSnapshot.Entry;
import io.varve.internal.history.WarehouseSnapshot.Group;
import io.varve.internal.log.Commit;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import java.nio.file.AccessDeniedException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some tables of a warehouse, as a reader sees them at one warehouse snapshot.
 *
 * <p>A warehouse job marks its writes in the table's log, and records a snapshot once all the writes of a checkpoint have
 * landed. A marked write that the snapshot does not cover is <em>unrecorded</em>. A table is read just before its first
 * unrecorded write, and at its newest version if it has none. So a snapshot hides only what a later one is going to show,
 * and never the changes of another writer.
 *
 * @param tables by name
 */
public record WarehouseCut(WarehouseSnapshot snapshot, Map<String, Table> tables) {
    /** A job records its writes within seconds. After this long it has died, or it waits for a transaction's end. */
    public static final Duration OVERDUE = Duration.ofMinutes(1);

    /** How long a reader waits for the snapshot that is to show another writer's change. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final int PAGE_COMMITS = 8;

    /**
     * One table of the cut.
     *
     * @param unrecordedSince the time of its first unrecorded write, if it has one
     * @param torn whether {@code read} has unrecorded writes in it
     */
    public record Table(Log log, Snapshot read, @Nullable Instant unrecordedSince, boolean torn) {}

    /** The folder that a table is in. */
    public static Storage warehouseOf(Storage table) {
        return Storages.open(table.location().replaceFirst("/[^/]*$", "/"));
    }

    /** The cut that a user means by a time or a warehouse's tag, or by null for the newest. */
    public static WarehouseCut of(Storage warehouse, Collection<Log> logs, @Nullable String reference) {
        if (reference == null) {
            return newest(warehouse, logs);
        }
        Optional<Instant> time = Versions.timeOf(reference);
        if (time.isPresent()) {
            return asOf(warehouse, logs, time.get());
        }
        WarehouseSnapshot tagged = new WarehouseTags(warehouse).find(reference.strip());
        if (tagged == null) {
            throw new InvalidInputException(
                    "Each table of the warehouse %s has versions and tags of its own. Give --as-of a time or one of the warehouse's tags, or name one table."
                            .formatted(warehouse.location()));
        }
        Map<String, Table> tables = new TreeMap<>();
        for (Log log : logs) {
            new Tags(log)
                    .find(reference.strip())
                    .ifPresent(read -> tables.put(log.storage().name(), new Table(log, read, null, false)));
        }
        return new WarehouseCut(tagged, tables);
    }

    /** The cut at the newest snapshot. It has every change of another writer that the logs had read before this call. */
    public static WarehouseCut newest(Storage warehouse, Collection<Log> logs) {
        // The tables come first. Then whatever the snapshot lacks of them is really still to be recorded.
        Map<Log, Snapshot> heads = new HashMap<>();
        logs.forEach(log -> heads.put(log, log.cached()));
        long deadlineNanos = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            WarehouseSnapshot snapshot = readable(warehouse, null);
            Instant now = Instant.now();
            Map<String, Table> tables = new TreeMap<>();
            heads.forEach((log, head) -> tables.put(log.storage().name(), resolve(log, head, snapshot, now)));
            boolean mayMend = tables.values().stream()
                    .anyMatch(table -> table.torn() && !isOverdue(requireNonNull(table.unrecordedSince()), now));
            if (!mayMend || System.nanoTime() - deadlineNanos > 0) {
                return new WarehouseCut(snapshot, tables);
            }
            try {
                Thread.sleep(POLL_INTERVAL.toMillis());
            } catch (InterruptedException stopped) {
                Thread.currentThread().interrupt();
                throw new VarveException("Stopped while waiting for a snapshot of " + warehouse.location(), stopped);
            }
        }
    }

    /** The cut at the snapshot that was the newest at {@code time}. It leaves out the tables that were made later. */
    private static WarehouseCut asOf(Storage warehouse, Collection<Log> logs, Instant time) {
        WarehouseSnapshot snapshot = readable(warehouse, time);
        Map<String, Table> tables = new TreeMap<>();
        for (Log log : logs) {
            if (log.oldestVersion() > 0 || !log.read(0).time().isAfter(time)) {
                tables.put(log.storage().name(), resolve(log, Versions.committedBy(log, time), snapshot, time));
            }
        }
        if (tables.isEmpty()) {
            throw new InvalidInputException(
                    "Every table of %s was made after %s.".formatted(warehouse.location(), time));
        }
        return new WarehouseCut(snapshot, tables);
    }

    /** What a reader sees of a table that stood at {@code head} at {@code time}. */
    static Snapshot seen(Log log, Snapshot head, Instant time) {
        return lastMarked(log.cached()) < 0
                ? head
                : resolve(log, head, readable(warehouseOf(log.storage()), time), time)
                        .read();
    }

    /** The version of the last write of a warehouse job, or -1. */
    public static long lastMarked(Snapshot table) {
        return table.streams().getOrDefault(Snapshot.WAREHOUSE_STREAM, -1L);
    }

    /** The warehouse's snapshot of that time, which is null for now. */
    public static WarehouseSnapshot readable(Storage warehouse, @Nullable Instant time) {
        try {
            WarehouseLog snapshots = new WarehouseLog(warehouse);
            return time == null ? snapshots.newest() : snapshots.asOf(time);
        } catch (StorageException failure) {
            // Someone who may read one table need not be allowed to read the folder around it.
            if (failure.getCause() instanceof AccessDeniedException) {
                return WarehouseSnapshot.NONE;
            }
            throw failure;
        }
    }

    /** {@code head} must have been read before {@code snapshot}. */
    public static Table resolve(Log log, Snapshot head, WarehouseSnapshot snapshot, Instant now) {
        String name = log.storage().name();
        Group group = snapshot.groupOf(name, head.tableId());
        if (group == null) {
            return new Table(log, head, null, false);
        }
        long recorded = requireNonNull(group.tables().get(name)).version();
        if (recorded > head.version()) {
            // A table that was put back from a backup has no such version.
            return new Table(log, recorded > log.latest().version() ? head : log.at(recorded), null, false);
        }
        if (lastMarked(head) <= recorded) {
            return new Table(log, head, null, false);
        }
        // An expiry of release 0.1.0 keeps nothing for a snapshot.
        long from = Math.max(recorded, log.oldestVersion());
        Commit unrecorded = first(log, from, head.version(), WarehouseCut::isMarked);
        if (unrecorded == null) {
            return new Table(log, head, Instant.EPOCH, true);
        }
        Snapshot before = log.at(unrecorded.version() - 1);
        // Without transactions there is no promise that would justify hiding a dead job's last rows for long.
        boolean torn = lastMarked(before) > recorded
                || (!group.transactions() && isOverdue(unrecorded.time(), now))
                || first(log, unrecorded.version(), head.version(), WarehouseCut::isOtherWriters) != null;
        return new Table(log, torn ? head : before, unrecorded.time(), torn);
    }

    public static boolean isOverdue(Instant written, Instant now) {
        return written.plus(OVERDUE).isBefore(now);
    }

    /** The first such commit after one version and up to another. */
    public static @Nullable Commit first(Log log, long after, long through, Predicate<Edit> wanted) {
        for (long version = after + 1; version <= through; version += PAGE_COMMITS) {
            List<Commit> page = new ArrayList<>();
            log.read(version, Math.min(version + PAGE_COMMITS - 1, through), page::add);
            for (Commit commit : page) {
                if (wanted.test(commit.edit())) {
                    return commit;
                }
            }
        }
        return null;
    }

    private static boolean isMarked(Edit edit) {
        return edit.streams().containsKey(Snapshot.WAREHOUSE_STREAM);
    }

    /** The commit that applies a source's truncate or snapshot names its topic and no job. It is the job's own. */
    private static boolean isOtherWriters(Edit edit) {
        boolean appliesEvent = edit.jobId().isEmpty() && !edit.topics().isEmpty();
        return changesRows(edit) && !isMarked(edit) && !appliesEvent;
    }

    /** Whether a commit may change the rows of a merge-on-read table, other than by changing its columns. */
    public static boolean changesRows(Edit edit) {
        return switch (edit.kind()) {
            case WRITE -> !edit.added().isEmpty();
            case OVERWRITE, RESTORE -> true;
            case CREATE, COMPACT, ALTER, EXPIRE, OFFSETS -> false;
        };
    }

    /**
     * The snapshot, with only this cut's tables and at the versions that are read. A table gets a doubt if it does not show
     * the rows that its job recorded.
     */
    public WarehouseSnapshot asRead() {
        List<Group> groups = new ArrayList<>();
        for (Group group : snapshot.groups()) {
            Map<String, Entry> entries = new TreeMap<>();
            group.tables().forEach((name, entry) -> {
                Table table = tables.get(name);
                if (table != null && table.read().tableId().equals(entry.tableId())) {
                    boolean doubted = group.doubt() != null || entry.doubt() != null;
                    entries.put(name, Entry.of(table.read(), doubted ? entry.doubt() : doubt(table, entry)));
                }
            });
            groups.add(group.with(entries));
        }
        return new WarehouseSnapshot(snapshot.number(), snapshot.time(), groups);
    }

    private static @Nullable String doubt(Table table, Entry recorded) {
        Snapshot read = table.read();
        if (table.torn()) {
            return "It holds changes from after the snapshot, since the job has not recorded a later one.";
        }
        if (read.version() < recorded.version()) {
            return "It was put back from a backup since the snapshot.";
        }
        long from = read.version() == recorded.version()
                ? read.version()
                : Math.max(recorded.version(), table.log().oldestVersion());
        if (first(table.log(), from, read.version(), WarehouseCut::isOtherWriters) != null) {
            return "Another writer has changed it since the snapshot.";
        }
        boolean unfolded = read.buckets().values().stream()
                .anyMatch(files -> !files.deltas().isEmpty());
        return read.options().copyOnWrite() && unfolded
                ? "It is a copy-on-write table, and its last changes are not compacted yet."
                : null;
    }
}
