package io.varve.internal.iceberg;

import static java.util.Objects.requireNonNull;

import io.varve.error.DamagedFileException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.encoding.Json;
import io.varve.internal.history.WarehouseCut;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.ViewMode;
import io.varve.internal.storage.TemporaryNames;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's Iceberg view: derived data, which follows the log and can always be built again from the table. */
public final class IcebergView {
    public static final String FOLDER = "metadata";

    /**
     * What a view shows.
     *
     * @param version the table's version whose rows it holds, or for a compacted view the version at its publication
     * @param time when that version was committed
     * @param published when the view was last published
     * @param ownBytes the size of its patches and delete files
     */
    public record State(
            ViewMode mode,
            long version,
            Instant time,
            Instant published,
            long patches,
            long deleteFiles,
            long ownBytes) {}

    /**
     * One metadata file, as a catalog hands it out.
     *
     * @param location the table's, as the view spells it
     * @param schemaId that of the current snapshot
     * @param digest tells the file from any other, also from one of the same name in a view that was built afresh
     */
    public record Publication(String location, String metadataLocation, int schemaId, Json content, String digest) {}

    /**
     * One lock for each table's location. Two publishers at once would do no harm, but would write the same patches
     * twice.
     */
    private static final Map<String, ReentrantLock> TURNS = new ConcurrentHashMap<>();

    private IcebergView() {}

    /**
     * Brings the view up to the newest version, and to the table's tags. It writes nothing if the view is there already,
     * or is switched off. Any number of processes may call it at once.
     */
    public static void publish(Log log) {
        log.latest();
        publish(log, new ViewMemory());
    }

    /** The same, for a caller that has just read the log. It reaches at least the version that {@code log} has seen. */
    public static void publish(Log log, ViewMemory memory) {
        publish(log, memory, null);
    }

    private static void publish(Log log, ViewMemory memory, @Nullable Snapshot limit) {
        if (log.cached().options().icebergView() == ViewMode.OFF) {
            return;
        }
        ReentrantLock turn = TURNS.computeIfAbsent(log.storage().location(), location -> new ReentrantLock());
        try {
            turn.lockInterruptibly();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
            throw new VarveException(
                    "Stopped while waiting to publish the Iceberg view of "
                            + log.storage().location() + ".",
                    stopped);
        }
        try {
            new ViewPublisher(log, memory, limit).run();
        } catch (IOException failure) {
            throw log.storage().failure("publish the Iceberg view", failure);
        } finally {
            turn.unlock();
        }
    }

    /**
     * The id of a snapshot that holds exactly the rows of a version. A view that has not got that far is published up to
     * it. Empty if the view is not live, or has passed over the version.
     */
    public static OptionalLong snapshotId(Log log, Snapshot version) {
        if (log.cached().options().icebergView() != ViewMode.LIVE) {
            return OptionalLong.empty();
        }
        OptionalLong found = findSameRows(log, version.version());
        if (found.isEmpty()) {
            publish(log, new ViewMemory(), version);
            found = findSameRows(log, version.version());
        }
        return found;
    }

    private static OptionalLong findSameRows(Log log, long version) {
        ViewMetadata view = newest(log);
        try {
            if (!view.tableId().equals(log.cached().tableId())
                    || !view.continuesAt(log.storage().canonicalLocation(), ViewMode.LIVE)) {
                return OptionalLong.empty();
            }
        } catch (IOException failure) {
            throw log.storage().failure("read the Iceberg view", failure);
        }
        NavigableMap<Long, Long> ids = new TreeMap<>();
        view.history().main().forEach(snapshot -> ids.put(snapshot.version(), snapshot.id()));
        return Stream.of(ids.floorKey(version), ids.higherKey(version))
                .filter(shown -> shown != null && haveSameRows(log, Math.min(shown, version), Math.max(shown, version)))
                .mapToLong(shown -> requireNonNull(ids.get(shown)))
                .findFirst();
    }

