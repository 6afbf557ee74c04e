package io.varve.internal.log;

import io.varve.internal.change.Bucket;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The live files of a bucket.
 *
 * @param bases in key order, with disjoint key ranges; likewise {@code tombstones}
 * @param deltas in the order of their runs, and within a run in key order
 * @param foldedThrough the bases hold every write up to this version, so readers skip delta records up to it
 */
public record BucketFiles(List<DataFile> bases, List<DataFile> deltas, List<DataFile> tombstones, long foldedThrough)
        implements Serializable {
    public static final BucketFiles EMPTY = new BucketFiles(List.of(), List.of(), List.of(), 0);

    private static final Comparator<DataFile> ORDER =
            Comparator.comparing(DataFile::run).thenComparing(DataFile::firstKey, Arrays::compareUnsigned);

    /** Sorts any files of one bucket into their places. */
    public static BucketFiles of(Collection<DataFile> files, long foldedThrough) {
        return new BucketFiles(
                sorted(files, DataFile.Kind.BASE),
                sorted(files, DataFile.Kind.DELTA),
                sorted(files, DataFile.Kind.TOMBSTONE),
                foldedThrough);
    }

    private static List<DataFile> sorted(Collection<DataFile> files, DataFile.Kind kind) {
        List<DataFile> some = new ArrayList<>(files);
        some.removeIf(file -> file.kind() != kind);
        some.sort(ORDER);
        return List.copyOf(some);
    }

    public boolean isEmpty() {
        return bases.isEmpty() && deltas.isEmpty() && tombstones.isEmpty();
    }

    public List<DataFile> all() {
        List<DataFile> all = new ArrayList<>(bases);
        all.addAll(tombstones);
        all.addAll(deltas);
        return all;
    }

    /** The deltas, run by run, oldest first. */
    public List<List<DataFile>> runs() {
        List<List<DataFile>> runs = new ArrayList<>();
        int start = 0;
        for (int i = 1; i <= deltas.size(); i++) {
            if (i == deltas.size()
                    || !deltas.get(i).run().equals(deltas.get(start).run())) {
                runs.add(List.copyOf(deltas.subList(start, i)));
                start = i;
            }
        }
        return runs;
    }

    public BucketFiles keeping(Predicate<DataFile> wanted) {
        List<DataFile> kept = all();
        return kept.removeIf(wanted.negate()) ? of(kept, foldedThrough) : this;
    }

    /** The files that {@code other} lacks. */
    public List<DataFile> without(BucketFiles other) {
        Set<DataFile> shared = Set.copyOf(other.all());
        return all().stream().filter(file -> !shared.contains(file)).toList();
    }

    public static long bytes(Collection<DataFile> files) {
        return files.stream().mapToLong(DataFile::bytes).sum();
    }

    public static long rows(Collection<DataFile> files) {
        return files.stream().mapToLong(DataFile::rows).sum();
    }

    /** The deltas among some files, by bucket. Those of one bucket keep their order. */
    public static Map<Bucket, List<DataFile>> deltasByBucket(Collection<DataFile> files) {
        return files.stream()
                .filter(file -> file.kind() == DataFile.Kind.DELTA)
                .collect(Collectors.groupingBy(DataFile::bucket, TreeMap::new, Collectors.toList()));
    }
}
