package io.varve.internal.iceberg;

import static java.util.Objects.requireNonNull;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.Change;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.memory.Budget;
import io.varve.internal.memory.Heap;
import io.varve.internal.read.PullCursor;
import io.varve.internal.read.PullSplit;
import io.varve.internal.read.TableReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes one bucket's files in the view: its bases, a few patches, and delete files that leave each key one row at most.
 *
 * <p>While the bases stay, the net changes since the version shown are laid over what is there. Otherwise the bucket
 * starts again from its bases, and the deltas that they do not hold are laid over them.
 */
final class BucketView {
    /** Readers open every patch and its delete files, so the newest are merged when a bucket has this many. */
    private static final int MAX_PATCHES = 8;

    /** A patch of this size costs less to write again than to keep apart. */
    private static final int SMALL_PATCH_BYTES = 16 << 10;

    private final Attempt attempt;
    private final Bucket bucket;
    private final BucketFiles files;
    private final List<ViewFile> shown;
    private final List<DeletedRows> bases = new ArrayList<>();

    /** Oldest first. */
    private final List<DeletedRows> patches = new ArrayList<>();

    /** {@code shown} is what the view has now for the bucket. */
    BucketView(Attempt attempt, Bucket bucket, List<ViewFile> shown) {
        this.attempt = attempt;
        this.bucket = bucket;
        this.shown = shown;
        files = attempt.snapshot().files(bucket);
    }

    /** {@code changes} are those since the version shown; null if there are none. */
    List<ViewFile> advance(@Nullable PullSplit changes) throws IOException {
        List<ViewFile> shownBases = having(ViewFile.Role.BASE, Comparator.comparing(ViewFile::subject));
        boolean sameBases = shownBases.stream()
                .map(ViewFile::subject)
                .toList()
                .equals(files.bases().stream().map(DataFile::path).sorted().toList());
        if (!sameBases || (changes != null && changes.after() != null)) {
            return rebuild();
        }
        if (changes == null) {
            return shown;
        }
        Map<String, List<ViewFile>> deletes =
                having(ViewFile.Role.DELETES, Comparator.comparingLong(ViewFile::sequence)).stream()
                        .collect(Collectors.groupingBy(ViewFile::subject));
        Function<ViewFile, DeletedRows> open = data ->
                new DeletedRows(attempt, data, deletes.getOrDefault(data.file().path(), List.of()));
        having(ViewFile.Role.BASE, Comparator.comparing(base -> base.file().firstKey(), Arrays::compareUnsigned))
                .forEach(base -> bases.add(open.apply(base)));
        having(ViewFile.Role.PATCH, Comparator.comparingLong(ViewFile::sequence))
                .forEach(patch -> patches.add(open.apply(patch)));
        lay(changes);
        return result();
    }

    /** Keeps nothing of what is shown but the bases that the bucket still has. */
    List<ViewFile> rebuild() throws IOException {
        Map<String, ViewFile> known = shown.stream()
                .filter(file -> file.role() == ViewFile.Role.BASE && isReadable(file))
                .collect(Collectors.toMap(ViewFile::subject, file -> file));
        for (DataFile base : files.bases()) {
            ViewFile kept = known.get(base.path());
            bases.add(new DeletedRows(attempt, kept == null ? show(base) : kept, List.of()));
        }
        if (!files.deltas().isEmpty()) {
            long folded = files.foldedThrough();
            lay(new PullSplit(
                    bucket,
                    new BucketFiles(files.bases(), List.of(), files.tombstones(), folded),
                    new BucketFiles(List.of(), files.deltas(), List.of(), folded),
                    null,
                    false,
                    attempt.snapshot().version(),
                    attempt.snapshot().version(),
                    attempt.schema().id()));
        }
        return result();
    }

    private List<ViewFile> having(ViewFile.Role role, Comparator<ViewFile> order) {
        return shown.stream().filter(file -> file.role() == role).sorted(order).toList();
    }

