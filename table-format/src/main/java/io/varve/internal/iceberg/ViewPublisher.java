package io.varve.internal.iceberg;

import static java.util.Objects.requireNonNull;

import io.varve.error.DamagedFileException;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.history.WarehouseCut;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.ViewMode;
import io.varve.internal.read.PullSplit;
import io.varve.internal.read.Pulls;
import io.varve.internal.storage.SideBySide;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run that brings a table's Iceberg view up to date. It keeps no state but the view itself.
 *
 * <p>Publications are numbered from 1. A publisher finds the newest, then reads the log, and then writes the next one
 * with a put-if-absent. So a later publication never shows an earlier version. The publisher then points the version
 * hint at the newest, and looks again until it finds nothing to do. That corrects a hint that a slow publisher wrote
 * late, and finishes whatever a crashed one began.
 */
final class ViewPublisher {
    private static final Logger LOG = LoggerFactory.getLogger(ViewPublisher.class);

    /** Further behind than this, the deltas that compactions have merged are quicker to read than those of each commit. */
    private static final int MAX_COMMITS_PULLED = 200;

    private final Log log;
    private final ViewFolder folder;
    private final String place;
    private final ViewTags tags;

    /** The version that the view must reach. A publisher does not chase a table that is written faster than it works. */
    private final long wanted;

    private final @Nullable Snapshot limit;

    /** A publication in which a file was found damaged or missing, so that nothing can be built on it. */
    private long damaged = -1;

    /** The newest publication that this run has made, or found current and whole. */
    private long checked = -1;

    /** What this run has published last, until the hint has been read again. */
    private @Nullable ViewMetadata claimed;

    private final ViewMemory memory;
    private final boolean warm;

    /** The last publication that this run, or the one before it, has made or read. The view may have moved on. */
    private ViewMemory.@Nullable Shown known;

    /** @param limit a version to stop at; null for the newest */
    ViewPublisher(Log log, ViewMemory memory, @Nullable Snapshot limit) throws IOException {
        this.limit = limit;
        this.log = log;
        this.memory = memory;
        known = memory.take(log.clock().instant());
        warm = known != null;
        folder = new ViewFolder(log.storage());
        place = log.storage().canonicalLocation();
        tags = new ViewTags(log);
        wanted = (limit == null ? log.cached() : limit).version();
    }

    void run() throws IOException {
        long hint = folder.readHint();
        ViewMetadata view = folder.newest(hint);
        while (true) {
            boolean own = view.tableId().equals(log.cached().tableId());
            // A view that names this place is what is left of a table that was dropped here.
            if (!own
                    && !view.tableId().isEmpty()
                    && !view.note(ViewMetadata.PLACE).equals(place)) {
                throw new InvalidInputException(
                        "%s describes another table. Move its folder away, and the Iceberg view is published afresh."
                                .formatted(log.storage().nameOf(ViewFolder.metadataPath(view.number()))));
            }
            if (own && hint != view.number()) {
                hint = view.number();
                folder.writeHint(hint);
                view = folder.newest(hint);
            } else if ((view.number() != checked && showNewest(view)) || (!warm && showTags(view))) {
                hint = folder.readHint();
                view = claimed != null && hint == claimed.number() - 1 ? claimed : folder.newest(hint);
                claimed = null;
            } else {
                memory.keep(known);
                return;
            }
        }
    }

    /** Publishes the newest version unless the view is current. Returns whether there may be more to do. */
    private boolean showNewest(ViewMetadata view) throws IOException {
        known = known != null && isShownBy(view, known) ? known : null;
        Snapshot table = known == null ? log.latest() : log.cached();
        ViewMode mode = table.options().icebergView();
        if (mode == ViewMode.OFF) {
            return false;
        }
        log.requireWritable();
        boolean continues = view.number() != damaged
                && view.tableId().equals(table.tableId())
                && view.continuesAt(place, mode)
                && (known != null || isOfThisHistory(view, table));
        known = continues ? known : null;
        ViewMetadata earlier = continues ? view : ViewMetadata.unknown(view.number());
        Attempt attempt = attempt(
                earlier, mode == ViewMode.LIVE ? nextToShow(earlier, table).visible() : table.readOptimized());
        ViewMetadata next;
        try {
            next = prepare(attempt, earlier, mode);
        } catch (DamagedFileException | VersionExpiredException failure) {
            attempt.abandon();
            known = null;
            if (failure instanceof DamagedFileException damage && !wasOvertaken(view, attempt.snapshot())) {
                if (!continues) {
                    throw failure;
                }
                LOG.warn("The Iceberg view is built again, without its history. {}.", damage.fault());
                damaged = view.number();
            }
            return true;
        } catch (IOException | RuntimeException failure) {
            attempt.abandon();
            throw failure;
        }
        if (next == null) {
            checked = view.number();
            return false;
        }
        claim(attempt, next);
        checked = attempt.snapshot().version() < wanted ? -1 : checked;
        return true;
    }

