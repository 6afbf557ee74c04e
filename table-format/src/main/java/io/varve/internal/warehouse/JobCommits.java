package io.varve.internal.warehouse;

import io.varve.error.VarveException;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.write.OffsetConflictException;
import io.varve.internal.write.Write;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Commits the writes of one ingest job. A commit applies only if it continues the table's offsets. Thread-safe.
 *
 * <p>Of two jobs on one topic and table, the one that started later wins. When it loses a commit it puts its id on the
 * table's position and restarts, and the other stops as soon as it sees that id.
 */
public final class JobCommits implements Serializable {
    private final String jobId;
    private final boolean ofWarehouse;

    /**
     * The pairs of table and topic to which this job has committed. Only there does another job's id show that the
     * other job is running now. Elsewhere the id may be left from a job that ended long ago.
     */
    private final Set<List<String>> moved = ConcurrentHashMap.newKeySet();

    /** @param ofWarehouse whether {@link JobSnapshots} records the writes */
    public JobCommits(String jobId, boolean ofWarehouse) {
        this.ofWarehouse = ofWarehouse;
        this.jobId = jobId;
    }

    public void commit(Log log, TableWrite write) {
        if (write.turn() != TableWrite.Turn.TABLE) {
            // Jobs with different filters share the hidden tables, so there each adds to what the others have
            // committed.
            Write.of(write.files())
                    .consuming(
                            jobId,
                            write.messages(),
                            base -> write.topics().stream()
                                    .map(progress ->
                                            Marks.onto(base.position(progress.topic()), progress, write.turn()))
                                    .toList())
                    .commit(log);
            return;
        }
        log.requireTable(write.tableId());
        try {
            Write files = Write.of(write.files());
            (ofWarehouse ? files.marked() : files)
                    .consuming(jobId, write.messages(), base -> progressOn(base, write))
                    .noting(write.notices())
                    .commit(log);
        } catch (OffsetConflictException conflict) {
            claim(log, write);
            throw conflict;
        }
        write.topics().forEach(progress -> moved.add(List.of(write.table(), progress.topic())));
    }

    private List<TopicProgress> progressOn(Snapshot base, TableWrite write) {
        for (TopicProgress progress : write.topics()) {
            if (moved.contains(List.of(write.table(), progress.topic()))) {
                yieldToLaterJob(write, progress.topic(), base.topics().get(progress.topic()));
            }
        }
        return write.topics().stream()
                .map(progress -> progress.addedTo(base.position(progress.topic())))
                .toList();
    }

    /** After a lost commit, puts this job's id on the table's positions, so that an earlier job sees it and stops. */
    private void claim(Log log, TableWrite write) {
        log.commit(snapshot -> {
            Edit.Builder claims = Edit.of(Edit.Kind.OFFSETS);
            for (TopicProgress progress : write.topics()) {
                TopicPosition held = snapshot.topics().get(progress.topic());
                if (held != null && !held.jobId().isEmpty() && !held.jobId().equals(jobId)) {
                    yieldToLaterJob(write, progress.topic(), held);
                    claims.position(progress.topic(), held.withJob(jobId));
                }
            }
            Edit edit = claims.build();
            return edit.positions().isEmpty() ? null : edit;
        });
    }

    /** Fails this job if a later one has the position. A job's id begins with the time at which it started. */
    private void yieldToLaterJob(TableWrite write, String topic, @Nullable TopicPosition held) {
        if (held != null && held.jobId().compareTo(jobId) > 0) {
            throw new VarveException(("Another job (%s) is ingesting topic %s into %s. It started later than this one"
                            + " (%s), so this one stops. Nothing is lost or doubled. Run one job for a topic and table.")
                    .formatted(held.jobId(), topic, write.table(), jobId));
        }
    }
}
