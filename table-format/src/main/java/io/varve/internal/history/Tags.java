package io.varve.internal.history;

import io.varve.error.InvalidInputException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Named versions that never expire. A tag is a state file of its own, so it holds its files and none of the log. */
public final class Tags {
    public static final String FOLDER = "_tags";

    private static final NamedFiles NAMES = new NamedFiles("tag", FOLDER, ".state.avro");

    private final Log log;
    private final Storage storage;

    public Tags(Log log) {
        this.log = log;
        storage = log.storage();
    }

    public static String path(String name) {
        return NAMES.path(name);
    }

    /** The version is one that the history or another tag holds. Tagging it under the same name again does nothing. */
    public void create(String name, Snapshot snapshot) {
        String path = path(name);
        if (Versions.isVersionOrTime(name)) {
            throw new InvalidInputException(
                    "'" + name + "' would read as a version or a time. Start the tag's name with a letter.");
        }
        log.requireWritable();
        Optional<Snapshot> existing = find(name);
        if (existing.isEmpty()) {
            Runnable stillKept = requireKept(snapshot);
            try {
                existing =
                        storage.putIfAbsent(path, LogFiles.encodeState(snapshot)) ? Optional.of(snapshot) : find(name);
            } catch (IOException failure) {
                throw storage.failure("write tag " + name, failure);
            }
            if (existing.isPresent() && existing.get().isSameCommit(snapshot)) {
                confirm(name, stillKept);
            }
        }
        if (existing.isEmpty() || !existing.get().isSameCommit(snapshot)) {
            throw new InvalidInputException("Table %s already has a tag '%s'. Drop it first, or choose another name."
                    .formatted(storage.location(), name));
        }
    }

    /** Expiry rereads the tags after it moves the floor, so either it sees this tag or this sees its floor. */
    private void confirm(String name, Runnable stillKept) {
        try {
            stillKept.run();
        } catch (VersionExpiredException tooLate) {
            NAMES.delete(storage, name);
            throw tooLate;
        }
    }

    /**
     * Finds what keeps the snapshot, and returns the check that it still does. Below the floor that is a tag which was
     * there first, so that two new tags cannot vouch for each other.
     */
    private Runnable requireKept(Snapshot snapshot) {
        if (snapshot.version() >= log.latest().floor()) {
            // An expiry that was killed while it made room on a full disk has deleted files above the floor.
            Set<DataFile> live = Set.copyOf(log.cached().files());
            KeptFiles.require(
                    log,
                    snapshot.version(),
                    snapshot.files().stream()
                            .filter(file -> !live.contains(file))
                            .toList());
            return () -> {
                if (snapshot.version() < log.latest().floor()) {
                    throw expired(snapshot);
                }
            };
        }
        String keeper = nameOf(snapshot).orElseThrow(() -> expired(snapshot));
        KeptFiles.require(log, snapshot.version(), snapshot.files());
        return () -> {
            if (find(keeper).filter(snapshot::isSameCommit).isEmpty()) {
                throw expired(snapshot);
            }
        };
    }

    private VersionExpiredException expired(Snapshot snapshot) {
        return new VersionExpiredException(
                storage.location(),
                "version " + snapshot.version(),
                log.cached().floor());
    }

    /** The name of any tag of the snapshot. */
    public Optional<String> nameOf(Snapshot snapshot) {
        return NAMES.list(storage).stream()
                .filter(name -> find(name).filter(snapshot::isSameCommit).isPresent())
                .findFirst();
    }

    public Optional<Snapshot> find(String name) {
        try {
            return Optional.ofNullable(new LogFiles(storage).readState(path(name)));
        } catch (IOException failure) {
            throw storage.failure("read tag " + name, failure);
        }
    }

    public Snapshot get(String name) {
        return find(name).orElseThrow(() -> NAMES.unknown(storage, name));
    }

    /** The tags' files, in one request. A tag that is dropped and made again has another entry. */
    public Set<Storage.Entry> listing() {
        try {
            return Set.copyOf(storage.list(FOLDER));
        } catch (IOException failure) {
            throw storage.failure("list the tags", failure);
        }
    }

    /** Every tag, by name. */
    public Map<String, Snapshot> all() {
        Map<String, Snapshot> tags = new TreeMap<>();
        NAMES.list(storage).forEach(name -> find(name).ifPresent(snapshot -> tags.put(name, snapshot)));
        return tags;
    }

    /**
     * The paths of the files that tags hold, for whoever is about to delete others. A version can pass from one tag to
     * another while they are read, and be seen under neither, so they are read until two readings agree.
     */
    public Set<String> pinnedPaths() {
        List<String> namesBefore = List.of();
        Map<String, String> before = Map.of();
        while (true) {
            Map<String, String> commitIds = new TreeMap<>();
            Set<String> paths = new HashSet<>();
            List<String> names = NAMES.list(storage);
            for (String name : names) {
                find(name).ifPresent(tagged -> {
                    commitIds.put(name, tagged.commitId());
                    tagged.files().forEach(file -> paths.add(file.path()));
                });
            }
            if (names.isEmpty() || (names.equals(namesBefore) && commitIds.equals(before))) {
                return paths;
            }
            namesBefore = names;
            before = commitIds;
        }
    }

    public void drop(String name) {
        List<String> known = NAMES.list(storage);
        if (!known.contains(name)) {
            throw NAMES.unknown(storage, name, known);
        }
        NAMES.delete(storage, name);
    }
}
