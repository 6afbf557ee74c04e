package io.varve.internal.write;

import io.varve.error.ConflictException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.merge.Merge;
import io.varve.internal.merge.Runs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Checks that no write since a version touched the keys that some uncommitted deltas hold. */
final class KeyConflicts {
    private final Log log;
    private final Map<Bucket, List<DataFile>> ours;
    private final long readVersion;
    private long checkedThrough;

    KeyConflicts(Log log, List<DataFile> files, long readVersion) {
        this.log = log;
        this.readVersion = readVersion;
        ours = byBucket(Write.placed(files, 1, 0));
        checkedThrough = readVersion;
    }

    static Map<Bucket, List<DataFile>> byBucket(List<DataFile> files) {
        return files.stream()
                .filter(file -> file.kind() == DataFile.Kind.DELTA)
                .collect(Collectors.groupingBy(DataFile::bucket));
    }

    void requireNone(Snapshot base) {
        if (base.horizon().replacedAt() > readVersion) {
            throw conflict("the table was restored or overwritten");
        }
        List<DataFile> written = new ArrayList<>();
        try {
            if (checkedThrough == readVersion && base.options().copyOnWrite()) {
                // The reader saw only what had been compacted.
                written.addAll(log.at(readVersion).files());
            }
            log.read(
                    checkedThrough + 1,
                    base.version(),
                    commit -> written.addAll(
                            commit.edit().kind() == Edit.Kind.WRITE
                                    ? commit.edit().added()
                                    : List.of()));
        } catch (VersionExpiredException expired) {
            throw conflict("the history that would show its conflicts has expired");
        }
        ReadContext context = ReadContext.of(log.storage(), base);
        byBucket(written).forEach((bucket, theirs) -> {
            if (ours.containsKey(bucket)) {
                requireDisjoint(context, ours.get(bucket), theirs);
            }
        });
        checkedThrough = base.version();
    }

    private void requireDisjoint(ReadContext context, List<DataFile> own, List<DataFile> theirs) {
        try (Runs left = new Runs(context, BucketFiles.of(own, 0), KeyRange.ALL);
                Runs right = new Runs(context, BucketFiles.of(theirs, 0), KeyRange.ALL)) {
            Merge mine = left.merge();
            Merge others = right.merge();
            while (mine.valid() && others.valid()) {
                int order = mine.change().key.compare(others.change().key);
                if (order == 0) {
                    throw conflict("another write changed the row with key "
                            + new KeyCodec(context.layout().key())
                                    .toValues(mine.change().key.toArray()));
                }
                (order < 0 ? mine : others).next();
            }
        }
    }

    private ConflictException conflict(String what) {
        return new ConflictException(
                "This write read version %s of %s, and since then %s. Nothing was changed: run it again."
                        .formatted(readVersion, log.storage().location(), what));
    }
}
