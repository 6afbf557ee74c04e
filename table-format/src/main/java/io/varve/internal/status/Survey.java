package io.varve.internal.status;

import io.varve.error.TableNotFoundException;
import io.varve.error.VarveException;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.history.WarehouseCut;
import io.varve.internal.history.WarehouseSnapshot;
import io.varve.internal.log.IdlePolling;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.Stop;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.CutNote;
import io.varve.internal.warehouse.GlueUpkeep;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.ServerNote;
import io.varve.internal.warehouse.Warehouse;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One reading of the {@link Status} of a warehouse's tables. */
public final class Survey {
    private final Warehouse warehouse;
    private final Memory memory;
    private final Function<String, Log> logs;
    private final Map<String, List<Stop>> keptStops;
    private final Positions positions = new Positions();
    private final Instant now = Instant.now();
    private final List<String> servers;
    private final Map<String, CutNote> troubled;
    private WarehouseSnapshot snapshot = WarehouseSnapshot.NONE;
    private @Nullable String snapshotFault;

    /** What one survey leaves for the next, so that an idle table in a remote store costs few requests. Thread-safe. */
    public static final class Memory {
        private final Map<String, Surroundings> byTable = new ConcurrentHashMap<>();
    }

    /** What the files beside a table's log said at one of its commits. */
    private record Surroundings(
            String commitId,
            Instant read,
            List<String> faults,
            @Nullable ViewHealth view,
            List<String> servers) {}

    /** @param logs gives the log at a path from the warehouse, just read; several threads may call it */
    public Survey(Warehouse warehouse, Function<String, Log> logs, Memory memory) {
        this.warehouse = warehouse;
        this.memory = memory;
        memory.byTable
                .values()
                .removeIf(old -> old.read.plus(IdlePolling.REMOTE_TRUST).isBefore(now));
        this.logs = logs;
        keptStops = keptStops();
        servers = ServerNote.urls(warehouse.storage(), now);
        troubled = troubled();
        try {
            snapshot = WarehouseCut.readable(warehouse.storage(), null);
        } catch (VarveException unreadable) {
            snapshotFault = unreadable.getMessage();
        }
    }

    private Map<String, CutNote> troubled() {
        try {
            return CutNote.troubled(warehouse);
        } catch (VarveException unreadable) {
            // Someone who may read one table need not be allowed to read the folder around it.
            return Map.of();
        }
    }

    private Map<String, List<Stop>> keptStops() {
        try {
            return logs.apply(Warehouse.QUARANTINE).cached().alerts().stops().stream()
                    .collect(Collectors.groupingBy(Stop::table));
        } catch (VarveException none) {
            // There is usually no quarantine. One that cannot be read has a line of its own.
            return Map.of();
        }
    }

    /** The status of one table, or nothing if there is no such table. */
    public List<Status> of(String name) {
        return read(name).stream().toList();
    }

    /**
     * Every table, by name. That includes the tables that a job has stopped at before it could make them, and a hidden
     * table if it has something to report, and the trouble of a job with {@code --transactions} that has yet to feed a table.
     */
    public List<Status> all() {
        Set<String> found = new TreeSet<>(keptStops.keySet());
        warehouse.entries().stream().filter(Storage.Entry::folder).forEach(entry -> found.add(entry.name()));
        List<Status> all = SideBySide.map(found, warehouse.storage().parallelism(), this::read).stream()
                .flatMap(Optional::stream)
                .filter(status -> !status.isQuietAndHidden())
                .collect(Collectors.toCollection(ArrayList::new));
        troubled.forEach((path, note) -> {
            if (all.stream()
                    .noneMatch(status -> note.concerns(status.positions().keySet()))) {
                all.add(new Status(path, null, List.of(), note.faults(), note.waits(), null, servers, null));
            }
        });
        return all;
    }

