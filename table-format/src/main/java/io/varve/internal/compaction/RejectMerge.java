package io.varve.internal.compaction;

import io.varve.internal.delta.NewFiles;
import io.varve.internal.delta.Rejects;
import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Merges neighbouring reject files. A feed with a bad message in every checkpoint leaves one for each commit. */
public final class RejectMerge {
    /** A job waits for this many small files, since a merge makes a replay that runs at that moment start again. */
    private static final int DUE_FILES = 16;

    private static final int SMALL_FILE_BYTES = 64 << 10;

    /** A merged file ends when its messages have reached this size, since whoever reads it holds them all. */
    private static final int MESSAGE_BYTES = 4 << 20;

    private final Log log;
    private final List<DataFile> group = new ArrayList<>();
    private final List<Rejects.Stored> rejects = new ArrayList<>();
    private long bytes;

    private RejectMerge(Log log) {
        this.log = log;
    }

    public static boolean isDue(Snapshot snapshot) {
        return snapshot.rejects().stream().filter(RejectMerge::isSmall).count() >= DUE_FILES;
    }

    private static boolean isSmall(DataFile file) {
        return file.bytes() < SMALL_FILE_BYTES;
    }

    /** Merges the small files of the snapshot that {@code log} has seen last. With none to merge it makes no request. */
    public static void run(Log log) {
        RejectMerge merge = new RejectMerge(log);
        List<DataFile> files = log.cached().rejects();
        for (int i = 0; i < files.size(); i++) {
            boolean continues = i + 1 < files.size() && isSmall(files.get(i + 1));
            if (isSmall(files.get(i)) && (continues || !merge.group.isEmpty())) {
                merge.add(files.get(i));
                if (!continues || merge.bytes >= MESSAGE_BYTES) {
                    merge.commit();
                }
            }
        }
    }

    private void add(DataFile file) {
        group.add(file);
        for (Rejects.Stored stored : Rejects.readStored(log.storage(), file)) {
            rejects.add(stored);
            bytes += stored.reject().bytes();
        }
    }

    /** Commits nothing if a replay or another merge has taken one of the files. */
    private void commit() {
        if (group.size() > 1) {
            List<DataFile> merged =
                    List.of(Rejects.rewrite(log, rejects, group.get(0).run()));
            CommitOutcome outcome = log.commit(base -> Set.copyOf(base.rejects())
                            .containsAll(group)
                    ? Edit.of(Edit.Kind.COMPACT).add(merged).remove(group).build()
                    : null);
            if (outcome instanceof CommitOutcome.Declined) {
                NewFiles.discard(log, merged);
            }
        }
        group.clear();
        rejects.clear();
        bytes = 0;
    }
}