    /** Iceberg's readers neither convert a column nor fill in its default. */
    private boolean isReadable(ViewFile file) {
        return file.role() == ViewFile.Role.DELETES || !attempt.snapshot().needsRewrite(file.file());
    }

    /** The base itself, or a copy in the current schema that stands in for it until a compaction has rewritten it. */
    private ViewFile show(DataFile base) throws IOException {
        ViewFile asStored = new ViewFile(ViewFile.Role.BASE, base, attempt.number(), base.path());
        if (isReadable(asStored)) {
            return asStored;
        }
        try (Budget.Lease unused = Heap.toMerge(Heap.VIEWS, base.bytes());
                PatchWriter copy = new PatchWriter(attempt, bucket)) {
            copy.absorb(new DeletedRows(attempt, asStored, List.of()));
            return new ViewFile(ViewFile.Role.BASE, requireNonNull(copy.finish()), attempt.number(), base.path());
        }
    }

    /**
     * Writes the changes as a new patch, and marks each changed key's old row as deleted. That row is in the newest
     * file that holds the key, so the patches are searched from the newest to the oldest, and then the bases.
     */
    private void lay(PullSplit changes) throws IOException {
        List<DeletedRows> absorbed = patches.subList(firstToAbsorb(changes), patches.size());
        List<RowFinder> finders = new ArrayList<>();
        patches.subList(0, patches.size() - absorbed.size())
                .forEach(patch -> finders.add(0, new RowFinder(attempt, List.of(patch))));
        finders.add(new RowFinder(attempt, bases));
        long bytes = BucketFiles.bytes(changes.written().deltas())
                + absorbed.stream()
                        .mapToLong(patch -> patch.data().file().bytes())
                        .sum();
        try (Budget.Lease unused = Heap.toMerge(Heap.VIEWS, bytes);
                PullCursor cursor = new TableReader(attempt.storage(), attempt.snapshot()).pull(changes);
                PatchWriter writer = new PatchWriter(attempt, bucket)) {
            for (DeletedRows patch : absorbed) {
                writer.absorb(patch);
            }
            while (cursor.next()) {
                Change change = cursor.after();
                boolean found = writer.apply(change);
                byte[] key = change.key.toArray();
                for (int i = 0; i < finders.size() && !found; i++) {
                    found = finders.get(i).delete(key);
                }
            }
            for (RowFinder finder : finders) {
                finder.finish();
            }
            DataFile written = writer.finish();
            absorbed.clear();
            patches.removeIf(patch -> patch.liveRows() == 0);
            if (written != null) {
                ViewFile patch = new ViewFile(ViewFile.Role.PATCH, written, attempt.number(), written.path());
                patches.add(new DeletedRows(attempt, patch, List.of()));
            }
        } finally {
            for (RowFinder finder : finders) {
                finder.close();
            }
        }
    }

    /**
     * Returns the index of the oldest patch that is to be merged into the new one. The newest patches are merged if
     * they are small. A bucket that has the most patches merges enough of them to leave room for a few more, and then
     * each older one that is not much larger than their sum. So each row is rewritten only a few times.
     */
    private int firstToAbsorb(PullSplit changes) {
        boolean full = patches.size() >= MAX_PATCHES;
        long rows = BucketFiles.rows(changes.written().deltas());
        int first = patches.size();
        for (; first > 0; first--) {
            DeletedRows patch = patches.get(first - 1);
            boolean similar = first > MAX_PATCHES - 3 || patch.liveRows() <= 2 * rows;
            if (patch.data().file().bytes() > SMALL_PATCH_BYTES && !(full && similar)) {
                break;
            }
            rows += patch.liveRows();
        }
        return first;
    }

    private List<ViewFile> result() {
        return Stream.concat(bases.stream(), patches.stream())
                .flatMap(data -> Stream.concat(Stream.of(data.data()), data.files().stream()))
                .toList();
    }
}