    /** A view takes many commits at once, but never passes over the version in the newest warehouse snapshot. */
    private Snapshot nextToShow(ViewMetadata view, Snapshot newest) {
        if (limit != null && limit.version() >= newest.floor()) {
            return limit;
        }
        ViewSnapshot current = view.history().current();
        long shown = current == null ? -1 : current.version();
        if (WarehouseCut.lastMarked(newest) <= shown + 1) {
            return newest;
        }
        Snapshot recorded = memory.recorded().last(log, newest);
        return recorded.version() > shown && recorded.version() >= newest.floor() ? recorded : newest;
    }

    private boolean isShownBy(ViewMetadata view, ViewMemory.Shown remembered) {
        ViewSnapshot current = view.history().current();
        return current != null
                && current.list().equals(remembered.list().path())
                && view.note(ViewMetadata.COMMIT).equals(remembered.table().commitId())
                && remembered.table().version() <= log.cached().version();
    }

    /** False if the log has been put back from a backup since the view was published. */
    private boolean isOfThisHistory(ViewMetadata view, Snapshot table) {
        long shown = requireNonNull(view.history().current()).version();
        try {
            return shown <= table.version()
                    && view.note(ViewMetadata.COMMIT)
                            .equals(
                                    shown == table.version()
                                            ? table.commitId()
                                            : log.read(shown).id());
        } catch (VersionExpiredException cannotTell) {
            return true;
        }
    }

    /** Whether expiry may have deleted files that were being read, as opposed to their being damaged. */
    private boolean wasOvertaken(ViewMetadata view, Snapshot table) throws IOException {
        return log.oldestVersion() > table.version()
                || folder.newest(folder.readHint()).number() != view.number();
    }

    private Attempt attempt(ViewMetadata earlier, Snapshot shown) {
        String location = earlier.location().isEmpty() ? uriOf(log.storage().location()) : earlier.location();
        return new Attempt(log, shown, earlier.number() + 1, location, new ConcurrentLinkedQueue<>());
    }

    /** Iceberg's readers decode no escapes, but some end a URI's path at {@code ?} or {@code #}. */
    private static String uriOf(String location) {
        return location.startsWith("/") && !location.contains("?") && !location.contains("#")
                ? "file://" + location
                : location;
    }

    /** Writes all the files of the next publication but its metadata file. Returns null if none is needed. */
    private @Nullable ViewMetadata prepare(Attempt attempt, ViewMetadata earlier, ViewMode mode) throws IOException {
        Snapshot table = attempt.snapshot();
        ViewSnapshot shown = earlier.history().current();
        ManifestList list = known != null
                ? known.list()
                : shown == null ? ManifestList.NONE : ManifestList.read(folder, shown.list());
        boolean live = mode == ViewMode.LIVE;
        if (live && shown != null && shown.version() >= wanted) {
            known = shown.version() == table.version() ? new ViewMemory.Shown(table, list) : known;
            return null;
        }
        // Expiry moves the floor before it deletes anything.
        long oldest = known != null && known.table().version() >= table.floor() ? table.floor() : log.oldestVersion();
        boolean pulls = live
                && shown != null
                && !table.options().copyOnWrite()
                && table.version() - shown.version() <= MAX_COMMITS_PULLED
                && shown.version() >= oldest
                && !table.migrationFrom(shown.schemaId()).changesRows();
        Snapshot before = !pulls
                ? null
                : known != null ? known.table() : log.at(requireNonNull(shown).version());
        List<ViewFile> files = files(attempt, list, before);
        boolean same = list.holds(files, table.schema());
        if (!live) {
            if (same) {
                return null;
            }
            // With no history and no deletes, every entry can name the one snapshot that is listed, as some readers
            // expect.
            files = files.stream()
                    .map(file -> new ViewFile(file.role(), file.file(), attempt.number(), file.subject()))
                    .toList();
        }
        list = same ? list : list.next(attempt, files);
        known = new ViewMemory.Shown(table, list);
        Map<String, String> notes = new TreeMap<>(earlier.notes());
        notes.putAll(Map.of(
                ViewMetadata.MODE, mode.label(),
                ViewMetadata.COMMIT, table.commitId(),
                ViewMetadata.PLACE, place,
                ViewMetadata.SPEC, Integer.toString(list.specId()),
                ViewMetadata.PATCHES,
                        Long.toString(files.stream()
                                .filter(file -> file.role() == ViewFile.Role.PATCH)
                                .count()),
                ViewMetadata.OWN_BYTES,
                        Long.toString(files.stream()
                                .filter(ViewFile::isOwn)
                                .mapToLong(file -> file.file().bytes())
                                .sum())));
        History history = (live ? earlier.history() : History.EMPTY)
                .then(ViewSnapshot.of(attempt, list.path(), files), Math.max(oldest, table.floor()));
        return metadata(attempt, earlier, history, list.specId(), notes);
    }

