package io.varve.internal.compaction;

import io.varve.internal.change.Bucket;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Snapshot;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which results of compactions apply to a snapshot, and the one edit that commits them. Decided with no I/O.
 *
 * @param edit null if none applies
 */
record Acceptance(List<CompactionResult> accepted, @Nullable Edit edit) {
    static final Acceptance NONE = new Acceptance(List.of(), null);

    /** A copy-on-write table takes all or none, so that its readers never see buckets at different versions. */
    static Acceptance of(Snapshot base, List<CompactionResult> results) {
        List<CompactionResult> accepted = new ArrayList<>();
        Snapshot draft = base;
        for (CompactionResult result : results) {
            if (result.finished()
                    && result.compaction().appliesTo(draft)
                    && result.written().stream().noneMatch(file -> file.isFencedAt(base))) {
                accepted.add(result);
                draft = draft.with(editOf(result, draft));
            }
        }
        return accepted.isEmpty() || (base.options().copyOnWrite() && accepted.size() < results.size())
                ? NONE
                : new Acceptance(List.copyOf(accepted), difference(base, draft, accepted));
    }

    private static Edit editOf(CompactionResult result, Snapshot snapshot) {
        Compaction compaction = result.compaction();
        Edit.Builder edit = Edit.of(Edit.Kind.COMPACT).add(result.written()).remove(result.rewritten());
        if (compaction.kind() == Compaction.Kind.MINOR) {
            return edit.remove(compaction.files().deltas()).build();
        }
        // Not the deltas that were planned: a minor compaction may have merged those since.
        List<DataFile> folded = snapshot.files(compaction.bucket()).deltas().stream()
                .filter(file -> file.run().lastVersion() <= compaction.version())
                .toList();
        return edit.remove(folded)
                .fold(compaction.bucket(), compaction.version())
                .build();
    }

    private static Edit difference(Snapshot base, Snapshot draft, List<CompactionResult> results) {
        Edit.Builder edit = Edit.of(Edit.Kind.COMPACT);
        for (Bucket bucket : results.stream()
                .map(result -> result.compaction().bucket())
                .distinct()
                .toList()) {
            BucketFiles before = base.files(bucket);
            BucketFiles after = draft.files(bucket);
            edit.add(after.without(before)).remove(before.without(after));
            if (after.foldedThrough() != before.foldedThrough()) {
                edit.fold(bucket, after.foldedThrough());
            }
        }
        return edit.build();
    }
}
