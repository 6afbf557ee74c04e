package io.varve.internal.write;

import io.varve.error.ConflictException;
import io.varve.error.UnknownOutcomeException;
import io.varve.error.VarveException;
import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.merge.ConversionCheck;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Flushed files, and the conditions under which they are committed. Build one, then {@link #commit} it. */
public final class Write {
    private final List<DataFile> files;
    private Edit.Kind kind = Edit.Kind.WRITE;
    private String jobId = "";
    private long messages;
    private Function<Snapshot, List<TopicProgress>> topics = base -> List.of();
    private final List<Notice> notices = new ArrayList<>();
    private Consumer<Snapshot> condition = base -> {};
    private @Nullable String streamId;
    private long sequence;
    private boolean marked;
    private OptionalLong readVersion = OptionalLong.empty();
    private List<DataFile> replayed = List.of();
    private List<DataFile> stillRejected = List.of();

    private Write(List<DataFile> files) {
        this.files = List.copyOf(files);
    }

    /** Deltas and reject files. Of two deltas that hold one key, the later in the list holds the later changes. */
    public static Write of(List<DataFile> files) {
        return new Write(files);
    }

    /** Applies only if each {@code from} is what the table holds, wherever it holds an offset. */
    public Write consuming(String job, long messageCount, List<TopicProgress> progress) {
        return consuming(job, messageCount, base -> progress);
    }

    /** The same, for offsets that depend on the snapshot that the write is committed to. */
    public Write consuming(String job, long messageCount, Function<Snapshot, List<TopicProgress>> progress) {
        jobId = job;
        messages = messageCount;
        topics = progress;
        return this;
    }

    public Write noting(List<Notice> found) {
        notices.addAll(found);
        return this;
    }

    /** Does nothing if the stream has already committed this sequence number or a later one. */
    public Write once(String stream, long number) {
        streamId = stream;
        sequence = number;
        return this;
    }

    /** Marks the write as one that a warehouse snapshot is going to record. */
    public Write marked() {
        marked = true;
        return this;
    }

    /** Applies only if no write after {@code version} touched the same keys. */
    public Write readAt(long version) {
        readVersion = OptionalLong.of(version);
        return this;
    }

    /** Replaces reject files, if the table still has them all, by {@code remaining}, which keep the runs that they have. */
    public Write replaying(List<DataFile> rejects, List<DataFile> remaining) {
        replayed = rejects;
        stillRejected = remaining;
        return this;
    }

    /** Replaces all the table's rows. For a copy-on-write table, {@link #commit} first compacts the new ones. */
    public Write overwriting() {
        kind = Edit.Kind.OVERWRITE;
        return this;
    }

    /** Applies only if {@code check}, which sees each snapshot that the commit is tried on, does not throw. */
    public Write provided(Consumer<Snapshot> check) {
        condition = check;
        return this;
    }

    /**
     * @throws ConflictException if a condition does not hold, and then the files are orphans
     * @throws UnknownOutcomeException if the commit may have landed
     */
    public Snapshot commit(Log log) {
        KeyConflicts conflicts = readVersion.isPresent() ? new KeyConflicts(log, files, readVersion.getAsLong()) : null;
        ConversionCheck conversions = new ConversionCheck(log.storage());
        boolean folds = kind == Edit.Kind.OVERWRITE && log.cached().options().copyOnWrite();
        List<DataFile> bases = folds && !isCommittedIn(log.latest()) ? folded(log) : null;
        try {
            return log.commit(base -> {
                        if (isCommittedIn(base)) {
                            return null;
                        }
                        Retyping.requireConvertible(log, conversions, base, bases == null ? files : bases);
                        List<TopicProgress> consumed = topics.apply(base);
                        consumed.forEach(progress -> requireContinues(log, base, progress));
                        condition.accept(base);
                        if (conflicts != null) {
                            // Unlike other readers of a copy-on-write table, a replay has looked at its deltas.
                            conflicts.requireNone(base, base.options().copyOnWrite() && replayed.isEmpty());
                        }
                        if (!replayed.isEmpty() && !Set.copyOf(base.rejects()).containsAll(replayed)) {
                            throw new ConflictException(
                                    "%s changed while its rejects were replayed. Nothing is lost: run the command again."
                                            .formatted(log.storage().location()));
                        }
                        return edit(base, consumed, bases, log.clock().millis());
                    })
                    .snapshot();
        } catch (VarveException failure) {
            Compactor.abandon(log, bases == null ? List.of() : bases, failure);
            throw failure;
        }
    }

    private boolean isCommittedIn(Snapshot snapshot) {
        return streamId != null && snapshot.streams().getOrDefault(streamId, Long.MIN_VALUE) >= sequence;
    }

    /** The bases that the deltas alone come to. Readers who ignore deltas would otherwise see an empty table for a while. */
    private List<DataFile> folded(Log log) {
        return Compactor.foldApart(
                log, BucketFiles.deltasByBucket(placed(files, log.cached().version() + 1, 0)));
    }

    private static void requireContinues(Log log, Snapshot base, TopicProgress progress) {
        TopicPosition held = base.position(progress.topic());
        boolean continues = progress.to().keySet().stream()
                .allMatch(partition -> held.offsets().containsKey(partition)
                        ? Objects.equals(
                                held.offsets().get(partition), progress.from().get(partition))
                        : !progress.continued().contains(partition));
        if (!held.isIn(progress.topicId()) || !continues) {
            throw new OffsetConflictException(log.storage().location(), progress, held);
        }
    }

    /** {@code bases}, if there are any, stand in for the deltas. */
    private Edit edit(Snapshot base, List<TopicProgress> consumed, @Nullable List<DataFile> bases, long nowMillis) {
        long version = base.version() + 1;
        Edit.Builder edit = Edit.of(kind).consumed(jobId, messages, consumed);
        List<DataFile> added = placed(files, version, nowMillis);
        if (bases != null) {
            added.removeIf(file -> file.kind() == DataFile.Kind.DELTA);
            added.addAll(bases);
            bases.forEach(file -> edit.fold(file.bucket(), version));
        }
        edit.add(added).add(stillRejected).remove(replayed);
        notices.forEach(edit::notice);
        if (streamId != null) {
            edit.stream(streamId, sequence);
        }
        if (marked) {
            edit.stream(Snapshot.WAREHOUSE_STREAM, version);
        }
        if (kind == Edit.Kind.OVERWRITE) {
            base.buckets().values().forEach(old -> edit.remove(old.all()));
            edit.replacingRowsOf(base);
        } else {
            Audit.schedule(base, added, edit);
        }
        return edit.build();
    }

    /** The deltas that writes added after one version, up to another. Changes that lost under order-by are in them. */
    public static List<DataFile> deltasWritten(Log log, long after, long through) {
        List<DataFile> deltas = new ArrayList<>();
        log.read(after + 1, through, commit -> {
            if (commit.edit().kind() == Edit.Kind.WRITE) {
                commit.edit().added().stream()
                        .filter(file -> file.kind() == DataFile.Kind.DELTA)
                        .forEach(deltas::add);
            }
        });
        return deltas;
    }

    /** Gives each flush its place in the order of writes. */
    public static List<DataFile> placed(List<DataFile> files, long version, long nowMillis) {
        List<DataFile> placed = new ArrayList<>();
        int ordinal = -1;
        for (int i = 0; i < files.size(); i++) {
            if (i == 0 || !continuesRun(files.get(i - 1), files.get(i))) {
                ordinal++;
            }
            placed.add(files.get(i).inRun(new DataFile.Run(version, ordinal, version, nowMillis)));
        }
        return placed;
    }

    private static boolean continuesRun(DataFile before, DataFile file) {
        return before.bucket().equals(file.bucket())
                && before.run().equals(file.run())
                && Arrays.compareUnsigned(before.lastKey(), file.firstKey()) < 0;
    }
}
