package io.varve.internal.write;

import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.merge.ConversionCheck;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Replaces the rows that a table had at one version, and keeps the writes that came after it. So it need not catch up with
 * a job that goes on committing. Like a restore, it brings back those deltas if a compaction has removed them.
 */
public final class Truncation {
    private final Log log;
    private final Snapshot replaced;
    private final List<DataFile> replacement;
    private final List<DataFile> laterDeltas = new ArrayList<>();
    private long seenThrough;

    /** {@code deltas} hold the rows that the table is to have had at {@code replaced}, in the order of their flushes. */
    public Truncation(Log log, Snapshot replaced, List<DataFile> deltas) {
        this.log = log;
        this.replaced = replaced;
        replacement = Write.placed(deltas, replaced.version(), log.clock().millis());
        seenThrough = replaced.version();
    }

    /**
     * Readers of a copy-on-write table see no rows from this commit until the next compaction.
     *
     * @param addition adds to the commit, for each snapshot that it is tried on
     * @return false, with nothing committed, if the table has been replaced since, or may have lost the later writes to expiry
     */
    public boolean commit(BiConsumer<Snapshot, Edit.Builder> addition) {
        ConversionCheck conversions = new ConversionCheck(log.storage());
        return log.commit(base -> {
                    if (base.floor() > replaced.version() || base.horizon().replacedAt() > replaced.version()) {
                        return null;
                    }
                    Retyping.requireConvertible(log, conversions, base, replacement);
                    laterDeltas.addAll(Write.deltasWritten(log, seenThrough, base.version()));
                    seenThrough = base.version();
                    Edit.Builder edit = edit(base);
                    addition.accept(base, edit);
                    return edit.build();
                })
                instanceof CommitOutcome.Landed;
    }

    private Edit.Builder edit(Snapshot base) {
        Edit.Builder edit = Edit.of(Edit.Kind.OVERWRITE).replacingRowsOf(base).add(replacement);
        Set<DataFile> live = new HashSet<>(base.files());
        Set<DataFile> kept = new HashSet<>(laterDeltas);
        edit.add(laterDeltas.stream().filter(file -> !live.contains(file)).toList());
        base.buckets().forEach((bucket, files) -> {
            edit.remove(
                    files.all().stream().filter(file -> !kept.contains(file)).toList());
            if (files.foldedThrough() >= replaced.version()) {
                edit.fold(bucket, replaced.version() - 1);
            }
        });
        return edit;
    }
}
