package io.varve.internal.iceberg;

import static java.util.function.Predicate.not;

import io.varve.error.DamagedFileException;
import io.varve.internal.history.Tags;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.TemporaryNames;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells expiry which files a view needs. Damage to the view does not stop expiry: an unreadable snapshot pins no base,
 * and the view's own files then wait for a later round.
 *
 * <p>A file is named by every publication from the one that wrote it until one drops it, and never again. So of the files
 * up to some publication, the later ones need only what that one names, and what tags hold.
 */
public final class ViewExpiry {
    /** An Iceberg reader that holds a table open walks from the metadata file that it knows to the newest. */
    static final int KEPT_METADATA_FILES = 20;

    private final Storage storage;
    private final ViewFolder folder;
    private final Set<String> paths = ConcurrentHashMap.newKeySet();

    /** The manifests and lists whose files are all among the paths. */
    private final Set<String> opened = ConcurrentHashMap.newKeySet();

    private ViewExpiry(Storage storage) {
        this.storage = storage;
        folder = new ViewFolder(storage);
    }

    /** The paths of the bases that the newest publication and the hinted one show. Empty with no view. */
    public static Set<String> pinnedPaths(Storage storage) {
        ViewExpiry expiry = new ViewExpiry(storage);
        try {
            expiry.addShown();
        } catch (IOException failure) {
            expiry.requireNoFolder(failure);
        }
        expiry.paths.removeIf(path -> path.startsWith(IcebergView.FOLDER + "/"));
        return expiry.paths;
    }

    /**
     * The view's own files that only versions before {@code oldest} need, with their sizes. Metadata files
     * stay as long as the versions that they show, since some catalogs name a single one.
     */
    public static Map<String, Long> unneeded(Log log, long oldest) {
        ViewExpiry expiry = new ViewExpiry(log.storage());
        try {
            return expiry.listed(log, expiry.cut(log, oldest));
        } catch (IOException failure) {
            expiry.requireNoFolder(failure);
            return Map.of();
        }
    }

    /** Those of them that the expiring publications name, with a size of 0. It does not list the folder. */
    public static Map<String, Long> dropped(Log log, long oldest) {
        ViewExpiry expiry = new ViewExpiry(log.storage());
        try {
            return expiry.named(expiry.cut(log, oldest));
        } catch (IOException failure) {
            expiry.requireNoFolder(failure);
            return Map.of();
        }
    }

    /**
     * Deletes some files of a table. The view's metadata files among them go last, since they name the others, and one by
     * one in order, so that a reader that walks on from one of them meets no gap.
     */
    public static void delete(Storage storage, Collection<String> paths) throws IOException {
        storage.deleteAll(paths.stream().filter(not(ViewFolder::isMetadata)).toList());
        for (String path : paths.stream()
                .filter(ViewFolder::isMetadata)
                .sorted(Comparator.comparingLong(ViewFolder::numberOf))
                .toList()) {
            storage.delete(path);
        }
    }

