package io.varve.internal.history;

import io.varve.error.InvalidInputException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.change.LostValueException;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.merge.ConversionCheck;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Puts a table's rows back as they were, as a new commit. Columns and options stay as they are. */
public final class Restore {
    /** What becomes of the table's Kafka offsets. */
    public enum Offsets {
        KEEP,
        /** Back to the restored version's, so that ingestion reads the messages since then again. */
        REWIND
    }

    private final Log log;
    private final Snapshot target;
    private final Offsets offsets;

    // These keep what earlier tries of the commit have found out. Finding it out again each time would be so slow that
    // the commit lost every race with a running job.
    private final ConversionCheck conversions;
    private final Set<DataFile> present = new HashSet<>();
    private final Map<String, TopicPosition> rewound = new TreeMap<>();
    private long rewoundThrough;
    private @Nullable String tag;

    private Restore(Log log, Snapshot target, Offsets offsets) {
        this.log = log;
        this.target = target;
        this.offsets = offsets;
        conversions = new ConversionCheck(log.storage());
        target.topics().forEach((topic, old) -> rewound.put(topic, old.withJob("")));
        rewoundThrough = target.version();
    }

    public static Snapshot to(Log log, Snapshot target, Offsets offsets) {
        return log.commit(new Restore(log, target, offsets)::edit).snapshot();
    }

    private Edit edit(Snapshot base) {
        requireKept(base);
        requireConvertible(base);
        Edit.Builder edit = Edit.of(Edit.Kind.RESTORE).replacingRowsOf(base);
        replace(restoredFiles(base), restoredFiles(target), edit);
        for (Snapshot either : List.of(base, target)) {
            for (Bucket bucket : either.buckets().keySet()) {
                if (target.files(bucket).foldedThrough() != base.files(bucket).foldedThrough()) {
                    edit.fold(bucket, target.files(bucket).foldedThrough());
                }
            }
        }
        if (offsets == Offsets.REWIND) {
            base.topics().keySet().forEach(topic -> edit.position(topic, TopicPosition.NONE));
            rewind(base);
            rewound.forEach(edit::position);
        }
        return edit.build();
    }

    private List<DataFile> restoredFiles(Snapshot snapshot) {
        return snapshot.files().stream()
                .filter(file -> offsets == Offsets.REWIND || file.kind() != DataFile.Kind.REJECT)
                .toList();
    }

    /** Below the floor only a tag keeps the files, and it must be seen after {@code base} was read. */
    private void requireKept(Snapshot base) {
        Tags tags = new Tags(log);
        if (target.version() >= base.floor()
                || (tag != null && tags.find(tag).filter(target::isSameCommit).isPresent())) {
            return;
        }
        present.clear();
        tag = tags.nameOf(target)
                .orElseThrow(() -> new VersionExpiredException(
                        log.storage().location(), "version " + target.version(), base.floor()));
    }

    /**
     * Adds the partitions that the table first read after the target version. Each goes back to the offset at which
     * reading it began, as far as the log still tells. A job then fails if Kafka has dropped that part, and does not
     * skip it in silence.
     */
    private void rewind(Snapshot base) {
        if (covers(rewound, base) || rewoundThrough + 1 < log.oldestVersion()) {
            return;
        }
        log.read(rewoundThrough + 1, base.version(), commit -> {
            for (TopicProgress read : commit.edit().topics()) {
                TopicPosition known = rewound.getOrDefault(
                        read.topic(), new TopicPosition(read.topicId(), Map.of(), "", read.settings()));
                if (known.topicId().equals(read.topicId())) {
                    Map<Integer, Long> starts = new TreeMap<>(read.from());
                    starts.putAll(known.offsets());
                    rewound.put(
                            read.topic(),
                            new TopicPosition(
                                    known.topicId(),
                                    starts,
                                    "",
                                    known.settings(),
                                    known.bookmarks(),
                                    known.coverage(),
                                    known.events()));
                }
            }
        });
        rewoundThrough = base.version();
    }

    private void requireConvertible(Snapshot base) {
        String refusal =
                "%s cannot be restored to version %s".formatted(log.storage().location(), target.version());
        if (base.migrationFrom(target.schema().id()).reorders()) {
            throw new InvalidInputException(
                    refusal
                            + ": it was written anew since, when its key or its order-by column changed type. That version can still be read.");
        }
        try {
            conversions.require(base.schemas(), target.files());
        } catch (LostValueException lost) {
            throw new InvalidInputException(
                    "%s, since a column has been converted: %s. Retype the column back first."
                            .formatted(refusal, lost.getMessage()),
                    lost);
        }
    }

    private static boolean covers(Map<String, TopicPosition> positions, Snapshot base) {
        return base.topics().entrySet().stream().allMatch(topic -> {
            TopicPosition position = positions.get(topic.getKey());
            return position != null
                    && position.offsets()
                            .keySet()
                            .containsAll(topic.getValue().offsets().keySet());
        });
    }

    private void replace(List<DataFile> current, List<DataFile> wanted, Edit.Builder edit) {
        Set<DataFile> live = Set.copyOf(current);
        Set<DataFile> kept = Set.copyOf(wanted);
        List<DataFile> revived =
                wanted.stream().filter(file -> !live.contains(file)).toList();
        KeptFiles.require(
                log,
                target.version(),
                revived.stream().filter(file -> !present.contains(file)).toList());
        present.addAll(wanted);
        edit.add(revived)
                .remove(current.stream().filter(file -> !kept.contains(file)).toList());
    }
}
