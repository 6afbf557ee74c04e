package io.varve.connectors.internal.housekeeping;

import io.varve.internal.log.IdlePolling;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Decides when housekeeping reads one table's log again. It does so at once after a commit that this job made in
 * another process, and otherwise as {@link IdlePolling} says. Thread-safe.
 */
final class Rereads {
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(2);

    private final boolean leads;
    private final AtomicBoolean committed = new AtomicBoolean();
    private volatile boolean fedByJob;
    private Instant dueAt = Instant.MIN;
    private Instant otherFilesDueAt = Instant.MIN;
    private long lastDueNanos;
    private long seenWrite = -1;
    private long readings;

    /** @param leads whether this subtask publishes the table's view. The others only compact, which is less urgent. */
    Rereads(boolean leads) {
        this.leads = leads;
    }

    /** Never waits, since the task's thread calls it. */
    void noteCommit() {
        fedByJob = true;
        committed.set(true);
    }

    /** A snapshot with every commit that was noted. Those of other jobs may be missing for a while. */
    synchronized Snapshot recent(Log log, Instant now) {
        boolean behind = false;
        if (committed.getAndSet(false)) {
            // A committer in this process shares the log, so its commit is in the cached snapshot already. After a
            // restart the committer may be in another process, so the log is read unless it shows a new write.
            long lastWrite = log.lastWrite();
            behind = lastWrite < 0 || lastWrite == seenWrite;
            seenWrite = lastWrite;
        }
        if (behind || !now.isBefore(dueAt)) {
            // If the reading fails, it stays due.
            boolean failedOrFirst = dueAt.equals(Instant.MIN);
            dueAt = Instant.MIN;
            if (log.storage().isLocal()) {
                log.latest();
                readings++;
            } else {
                readRemote(log, behind || failedOrFirst, now);
            }
            dueAt = now.plus(pause(log, now));
        }
        return log.cached();
    }

    private void readRemote(Log log, boolean needed, Instant now) {
        // If another part of the job has read the log since it was last due, there is no need to read it again.
        if (needed || !log.wasReadSince(lastDueNanos)) {
            log.poll(IdlePolling.REMOTE_TRUST);
        }
        lastDueNanos = System.nanoTime();
        if (!now.isBefore(otherFilesDueAt)) {
            otherFilesDueAt = now.plus(IdlePolling.REMOTE_TRUST);
            readings++;
        }
    }

    private Duration pause(Log log, Instant now) {
        boolean local = log.storage().isLocal();
        Duration longest = local || leads ? IdlePolling.LONGEST_PAUSE : IdlePolling.REMOTE_TRUST;
        if (!local && fedByJob) {
            // The job reports its own commits, and in making each it reads those of other jobs too.
            return longest;
        }
        // Readers of a copy-on-write table see a commit only once it is compacted.
        Duration pause = local && log.cached().options().copyOnWrite()
                ? Duration.ZERO
                : IdlePolling.pause(log.cached(), now, longest);
        return Collections.max(List.of(pause, SHORTEST_PAUSE));
    }

    /** Grows whenever it is time to look at the table's other files, such as its tags. */
    synchronized long readings() {
        return readings;
    }
}