    private Optional<Status> read(String name) {
        List<Stop> kept = keptStops.getOrDefault(name, List.of());
        try {
            long askedNanos = System.nanoTime();
            Log log = logs.apply(name);
            Positions.Standing standing = positions.of(log, askedNanos);
            List<Stop> stops = new ArrayList<>(kept);
            stops.addAll(standing.topicStops());
            standing.snapshot().alerts().stops().stream()
                    .filter(stop -> stop.table().isEmpty())
                    .forEach(stops::add);
            Surroundings beside = surroundings(name, log);
            List<String> faults = new ArrayList<>(beside.faults);
            List<String> waits = new ArrayList<>();
            for (CutNote note : troubled.values()) {
                if (!Warehouse.isHidden(standing.snapshot())
                        && note.concerns(standing.positions().keySet())) {
                    faults.addAll(note.faults());
                    waits.addAll(note.waits());
                }
            }
            Set<String> urls = new TreeSet<>(servers);
            urls.addAll(beside.servers);
            Status.Recorded recorded = recorded(name, log, faults);
            return Optional.of(
                    new Status(name, standing, stops, faults, waits, beside.view, List.copyOf(urls), recorded));
        } catch (RuntimeException unreadable) {
            // Whatever is wrong with one table, the others are still listed.
            if (kept.isEmpty() && unreadable instanceof TableNotFoundException) {
                return Optional.empty();
            }
            String fault = unreadable instanceof VarveException
                    ? String.valueOf(unreadable.getMessage())
                    : "The table cannot be read: %s. Run `varve verify`.".formatted(unreadable);
            List<String> faults = kept.isEmpty() ? List.of(fault) : List.of();
            return Optional.of(new Status(name, null, kept, faults, List.of(), null, servers, null));
        }
    }

    /** Adds a fault if the warehouse's snapshot cannot be read, or has long been keeping commits from readers. */
    private Status.@Nullable Recorded recorded(String name, Log log, List<String> faults) {
        Snapshot table = log.cached();
        long marked = WarehouseCut.lastMarked(table);
        if (snapshotFault != null && marked >= 0) {
            faults.add(snapshotFault);
        }
        WarehouseSnapshot.Group group = snapshot.groupOf(name, table.tableId());
        WarehouseSnapshot.Entry entry = snapshot.entry(name, table.tableId());
        if (group == null || entry == null) {
            return null;
        }
        if (group.transactions() && marked > entry.version()) {
            Instant since = WarehouseCut.resolve(log, table, snapshot, now).unrecordedSince();
            if (since != null && WarehouseCut.isOverdue(since, now)) {
                faults.add(
                        "No warehouse snapshot has its commits after version %s, so queries over several tables lack them or see part of a transaction. If its job has ended, start it again."
                                .formatted(entry.version()));
            }
        }
        return new Status.Recorded(entry.version(), group.doubt() == null && entry.doubt() == null);
    }

    private Surroundings surroundings(String name, Log log) {
        String commitId = log.cached().commitId();
        Surroundings known = memory.byTable.get(name);
        if (known != null && known.commitId.equals(commitId)) {
            return known;
        }
        List<String> faults = new ArrayList<>();
        CompactionFailure.read(log.storage())
                .ifPresent(failure -> faults.add("Compaction failed: " + failure.message()));
        ViewHealth view = ViewHealth.of(log);
        if (view != null && view.failure() != null) {
            faults.add("The Iceberg view is not being published: " + view.failure());
        }
        GlueUpkeep.failure(log).ifPresent(failure -> faults.add("Glue is not being updated: " + failure));
        Surroundings found = new Surroundings(commitId, now, faults, view, ServerNote.urls(log.storage(), now));
        // Whatever is amiss or under way may end without a commit.
        if (!log.storage().isLocal()
                && faults.isEmpty()
                && found.servers.isEmpty()
                && (view == null || view.behindSince() == null)) {
            memory.byTable.put(name, found);
        }
        return found;
    }
}
