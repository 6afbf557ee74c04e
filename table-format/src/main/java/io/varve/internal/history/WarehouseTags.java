package io.varve.internal.history;

import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * A warehouse's tag is a tag of the same name in each table, and a file with the snapshot that they were made from. That
 * file is written last and deleted first, so only a whole tag is listed.
 */
public record WarehouseTags(Storage warehouse) {
    private static final NamedFiles NAMES = new NamedFiles("tag", WarehouseLog.FOLDER + "/tags", ".avro");

    /** Tags every table of the cut, or none. Returns the snapshot as it was tagged. */
    public WarehouseSnapshot create(String name, WarehouseCut cut) {
        WarehouseSnapshot read = cut.asRead();
        Instant newest = cut.tables().values().stream()
                .map(table -> table.read().time())
                .max(Comparator.naturalOrder())
                .orElse(read.time());
        WarehouseSnapshot tagged = read.number() > 0 ? read : new WarehouseSnapshot(0, newest, List.of());
        Queue<WarehouseCut.Table> untagged = new ConcurrentLinkedQueue<>();
        SideBySide.forEach(cut.tables().values(), warehouse.parallelism(), table -> {
            Optional<Snapshot> existing = new Tags(table.log()).find(name);
            if (existing.isEmpty()) {
                untagged.add(table);
            } else if (!existing.get().isSameCommit(table.read())) {
                throw new InvalidInputException(
                        "Table %s already has a tag '%s'. Drop it with `varve tag %s %s --drop`, or choose another name."
                                .formatted(table.log().storage().location(), name, warehouse.location(), name));
            }
        });
        Queue<Log> made = new ConcurrentLinkedQueue<>();
        try {
            SideBySide.forEach(untagged, warehouse.parallelism(), table -> {
                new Tags(table.log()).create(name, table.read());
                made.add(table.log());
            });
            put(name, tagged);
        } catch (VarveException failure) {
            try {
                made.forEach(log -> new Tags(log).drop(name));
            } catch (VarveException alsoFailed) {
                failure.addSuppressed(alsoFailed);
            }
            throw failure;
        }
        return tagged;
    }

    /** Lists a tag that the tables have. */
    public void put(String name, WarehouseSnapshot tagged) {
        try {
            warehouse.put(NAMES.path(name), WarehouseLog.encode(tagged));
        } catch (IOException failure) {
            throw warehouse.failure("write tag " + name, failure);
        }
    }

    public @Nullable WarehouseSnapshot find(String name) {
        try {
            return NamedFiles.isValid(name) ? new WarehouseLog(warehouse).read(NAMES.path(name)) : null;
        } catch (IOException failure) {
            throw warehouse.failure("read tag " + name, failure);
        }
    }

    /** Every tag, by name. */
    public Map<String, WarehouseSnapshot> all() {
        Map<String, WarehouseSnapshot> tags = new TreeMap<>();
        NAMES.list(warehouse).forEach(name -> tags.compute(name, (same, none) -> find(name)));
        return tags;
    }

    /** Drops the tag from each of the tables that has it, also where making or dropping it was cut short. */
    public void drop(String name, Collection<Log> tables) {
        List<String> known = NAMES.list(warehouse);
        List<Log> tagged = tables.stream()
                .filter(log -> new Tags(log).find(name).isPresent())
                .toList();
        if (!known.contains(name) && tagged.isEmpty()) {
            throw new InvalidInputException("Warehouse %s has no tag '%s'. It has%s."
                    .formatted(
                            warehouse.location(), name, known.isEmpty() ? " none" : ": " + String.join(", ", known)));
        }
        NAMES.delete(warehouse, name);
        tagged.forEach(log -> new Tags(log).drop(name));
    }
}
