package io.varve.jobs.table;

import io.varve.error.InvalidInputException;
import io.varve.error.StorageException;
import io.varve.internal.log.Log;
import io.varve.internal.storage.LocalStorage;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Catches the usual mistakes in a path, so that they get one plain message before any work starts. */
public final class Locations {
    private static final int SHOWN_TABLES = 5;

    private Locations() {}

    /** Opens a folder, which need not exist. */
    public static Storage open(String location) {
        Storage storage = Storages.open(location);
        nearestOnDisk(storage).filter(path -> !Files.isDirectory(path)).ifPresent(file -> {
            throw new InvalidInputException(file + " is a file. Tables and warehouses are folders.");
        });
        return storage;
    }

    /** Only a local disk can tell without a write. Other stores refuse the first one. */
    public static void requireWritable(Storage storage) {
        nearestOnDisk(storage).filter(path -> !Files.isWritable(path)).ifPresent(folder -> {
            throw new InvalidInputException(
                    "You have no permission to write to %s. Run the command as a user who has, or choose another path."
                            .formatted(folder));
        });
    }

    /** A table in a warehouse's own folder would hide the others from {@code compact} and {@code copy}. */
    public static void refuseWarehouse(Storage storage) {
        if (Log.exists(storage)) {
            return;
        }
        List<String> tables = tableNames(storage);
        if (!tables.isEmpty()) {
            throw new InvalidInputException(
                    "%s is a warehouse, not a table. Add a table's name to the path. It has: %s%s."
                            .formatted(
                                    storage.location(),
                                    String.join(
                                            ", ",
                                            tables.stream().limit(SHOWN_TABLES).toList()),
                                    tables.size() > SHOWN_TABLES ? " and more" : ""));
        }
    }

    private static List<String> tableNames(Storage storage) {
        try {
            return Warehouse.tablesAt(storage).stream()
                    .map(Storage::location)
                    // The table itself may have been made meanwhile.
                    .filter(table -> !table.equals(storage.location()))
                    .map(table -> table.substring(table.lastIndexOf('/') + 1))
                    .toList();
        } catch (StorageException unreadable) {
            // What cannot be read is no warehouse of this user's.
            return List.of();
        }
    }

    /** The local path, or else the nearest of its parents that exists. Empty for other stores. */
    private static Optional<Path> nearestOnDisk(Storage storage) {
        return storage instanceof LocalStorage
                ? Stream.iterate(Path.of(storage.location()), Objects::nonNull, Path::getParent)
                        .filter(Files::exists)
                        .findFirst()
                : Optional.empty();
    }
}