    private static boolean haveSameRows(Log log, long earlier, long later) {
        // A compaction changes what a copy-on-write table shows.
        boolean copyOnWrite = log.cached().options().copyOnWrite();
        try {
            return earlier == later
                    || WarehouseCut.first(
                                    log,
                                    earlier,
                                    later,
                                    edit -> WarehouseCut.changesRows(edit)
                                            || !edit.schemas().isEmpty()
                                            || edit.options() != null
                                            || (copyOnWrite && !edit.folded().isEmpty()))
                            == null;
        } catch (VersionExpiredException cannotTell) {
            return false;
        }
    }

    /** Whether a file in the view's folder has a name that Varve gives. */
    public static boolean isOwnName(String name) {
        return ViewFolder.numberOf(name) > 0
                || name.equals(DataFile.nameOf(ViewFolder.HINT))
                || TemporaryNames.matches(name);
    }

    /** Null if the table has no view yet, or none that can be understood. */
    public static @Nullable State state(Log log) {
        ViewMetadata view = newest(log);
        ViewSnapshot shown = view.history().current();
        return shown == null
                ? null
                : new State(
                        view.note(ViewMetadata.MODE).equals(ViewMode.LIVE.label()) ? ViewMode.LIVE : ViewMode.COMPACTED,
                        shown.version(),
                        Instant.ofEpochMilli(shown.millis()),
                        Instant.ofEpochMilli(view.updatedMillis()),
                        Long.parseLong(view.notes().getOrDefault(ViewMetadata.PATCHES, "0")),
                        shown.number("total-delete-files"),
                        Long.parseLong(view.notes().getOrDefault(ViewMetadata.OWN_BYTES, "0")));
    }

    /**
     * Null if the table has no view yet. A view that came along when the table was moved, or was left by a dropped table,
     * is none.
     *
     * @throws DamagedFileException if the newest metadata file is
     */
    public static @Nullable Publication newestPublication(Log log) {
        ViewMetadata view = newest(log);
        ViewSnapshot shown = shownBy(view, log);
        String path = ViewFolder.metadataPath(view.number());
        try {
            // Release 0.1.0 did not note the place.
            String place = view.note(ViewMetadata.PLACE);
            if (shown == null
                    || !view.tableId().equals(log.cached().tableId())
                    || !(place.isEmpty() || place.equals(log.storage().canonicalLocation()))) {
                return null;
            }
            byte[] bytes = new ViewFolder(log.storage()).readNamed(path);
            return new Publication(
                    view.location(),
                    view.location() + "/" + path,
                    shown.schemaId(),
                    Json.parse(bytes),
                    UUID.nameUUIDFromBytes(bytes).toString());
        } catch (IOException failure) {
            throw log.storage().failure("read the Iceberg view", failure);
        }
    }

    /**
     * The patches and delete files of the current snapshot and of the tags, for their sizes and checksums.
     *
     * @throws DamagedFileException if the metadata or a manifest is
     */
    public static Set<DataFile> ownFiles(Log log) {
        ViewMetadata view = newest(log);
        ViewSnapshot shown = shownBy(view, log);
        // The manifests of release 0.1.0 have no notes, and its views no files of their own.
        if (shown == null || view.note(ViewMetadata.MODE).isEmpty()) {
            return Set.of();
        }
        Set<ViewSnapshot> needed = new HashSet<>(view.history().tags().values());
        needed.add(shown);
        Set<DataFile> files = new LinkedHashSet<>();
        try {
            for (ViewSnapshot snapshot : needed) {
                ManifestList.read(new ViewFolder(log.storage()), snapshot.list()).files().stream()
                        .filter(ViewFile::isOwn)
                        .forEach(file -> files.add(file.file()));
            }
            return files;
        } catch (IOException failure) {
            throw log.storage().failure("read the Iceberg view", failure);
        }
    }

    private static @Nullable ViewSnapshot shownBy(ViewMetadata view, Log log) {
        ViewSnapshot shown = view.history().current();
        if (shown == null && view.number() > 0) {
            throw new DamagedFileException(
                    log.storage().nameOf(ViewFolder.metadataPath(view.number())),
                    "it is not the Iceberg metadata that Varve wrote");
        }
        return shown;
    }

    private static ViewMetadata newest(Log log) {
        try {
            ViewFolder folder = new ViewFolder(log.storage());
            return folder.newest(folder.readHint());
        } catch (IOException failure) {
            throw log.storage().failure("read the Iceberg view", failure);
        }
    }
}
