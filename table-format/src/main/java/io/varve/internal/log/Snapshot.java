package io.varve.internal.log;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.BucketRouter;
import io.varve.internal.change.Migration;
import io.varve.internal.change.PartitionField;
import io.varve.schema.Schema;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table at one version.
 *
 * @param schemas every schema so far, by id, so that a snapshot can read any earlier file
 * @param streams the sequence number of each recent writer that is not fed by Kafka, oldest first
 * @param buckets every bucket that has had a file. An empty one keeps its folded-through version until expiry forgets it
 */
public record Snapshot(
        long version,
        String commitId,
        Instant time,
        Layout layout,
        List<Schema> schemas,
        TableOptions options,
        Horizon horizon,
        Map<String, TopicPosition> topics,
        Map<String, Long> streams,
        SortedMap<Bucket, BucketFiles> buckets,
        List<DataFile> rejects,
        Alerts alerts,
        TableRules rules) {
    /** The stream whose sequence number is the first version that waits for an audit, or 0 if none does. */
    public static final String AUDIT_STREAM = "varve-audit";

    /** The stream whose sequence number is the version of the last write that a warehouse snapshot was to follow. */
    public static final String WAREHOUSE_STREAM = "varve-warehouse";

    /** What commit 0 applies to. */
    static final Snapshot NOTHING = new Snapshot(
            -1,
            "",
            Instant.EPOCH,
            new Layout("", List.of(), 1, List.of(), List.of(), List.of()),
            List.of(),
            new TableOptions(Map.of()),
            new Horizon(0, 0, 0),
            Map.of(),
            Map.of(),
            new TreeMap<>(),
            List.of(),
            Alerts.NONE,
            TableRules.NONE);

    /** Every batch job is a new stream, so only this many are remembered. */
    private static final int MAX_STREAMS = 1000;

    public String tableId() {
        return layout.tableId();
    }

    public List<PartitionField> partitions() {
        return layout.partitions();
    }

    public int bucketCount() {
        return layout.bucketCount();
    }

    public long floor() {
        return horizon.floor();
    }

    /** Whether both stand for one commit, though they may have been read from different files or copies. */
    public boolean isSameCommit(@Nullable Snapshot other) {
        return other != null && commitId.equals(other.commitId);
    }

    public TopicPosition position(String topic) {
        return topics.getOrDefault(topic, TopicPosition.NONE);
    }

    /** Whether the table still holds rows that a truncate which it has read is going to remove. */
    public boolean awaitsTruncate() {
        return topics.values().stream()
                .flatMap(position -> position.events().stream())
                .anyMatch(event -> event.kind() == SourceEvent.Kind.TRUNCATE && event.isPending());
    }

    public Schema schema() {
        return schemas.get(schemas.size() - 1);
    }

    public Schema schema(int id) {
        return schemas.get(id);
    }

    /** The way from one of the table's schemas to the current one. */
    public Migration migrationFrom(int schemaId) {
        return new Migration(schemas.subList(schemaId, schemas.size()));
    }

    /**
     * Whether a column was converted, filled or joined since the file was written. Other programs would then not get the
     * table's values from it, and its column ranges do not hold. A major compaction rewrites such a base.
     */
    public boolean needsRewrite(DataFile file) {
        return migrationFrom(file.schemaId()).changesRows();
    }

    /** Whether rows may differ from those of an earlier snapshot in ways that the deltas written since do not show. */
    public boolean changedWithoutDeltasSince(Snapshot earlier) {
        return horizon.replacedAt() > earlier.version
                || migrationFrom(earlier.schema().id()).changesRows();
    }

    public BucketRouter router(int schemaId) {
        return new BucketRouter(schema(schemaId), partitions(), bucketCount());
    }

    public BucketFiles files(Bucket bucket) {
        return buckets.getOrDefault(bucket, BucketFiles.EMPTY);
    }

    /** Every live file, rejects included. */
    public List<DataFile> files() {
        return Stream.concat(buckets.values().stream().flatMap(files -> files.all().stream()), rejects.stream())
                .toList();
    }

    /** What readers see: of a copy-on-write table, only what has been compacted. */
    public Snapshot visible() {
        return options.copyOnWrite() ? readOptimized() : this;
    }

    /** Each bucket at its folded-through version. */
    public Snapshot readOptimized() {
        SortedMap<Bucket, BucketFiles> folded = new TreeMap<>(buckets);
        folded.replaceAll((bucket, files) ->
                new BucketFiles(files.bases(), List.of(), files.tombstones(), files.foldedThrough()));
        return new Snapshot(
                version,
                commitId,
                time,
                layout,
                schemas,
                options,
                horizon,
                topics,
                streams,
                Collections.unmodifiableSortedMap(folded),
                rejects,
                alerts,
                rules);
    }

    /** What the table would hold after an edit that is not committed. The version stays. */
    public Snapshot with(Edit edit) {
        return apply(new Commit(version, commitId, "", time, edit));
    }

    /** The snapshot after one more commit. */
    public Snapshot apply(Commit commit) {
        Edit edit = commit.edit();
        Set<DataFile> removed = new HashSet<>(edit.removed());
        Stream<DataFile> newRejects = edit.added().stream().filter(file -> file.kind() == DataFile.Kind.REJECT);
        return new Snapshot(
                commit.version(),
                commit.id(),
                commit.time(),
                Objects.requireNonNullElse(edit.layout(), layout),
                edit.schemas().isEmpty()
                        ? schemas
                        : Stream.concat(schemas.stream(), edit.schemas().stream())
                                .toList(),
                Objects.requireNonNullElse(edit.options(), options),
                Objects.requireNonNullElse(edit.horizon(), horizon),
                topicsAfter(edit),
                streamsAfter(edit),
                bucketsAfter(edit, removed),
                Stream.concat(rejects.stream().filter(file -> !removed.contains(file)), newRejects)
                        .sorted(Comparator.comparing(DataFile::run))
                        .toList(),
                alerts.after(edit),
                Objects.requireNonNullElse(edit.rules(), rules));
    }

    private Map<String, TopicPosition> topicsAfter(Edit edit) {
        if (edit.topics().isEmpty() && edit.positions().isEmpty()) {
            return topics;
        }
        Map<String, TopicPosition> after = new TreeMap<>(topics);
        after.putAll(edit.positions());
        after.values().removeIf(position -> position.offsets().isEmpty());
        for (TopicProgress progress : edit.topics()) {
            TopicPosition held = after.getOrDefault(progress.topic(), TopicPosition.NONE);
            after.put(progress.topic(), held.after(progress, edit.jobId()));
        }
        return Collections.unmodifiableMap(after);
    }

    private Map<String, Long> streamsAfter(Edit edit) {
        if (edit.streams().isEmpty()) {
            return streams;
        }
        Map<String, Long> after = new LinkedHashMap<>(streams);
        after.keySet().removeAll(edit.streams().keySet());
        after.putAll(edit.streams());
        while (after.size() > MAX_STREAMS) {
            after.remove(after.keySet().iterator().next());
        }
        return Collections.unmodifiableMap(after);
    }

    private SortedMap<Bucket, BucketFiles> bucketsAfter(Edit edit, Set<DataFile> removed) {
        Map<Bucket, List<DataFile>> touched = new HashMap<>();
        Function<Bucket, List<DataFile>> kept = bucket -> files(bucket).all().stream()
                .filter(file -> !removed.contains(file))
                .collect(Collectors.toCollection(ArrayList::new));
        edit.folded().keySet().forEach(bucket -> touched.computeIfAbsent(bucket, kept));
        for (DataFile file : edit.removed()) {
            if (file.kind() != DataFile.Kind.REJECT) {
                touched.computeIfAbsent(file.bucket(), kept);
            }
        }
        for (DataFile file : edit.added()) {
            if (file.kind() != DataFile.Kind.REJECT) {
                touched.computeIfAbsent(file.bucket(), kept).add(file);
            }
        }
        if (touched.isEmpty() && edit.forgotten().isEmpty()) {
            return buckets;
        }
        SortedMap<Bucket, BucketFiles> after = new TreeMap<>(buckets);
        touched.forEach((bucket, files) -> after.put(
                bucket,
                BucketFiles.of(
                        files, edit.folded().getOrDefault(bucket, files(bucket).foldedThrough()))));
        edit.forgotten().forEach(after.keySet()::remove);
        return Collections.unmodifiableSortedMap(after);
    }

    /** The one commit that would make this snapshot out of nothing, which is what a state file holds. */
    Commit asCommit() {
        Edit.Builder edit = Edit.of(Edit.Kind.CREATE)
                .layout(layout)
                .options(options)
                .horizon(horizon)
                .add(files());
        if (!alerts.equals(Alerts.NONE)) {
            edit.alerts(alerts);
        }
        if (!rules.equals(TableRules.NONE)) {
            edit.rules(rules);
        }
        schemas.forEach(edit::schema);
        topics.forEach(edit::position);
        streams.forEach(edit::stream);
        buckets.forEach((bucket, files) -> edit.fold(bucket, files.foldedThrough()));
        return new Commit(version, commitId, "", time, edit.build());
    }
}
