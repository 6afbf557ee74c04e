package io.varve.internal.log;

import io.varve.error.ConflictException;
import io.varve.error.UnknownOutcomeException;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one try at a commit for a {@link Log}, and remembers the last few that landed. Thread-safe. */
final class LogAppender {
    private static final Logger LOG = LoggerFactory.getLogger(LogAppender.class);

    /** The Iceberg view is seldom further behind than this. */
    private static final int RECENT_COMMITS = 4;

    private final Storage storage;
    private final LogHead head;
    private final Clock clock;
    private final Supplier<UUID> ids;
    private final LogFiles files;
    private final Queue<Commit> recent = new ConcurrentLinkedQueue<>();
    private volatile long lastWrite = -1;

    LogAppender(Storage storage, LogHead head, Clock clock, Supplier<UUID> ids) {
        this.storage = storage;
        this.head = head;
        this.clock = clock;
        this.ids = ids;
        files = new LogFiles(storage);
    }

    /** Refuses an edit whose files the table can no longer take. */
    void requireCommittable(Snapshot base, Edit edit) {
        for (DataFile file : edit.added()) {
            if (file.kind() != DataFile.Kind.REJECT
                    && file.schemaId() < base.schema().id()
                    && base.migrationFrom(file.schemaId()).reorders()) {
                throw new ConflictException(
                        "%s was written anew when its key or its order-by column changed type, so it cannot take rows from before that. Write them again in the new types."
                                .formatted(storage.location()));
            }
            if (edit.kind() != Edit.Kind.RESTORE && file.isFencedAt(base)) {
                throw new ConflictException(
                        "File %s was begun before version %s, and expiry may have deleted it as an orphan. Write its changes again."
                                .formatted(
                                        storage.nameOf(file.path()),
                                        base.horizon().fence()));
            }
        }
    }

    /**
     * Commits an edit as the version after {@code base}, stamped with the features that it uses.
     *
     * @return the new snapshot, or null if another commit took the version
     * @throws UnknownOutcomeException if the commit may have landed
     */
    @Nullable
    Snapshot append(Snapshot base, Edit edit) {
        Instant time = Instant.ofEpochMilli(Math.max(clock.millis(), base.time().toEpochMilli()));
        Commit commit =
                new Commit(base.version() + 1, ids.get().toString(), base.commitId(), time, Feature.stamp(base, edit));
        Snapshot next = base.apply(commit);
        long startNanos = System.nanoTime();
        long startMillis = clock.millis();
        CommitPut put = put(base, commit);
        if (put == CommitPut.LOST) {
            return null;
        }
        recent.add(commit);
        if (recent.size() > RECENT_COMMITS) {
            recent.poll();
        }
        head.advance(next, put == CommitPut.WON ? new OwnCommit(commit.id(), startMillis) : OwnCommit.NONE, startNanos);
        if (edit.kind() == Edit.Kind.WRITE) {
            lastWrite = next.version();
        }
        CommitWatch.landed(next);
        if (next.version() > 0 && next.version() % LogFiles.STATE_INTERVAL == 0) {
            writeState(next);
        }
        return next;
    }

    private CommitPut put(Snapshot base, Commit commit) {
        OwnCommit last = head.own();
        try {
            CommitPut put = CommitPut.of(storage, LogFiles.commitPath(commit.version()), LogFiles.encodeCommit(commit));
            // A store's client may repeat a put unseen, so no chain of commits rests on the files alone for long.
            boolean vouched = commit.version() % LogFiles.STATE_INTERVAL != 0 && last.vouchesFor(base, files, clock);
            if (!vouched && files.oldest() > commit.version()) {
                throw new IOException("that version expired while it was being committed");
            }
            return put;
        } catch (IOException failure) {
            throw new UnknownOutcomeException(
                    storage.failure("commit version " + commit.version(), failure)
                                    .getMessage()
                            + ". The commit may still have landed; the table is whole either way.",
                    failure);
        }
    }

    private void writeState(Snapshot snapshot) {
        try {
            files.writeState(snapshot);
        } catch (IOException failure) {
            LOG.warn(
                    "Opening the table is slower until the next state file. {}",
                    storage.failure("write a state file", failure).getMessage());
        }
    }

    /** Those of the commits from {@code first} to {@code last} that it remembers, in order. */
    List<Commit> recent(long first, long last) {
        return recent.stream()
                .filter(commit -> first <= commit.version() && commit.version() <= last)
                .sorted(Comparator.comparingLong(Commit::version))
                .toList();
    }

    /** The version of the last write that it committed, or -1. */
    long lastWrite() {
        return lastWrite;
    }
}
