package io.varve.internal.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.DamagedFileException;
import io.varve.error.TableExistsException;
import io.varve.error.TableNotFoundException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.history.WarehouseLog;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/**
 * A folder of tables. Names that start with an underscore are Varve's own. Some of those are <em>hidden tables</em>:
 * the quarantine and the topics' marks. They hold no rows, and are tables only so that they have a log, rejects and
 * expiry.
 */
public record Warehouse(Storage storage) {
    private static final String MARKS = "_topics";
    public static final String QUARANTINE = "_quarantine";
    private static final String HIDDEN_KEY = "_varve_hidden";

    /** What most file systems allow. A longer name is cut, and ends in a hash of the whole. */
    public static final int MAX_FOLDER_BYTES = 255;

    private static final int KEPT_LETTERS = 48;

    /** The folder that a table or a mark is in. It need not be a warehouse that any job feeds. */
    public static Warehouse around(Storage table) {
        return new Warehouse(Storages.open(table.location().replaceFirst("/(" + MARKS + "/)?[^/]*$", "/")));
    }

    /** The path of one of its tables from the warehouse. */
    public String nameOf(Storage table) {
        return table.location().substring(storage.location().length()).replaceFirst("^/", "");
    }

    /**
     * Makes any name into one folder name that stays inside the warehouse and clear of Varve's own folders, which
     * start with an underscore. What could do otherwise is percent-escaped, so different names stay different.
     */
    public static String folderOf(String name) {
        StringBuilder folder = new StringBuilder();
        name.codePoints().forEach(letter -> {
            boolean inner = !folder.isEmpty() && "_.".indexOf(letter) >= 0;
            if (Character.isLetterOrDigit(letter) || letter == '-' || letter == '$' || inner) {
                folder.appendCodePoint(letter);
            } else {
                folder.append(HexFormat.of()
                        .withPrefix("%")
                        .withUpperCase()
                        .formatHex(Character.toString(letter).getBytes(UTF_8)));
            }
        });
        if (folder.toString().getBytes(UTF_8).length > MAX_FOLDER_BYTES) {
            folder.setLength(folder.offsetByCodePoints(0, KEPT_LETTERS));
            folder.append('~').append(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)));
        }
        return folder.isEmpty() ? "%" : folder.toString();
    }

    /** The hidden table that says where to resume a topic that carries many tables. */
    public Storage mark(String topic) {
        return storage.child(MARKS + "/" + topic);
    }

    /** Whether a path from {@link #entries} is that of a topic's mark. */
    public static boolean isMark(String path) {
        return path.startsWith(MARKS + "/");
    }

    /** Whether a path from {@link #entries} is that of one of Varve's own tables. */
    public static boolean isOwn(String path) {
        return isMark(path) || path.equals(QUARANTINE);
    }

    /** The hidden table for rejects that belong to no table. */
    Storage quarantine() {
        return storage.child(QUARANTINE);
    }

    public Claims claims() {
        return new Claims(storage);
    }

    /** Everything that should be a table, named by its path from the warehouse. */
    public List<Storage.Entry> entries() {
        try {
            List<Storage.Entry> entries = new ArrayList<>();
            for (Storage.Entry entry : storage.list("")) {
                if (entry.folder() && entry.name().equals(MARKS)) {
                    storage.list(MARKS)
                            .forEach(mark ->
                                    entries.add(new Storage.Entry(MARKS + "/" + mark.name(), mark.folder(), 0, 0)));
                } else if (!entry.folder()
                        || !List.of(Claims.FOLDER, ServerNote.FOLDER, WarehouseLog.FOLDER, CutNote.FOLDER)
                                .contains(entry.name())) {
                    entries.add(entry);
                }
            }
            return entries;
        } catch (IOException failure) {
            throw storage.failure("list the tables", failure);
        }
    }

    /** The paths of the tables, hidden ones included, by name and with the marks last. */
    public List<String> names() {
        List<String> folders = entries().stream()
                .filter(Storage.Entry::folder)
                .map(Storage.Entry::name)
                .toList();
        return SideBySide.filter(folders, storage.parallelism(), name -> Log.exists(storage.child(name))).stream()
                .sorted(Comparator.comparing(Warehouse::isMark).thenComparing(Comparator.naturalOrder()))
                .toList();
    }

    /** The table at {@code place}, or else every table of the warehouse there, the hidden ones included. */
    public static List<Storage> tablesAt(Storage place) {
        return Log.exists(place)
                ? List.of(place)
                : new Warehouse(place).names().stream().map(place::child).toList();
    }

    /** Opens the tables, and leaves out those that are damaged or that this release cannot read. */
    List<Log> readableTables() {
        return readableTables(Log::open);
    }

    private List<Log> readableTables(Function<Storage, Log> opener) {
        return SideBySide.map(names(), storage.parallelism(), name -> openIfReadable(storage.child(name), opener))
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<Log> openIfReadable(Storage table, Function<Storage, Log> opener) {
        try {
            return Optional.of(opener.apply(table));
        } catch (TableNotFoundException | DamagedFileException | UnsupportedFeatureException unreadable) {
            // A job meets the fault again with the table's first message, and `varve status` shows it.
            return Optional.empty();
        }
    }

    /** The table at {@code place}, or else the tables of the warehouse there that can be read. */
    public static List<Log> readableAt(Storage place) {
        return readableAt(place, Log::open);
    }

    /** The same, where {@code opener} gives a table's log, just read. Several threads may call it. */
    public static List<Log> readableAt(Storage place, Function<Storage, Log> opener) {
        return Log.exists(place) ? List.of(opener.apply(place)) : new Warehouse(place).readableTables(opener);
    }

    public void drop(String name) {
        TableRemoval.remove(storage, name);
    }

    public static boolean isHidden(Snapshot snapshot) {
        return snapshot.schema().key().get(0).name().equals(HIDDEN_KEY);
    }

    /** Opens a hidden table, or makes it. */
    static Log openHidden(Storage table) {
        try {
            return Log.create(
                    table,
                    TableDefinition.of(List.of(Column.of(HIDDEN_KEY, DataType.INT)), List.of(HIDDEN_KEY))
                            .withBuckets(1)
                            .withOptions(Map.of("iceberg-view", "false")));
        } catch (TableExistsException usual) {
            return Log.open(table);
        }
    }
}
