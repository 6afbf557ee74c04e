package io.varve.internal.expiry;

import io.varve.internal.change.Bucket;
import io.varve.internal.history.Tags;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Horizon;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Forgets the buckets that have no file in any kept version or tag, so that deleted partitions do not stay in every
 * snapshot. A bucket must not be forgotten sooner, because a restore or a pull of release 0.1.0 looks only at the
 * buckets that the later version lists.
 *
 * <p>A forgotten bucket looks as it did before its first compaction, so a compaction that was planned back then would
 * apply again. The commit therefore raises {@code replacedAt} to the oldest version, which voids such a compaction.
 */
final class EmptyBuckets {
    private EmptyBuckets() {}

    /** The floor must have reached {@code oldest}, so that no new tag can hold an earlier version. */
    static void forget(Log log, long oldest) throws IOException {
        Snapshot latest = log.cached();
        Set<Bucket> empty = new TreeSet<>(latest.buckets().keySet());
        empty.removeIf(bucket -> !latest.files(bucket).isEmpty());
        if (empty.isEmpty()) {
            return;
        }
        // A bucket that is the same at both ends has had no files in between, since the major compaction that emptied
        // it again would have moved its folded-through version. A restore or an overwrite need not, so the commits up
        // to the last of those are checked.
        Snapshot first = log.at(oldest);
        empty.removeIf(bucket -> !latest.files(bucket).equals(first.buckets().get(bucket)));
        if (!empty.isEmpty()) {
            long replacedAt = latest.horizon().replacedAt();
            log.read(
                    oldest + 1,
                    replacedAt,
                    commit -> commit.edit().added().forEach(file -> empty.remove(file.bucket())));
            Set<String> tagged = new HashSet<>();
            new Tags(log).pinnedPaths().forEach(path -> tagged.add(path.substring(0, path.lastIndexOf('/') + 1)));
            empty.removeIf(bucket -> tagged.contains(bucket.folder() + "/"));
        }
        if (empty.isEmpty()) {
            return;
        }
        CommitOutcome outcome = log.commit(base -> {
            Horizon horizon = base.horizon();
            empty.removeIf(bucket -> !latest.files(bucket).equals(base.buckets().get(bucket)));
            return empty.isEmpty() || horizon.replacedAt() != latest.horizon().replacedAt()
                    ? null
                    : Edit.of(Edit.Kind.EXPIRE)
                            .forget(empty)
                            .horizon(new Horizon(
                                    horizon.floor(), horizon.fence(), Math.max(horizon.replacedAt(), oldest)))
                            .build();
        });
        if (outcome instanceof CommitOutcome.Landed landed) {
            rewriteStates(
                    log,
                    oldest,
                    landed.snapshot().version(),
                    Edit.of(Edit.Kind.EXPIRE).forget(empty).build());
        }
    }

    /**
     * Writes the first and the last state file again without the forgotten buckets. Release 0.1.0 ignores the commit
     * that forgets them, and its {@code verify} requires that those two files agree.
     */
    private static void rewriteStates(Log log, long oldest, long newest, Edit forgetting) throws IOException {
        long last = Math.max(oldest, newest - newest % LogFiles.STATE_INTERVAL);
        for (long version : new TreeSet<>(List.of(oldest, last))) {
            log.storage()
                    .put(
                            LogFiles.statePath(version),
                            LogFiles.encodeState(log.at(version).with(forgetting)));
        }
    }

    /**
     * What to store as the first state file, so that it still agrees with the last. A bucket that was forgotten between the
     * two is not listed in {@code newest}, or has begun again from version 0.
     */
    static Snapshot withoutForgotten(Snapshot first, Snapshot newest) {
        Set<Bucket> forgotten = new TreeSet<>();
        first.buckets().forEach((bucket, files) -> {
            BucketFiles later = newest.buckets().get(bucket);
            if (files.isEmpty() && (later == null || (later.foldedThrough() == 0 && files.foldedThrough() > 0))) {
                forgotten.add(bucket);
            }
        });
        return first.with(Edit.of(Edit.Kind.EXPIRE).forget(forgotten).build());
    }
}