    /** The files that hold the attempt's rows: built on those of {@code shown}, or on the bases alone if it is null. */
    private List<ViewFile> files(Attempt attempt, ManifestList list, @Nullable Snapshot shown) throws IOException {
        Map<Bucket, List<ViewFile>> before = list.files().stream()
                .collect(Collectors.groupingBy(file -> file.file().bucket()));
        Map<Bucket, PullSplit> changes = new HashMap<>();
        if (shown != null) {
            Pulls.plan(log, shown, attempt.snapshot(), false).forEach(split -> changes.put(split.bucket(), split));
        }
        return SideBySide.map(
                        attempt.snapshot().buckets().keySet(), attempt.storage().parallelism(), bucket -> {
                            BucketView view = new BucketView(attempt, bucket, before.getOrDefault(bucket, List.of()));
                            return shown == null ? view.rebuild() : view.advance(changes.get(bucket));
                        })
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    private ViewMetadata metadata(
            Attempt attempt, ViewMetadata earlier, History history, int specId, Map<String, String> notes) {
        Set<Integer> specIds = new HashSet<>(earlier.specIds());
        specIds.add(specId);
        long now =
                Math.max(log.clock().millis(), requireNonNull(history.current()).millis());
        return new ViewMetadata(
                attempt.number(), log.cached().tableId(), attempt.location(), now, history, specIds, notes);
    }

    /**
     * Writes the metadata file, unless another publisher has taken its number. If the table has been dropped meanwhile,
     * it deletes all that the attempt wrote, so that the folder is left empty.
     */
    private void claim(Attempt attempt, ViewMetadata next) throws IOException {
        if (!folder.claim(next.number(), next.toBytes(log.cached()))) {
            attempt.abandon();
            return;
        }
        checked = next.number();
        claimed = next;
        try {
            log.latest();
            log.requireWritable();
        } catch (VarveException failure) {
            if (Log.isGone(failure)) {
                attempt.begun().add(ViewFolder.metadataPath(next.number()));
                attempt.abandon();
            }
            throw failure;
        }
    }

    /**
     * Makes the Iceberg tags those of the table. A tag whose version has no snapshot gets one outside the main branch,
     * and since a snapshot takes its id from its publication, there is one publication for each such tag.
     */
    private boolean showTags(ViewMetadata view) throws IOException {
        if (log.cached().options().icebergView() != ViewMode.LIVE
                || tags.reread().equals(view.note(ViewMetadata.TAGS))) {
            return false;
        }
        Map<Long, ViewSnapshot> byVersion = new HashMap<>();
        view.history().all().forEach(snapshot -> byVersion.put(snapshot.version(), snapshot));
        Snapshot table = log.latest();
        Optional<Snapshot> lacking = tags.all().values().stream()
                .filter(tagged -> !byVersion.containsKey(tagged.version()))
                .findFirst();
        Attempt attempt = attempt(view, lacking.orElse(table).visible());
        int specId = Integer.parseInt(view.note(ViewMetadata.SPEC));
        if (lacking.isPresent()) {
            try {
                List<ViewFile> files = files(attempt, ManifestList.NONE, null);
                ManifestList list = ManifestList.NONE.next(attempt, files);
                byVersion.put(lacking.get().version(), ViewSnapshot.of(attempt, list.path(), files));
                specId = list.specId();
            } catch (IOException | RuntimeException failure) {
                attempt.abandon();
                if (tags.digest().equals(tags.reread())) {
                    throw failure;
                }
                // The tag has been dropped, and its files may have expired.
                return true;
            }
        }
        Map<String, ViewSnapshot> refs = new TreeMap<>();
        tags.all().forEach((name, tagged) -> refs.compute(name, (key, none) -> byVersion.get(tagged.version())));
        Map<String, String> notes = new TreeMap<>(view.notes());
        notes.put(ViewMetadata.TAGS, refs.size() == tags.all().size() ? tags.digest() : "incomplete");
        log.latest();
        claim(attempt, metadata(attempt, view, new History(view.history().main(), refs), specId, notes));
        return true;
    }
}
