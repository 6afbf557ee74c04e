package io.varve.internal.status;

import io.varve.internal.change.Bucket;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.compaction.Planner;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Snapshot;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot says of a table's state, with no file read.
 *
 * @param buckets those that have files
 * @param compactionsDue the buckets in which the policy asks for a compaction
 */
public record Health(
        Snapshot snapshot,
        Instant now,
        List<BucketHealth> buckets,
        int compactionsDue,
        @Nullable CompactionFailure failure) {
    public record BucketHealth(Bucket bucket, BucketFiles files) {
        public long baseRows() {
            return BucketFiles.rows(files.bases());
        }

        public long deltaRows() {
            return BucketFiles.rows(files.deltas());
        }

        public long bytes() {
            return BucketFiles.bytes(files.all());
        }

        public int runs() {
            return files.runs().size();
        }
    }

    public static Health of(Snapshot snapshot, Instant now, @Nullable CompactionFailure failure) {
        List<BucketHealth> buckets = snapshot.buckets().entrySet().stream()
                .filter(bucket -> !bucket.getValue().all().isEmpty())
                .map(bucket -> new BucketHealth(bucket.getKey(), bucket.getValue()))
                .toList();
        return new Health(snapshot, now, buckets, Planner.plan(snapshot, now).size(), failure);
    }

    public long sum(ToLongFunction<BucketHealth> figure) {
        return buckets.stream().mapToLong(figure).sum();
    }

    public long bytes() {
        return BucketFiles.bytes(snapshot.files());
    }

    public long deltaBytes() {
        return sum(bucket -> BucketFiles.bytes(bucket.files.deltas()));
    }

    public long rejects() {
        return BucketFiles.rows(snapshot.rejects());
    }

    public int mostRuns() {
        return buckets.stream().mapToInt(BucketHealth::runs).max().orElse(0);
    }

    /** The size of the largest partition's largest bucket over the mean of its buckets, to two decimals. 1 is even. */
    public double skew() {
        double skew = buckets.stream()
                .collect(Collectors.groupingBy(
                        bucket -> bucket.bucket.partition(), Collectors.summarizingLong(BucketHealth::bytes)))
                .values()
                .stream()
                .max(Comparator.comparingLong(LongSummaryStatistics::getSum))
                .map(sizes -> (double) sizes.getMax() * snapshot.bucketCount() / sizes.getSum())
                .orElse(1.0);
        return Math.round(skew * 100) / 100.0;
    }

    /** When the oldest change that no major compaction has folded was committed. */
    public Optional<Instant> oldestDelta() {
        return buckets.stream()
                .flatMap(bucket -> bucket.files.deltas().stream())
                .map(delta -> Instant.ofEpochMilli(delta.run().firstMillis()))
                .min(Comparator.naturalOrder());
    }
}