    /** Goes on if a file stands in the folder's place. After any other failure there may be a view that needs its files. */
    private void requireNoFolder(IOException failure) {
        try {
            if (storage.list("").stream()
                    .anyMatch(entry -> entry.name().equals(IcebergView.FOLDER) && !entry.folder())) {
                return;
            }
        } catch (IOException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
        throw storage.failure("read the Iceberg view", failure);
    }

    /**
     * Which of the view's files can go.
     *
     * @param first the oldest publication that is kept; its number is 0 if all are
     * @param needed the files that it and the later ones name, of those that were written up to it
     */
    private record Cut(ViewMetadata first, long firstMetadata, Set<String> needed) {
        static final Cut NONE = new Cut(ViewMetadata.unknown(0), 0, Set.of());

        boolean drops(String path) {
            long number = path.startsWith(IcebergView.FOLDER + "/") ? ViewFolder.numberOf(path) : 0;
            return ViewFolder.isMetadata(path)
                    ? number < firstMetadata
                    : number > 0 && number <= first.number() && !needed.contains(path);
        }
    }

    private Cut cut(Log log, long oldest) throws IOException {
        long hint = folder.readHint();
        if (hint == 0) {
            return Cut.NONE;
        }
        ViewMetadata newest = folder.newest(hint);
        ViewMetadata first = firstKept(Math.min(hint, newest.number()), oldest);
        return first.number() > 0 && addNeeded(first, newest, new Tags(log))
                ? new Cut(first, Math.min(first.number(), newest.number() - KEPT_METADATA_FILES + 1), Set.copyOf(paths))
                : Cut.NONE;
    }

    private Map<String, Long> listed(Log log, Cut cut) throws IOException {
        long cutoffMillis = log.clock().instant().minus(TemporaryNames.LIFE).toEpochMilli();
        Map<String, Long> sizes = new TreeMap<>();
        storage.walk(IcebergView.FOLDER, below -> false, (in, entry) -> {
            String path = in + "/" + entry.name();
            boolean old = entry.modifiedMillis() > 0 && entry.modifiedMillis() < cutoffMillis;
            if (in.equals(IcebergView.FOLDER) && (cut.drops(path) || (old && TemporaryNames.matches(entry.name())))) {
                sizes.put(path, entry.bytes());
            }
        });
        return stillHolds(cut) ? sizes : Map.of();
    }

    /** The metadata files that are left have no gap, so a binary search finds the first. */
    private Map<String, Long> named(Cut cut) throws IOException {
        long low = 1;
        for (long high = cut.first().number(); low < high; ) {
            long middle = (low + high) >>> 1;
            if (storage.readIfPresent(ViewFolder.metadataPath(middle)) == null) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        SideBySide.forEach(
                LongStream.range(low, cut.first().number()).boxed().toList(), storage.parallelism(), number -> {
                    ViewMetadata view = Objects.requireNonNullElse(folder.read(number), ViewMetadata.unknown(0));
                    paths.add(ViewFolder.metadataPath(number));
                    for (ViewSnapshot snapshot : view.history().all()) {
                        if (snapshot.id() == number
                                || snapshot.equals(view.history().current())) {
                            add(view, snapshot);
                        }
                    }
                });
        Map<String, Long> sizes = new TreeMap<>();
        paths.stream().filter(cut::drops).forEach(path -> sizes.put(path, 0L));
        return stillHolds(cut) ? sizes : Map.of();
    }

    /** False if the view has been deleted and begun again meanwhile, so that its numbers mean other files. */
    private boolean stillHolds(Cut cut) throws IOException {
        return cut.first().number() == 0
                || cut.first().equals(folder.read(cut.first().number()));
    }

    /** The publication that was the newest when the table was at version {@code oldest}, by binary search. */
    private ViewMetadata firstKept(long last, long oldest) throws IOException {
        ViewMetadata found = ViewMetadata.unknown(0);
        for (long low = 1, high = last; low <= high; ) {
            long middle = (low + high) >>> 1;
            ViewMetadata view = Objects.requireNonNullElse(folder.read(middle), ViewMetadata.unknown(0));
            ViewSnapshot shown = view.history().current();
            if (shown != null && shown.version() > oldest) {
                high = middle - 1;
            } else {
                found = shown == null ? found : view;
                low = middle + 1;
            }
        }
        return found;
    }

    /** Returns false if it cannot tell what the later publications need. A tag may not have reached the view yet. */
    private boolean addNeeded(ViewMetadata first, ViewMetadata newest, Tags tags) throws IOException {
        Set<Long> tagged = tags.all().values().stream().map(Snapshot::version).collect(Collectors.toSet());
        for (ViewSnapshot snapshot : newest.history().all()) {
            if (snapshot.id() <= first.number()
                    && (tagged.contains(snapshot.version())
                            || newest.history().tags().containsValue(snapshot))) {
                add(newest, snapshot);
            }
        }
        // The first is unreadable if it is damaged, or if another expiry has got further.
        return add(first, first.history().current())
                && add(newest, newest.history().current());
    }

    private void addShown() throws IOException {
        long hint = folder.readHint();
        ViewMetadata newest = folder.newest(hint);
        add(newest, newest.history().current());
        ViewMetadata hinted = hint == 0 || hint == newest.number() ? null : folder.read(hint);
        if (hinted != null) {
            add(hinted, hinted.history().current());
        }
    }

    /** Goes by Iceberg's own fields, which the views of release 0.1.0 have too. Returns whether it could read them. */
    private boolean add(ViewMetadata view, @Nullable ViewSnapshot snapshot) throws IOException {
        if (snapshot == null || opened.contains(snapshot.list())) {
            return snapshot != null;
        }
        try {
            paths.add(snapshot.list());
            for (String manifest : namedBy(view, snapshot.list())) {
                paths.add(manifest);
                if (!opened.contains(manifest)) {
                    paths.addAll(namedBy(view, manifest));
                    opened.add(manifest);
                }
            }
            opened.add(snapshot.list());
            return true;
        } catch (DamagedFileException damaged) {
            return false;
        }
    }

    private List<String> namedBy(ViewMetadata view, String path) throws IOException {
        String prefix = view.location() + "/";
        return IcebergAvro.readPaths(folder.readNamed(path), storage.nameOf(path)).stream()
                .filter(uri -> uri.startsWith(prefix))
                .map(uri -> uri.substring(prefix.length()))
                .filter(DataFile::isInsideTable)
                .toList();
    }
}
