package io.varve.internal.log;

import io.varve.error.ConflictException;
import io.varve.error.InvalidInputException;
import io.varve.error.TableExistsException;
import io.varve.error.TableNotFoundException;
import io.varve.error.UnknownOutcomeException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A table's log: the only coordinator of its writers. Thread-safe. Its {@link LogHead} remembers the newest snapshot that it
 * has seen, and its {@link LogAppender} puts the commits.
 */
public final class Log {
    /** A commit that loses every race for this long, and this often, is starved by a faster writer. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private static final int LEAST_RACES = 10;

    /** How long {@link #poll} trusts that the table is still the one that was read. */
    private static final Duration POLL_TRUST = Duration.ofSeconds(1);

    /** The same for those who prepare a write, whose commit looks again. */
    public static final Duration WRITERS_TRUST = Duration.ofMinutes(1);

    private final Storage storage;
    private final Clock clock;
    private final Supplier<UUID> ids;
    private final LogFiles files;
    private final Replay replay;
    private final LogHead head;
    private final LogAppender appender;
    private volatile Snapshot lastAskedFor = Snapshot.NOTHING;

    private Log(Storage storage, Clock clock, Supplier<UUID> ids) {
        this.storage = storage;
        this.clock = clock;
        this.ids = ids;
        files = new LogFiles(storage);
        replay = new Replay(storage);
        head = new LogHead(storage, clock);
        appender = new LogAppender(storage, head, clock, ids);
    }

    public static Log open(Storage storage) {
        return open(storage, Clock.systemUTC(), UUID::randomUUID);
    }

    public static Log open(Storage storage, Clock clock, Supplier<UUID> ids) {
        Log log = new Log(storage, clock, ids);
        log.latest();
        return log;
    }

    public static Log create(Storage storage, TableDefinition definition) {
        return create(storage, definition, Clock.systemUTC(), UUID::randomUUID);
    }

    /** Makes a table. Of racing calls one wins, and the others get a {@link TableExistsException}. */
    public static Log create(Storage storage, TableDefinition definition, Clock clock, Supplier<UUID> ids) {
        return create(
                new Log(storage, clock, ids),
                Creation.edit(definition, ids.get()).build());
    }

    /** Makes a table from a feed's message. It has its rules from its first commit on. */
    public static Log create(
            Storage storage, TableDefinition definition, TableRules rules, List<Notice> notices, FeedFacts feed) {
        Edit.Builder edit = Creation.edit(definition, UUID.randomUUID(), feed);
        notices.forEach(edit::notice);
        return create(
                new Log(storage, Clock.systemUTC(), UUID::randomUUID),
                (rules.equals(TableRules.NONE) ? edit : edit.rules(rules)).build());
    }

    private static Log create(Log log, Edit edit) {
        Storage storage = log.storage;
        if (exists(storage) || log.appender.append(Snapshot.NOTHING, edit) == null) {
            throw new TableExistsException(storage.location());
        }
        return log;
    }

    public static boolean exists(Storage storage) {
        try {
            return storage.readIfPresent(LogFiles.commitPath(0)) != null || new LogFiles(storage).oldest() > 0;
        } catch (IOException failure) {
            throw storage.failure("look for a table", failure);
        }
    }

    public Storage storage() {
        return storage;
    }

    public Clock clock() {
        return clock;
    }

    public UUID newId() {
        return ids.get();
    }

    /** The newest snapshot that this object has seen, with no request. */
    public Snapshot cached() {
        return head.cached();
    }

    /** A schema by its id, rereading the log only if it is new. */
    public Schema schema(int id) {
        return (id < cached().schemas().size() ? cached() : latest()).schema(id);
    }

    /** Rereads the log. */
    public Snapshot latest() {
        return head.latest();
    }

    /**
     * As {@link #latest}, but cheaper if nothing is new. A remote store gets one request, so there it may notice a second
     * late that the table is gone. On a local disk a table can be dropped and made again in milliseconds, so there it also
     * checks that the known commit is still in place.
     */
    public Snapshot poll() {
        return poll(POLL_TRUST);
    }

    /**
     * The same, for a caller that may notice as late as {@code trust} that the table is gone, or that the commits which it
     * has not seen have expired already.
     */
    public Snapshot poll(Duration trust) {
        return head.poll(trust);
    }

    /** Whether the cached snapshot is known to have every commit from before a time of {@link System#nanoTime}. */
    public boolean wasReadSince(long nanos) {
        return head.wasReadSince(nanos);
    }

    /** The version of the last write that was committed through this object, or -1. */
    public long lastWrite() {
        return appender.lastWrite();
    }

    LogHead head() {
        return head;
    }

    /** @throws VersionExpiredException if the version is no longer kept */
    public Snapshot at(long version) {
        requireReached(version);
        try {
            Snapshot known = cached();
            Snapshot snapshot = replay.at(version, known.version() == version ? known : lastAskedFor);
            lastAskedFor = snapshot;
            return snapshot;
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        }
    }

    /** @throws VersionExpiredException if the version is no longer kept */
    public Commit read(long version) {
        List<Commit> one = new ArrayList<>();
        read(version, version, one::add);
        return one.get(0);
    }

    /** Visits the commits from {@code first} to {@code last}. Act on them only if this returns: they may have expired. */
    public void read(long first, long last, Consumer<Commit> visitor) {
        if (first > last) {
            return;
        }
        requireReached(last);
        try {
            long version = first;
            for (Commit commit; version <= last && (commit = files.readCommitOrStart(version)) != null; version++) {
                visitor.accept(commit);
            }
            long oldest = files.oldest();
            if (first < oldest) {
                throw new VersionExpiredException(storage.location(), "version " + first, oldest);
            }
            if (version <= last) {
                throw replay.missing(version);
            }
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        }
    }

    /** The same, with no request if this object has just made those commits. It then does not notice that they have expired. */
    public void recall(long first, long last, Consumer<Commit> visitor) {
        List<Commit> known = appender.recent(first, last);
        if (known.size() == last - first + 1) {
            known.forEach(visitor);
        } else {
            read(first, last, visitor);
        }
    }

    /** Refuses a version that the table has never had. */
    public void requireReached(long version) {
        if (version < 0 || (version > cached().version() && version > latest().version())) {
            throw new InvalidInputException("Table %s has no version %s: its newest is %s."
                    .formatted(storage.location(), version, cached().version()));
        }
    }

    /** The oldest version that can be read. */
    public long oldestVersion() {
        try {
            return files.oldest();
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        }
    }

    /** Refuses a table that needs a feature which this release does not know, or that is being dropped. */
    public void requireWritable() {
        Feature.requireKnown(cached().layout().writerFeatures(), "change", storage.location());
        if (cached().layout().isDropped()) {
            throw head.gone("is being dropped. If DROP TABLE was cut short, run it again.");
        }
    }

    /** Refuses to go on with another table than the one that the caller first found at this location. */
    public void requireTable(String tableId) {
        if (!cached().tableId().equals(tableId)) {
            throw head.gone("was replaced by another while it was being written. Start again.");
        }
    }

    /** Makes the last commit that the table will have, so that no writer adds to it while its files are deleted. */
    public Snapshot markDropped() {
        return cached().layout().isDropped()
                ? cached()
                : commit(base -> Edit.of(Edit.Kind.ALTER)
                                .layout(Feature.DROPPED.stamp(base.layout()))
                                .build())
                        .snapshot();
    }

    /** Whether a failure says that a table was dropped, replaced or put back from a backup while it was open. */
    public static boolean isGone(Throwable failure) {
        return failure instanceof TableNotFoundException || failure.getCause() instanceof LogHead.Gone;
    }

    /**
     * Commits what {@code decide} makes of the newest snapshot, asking it again whenever another commit comes first. If
     * it gives null, nothing is committed. A writer that made the last commit tries that snapshot first, and looks for
     * later commits only if that comes to nothing.
     *
     * @throws ConflictException if other commits keep coming first
     * @throws UnknownOutcomeException if the commit may have landed; after any other exception it has not
     */
    public CommitOutcome commit(Function<Snapshot, @Nullable Edit> decide) {
        Instant deadline = clock.instant().plus(PATIENCE);
        Snapshot followed = followOwnCommit(decide);
        if (followed != null) {
            return new CommitOutcome.Landed(followed);
        }
        for (int lost = 0; lost < LEAST_RACES || clock.instant().isBefore(deadline); lost++) {
            Snapshot base = latest();
            requireWritable();
            Edit edit = decide.apply(base);
            if (edit == null) {
                return new CommitOutcome.Declined(base);
            }
            appender.requireCommittable(base, edit);
            Snapshot landed = appender.append(base, edit);
            if (landed != null) {
                return new CommitOutcome.Landed(landed);
            }
        }
        throw new ConflictException(
                ("Other commits to %s kept coming first for %s minutes, so this one gave up and changed"
                                + " nothing. Try again, or give the table's job a longer --checkpoint-interval.")
                        .formatted(storage.location(), PATIENCE.toMinutes()));
    }

    /** Returns null if nothing has landed. A refusal counts only if no other commit has come, which might have mended it. */
    private @Nullable Snapshot followOwnCommit(Function<Snapshot, @Nullable Edit> decide) {
        Snapshot base = cached();
        Edit edit;
        try {
            // Without this look, a commit could be left in the folder of a table that has been dropped.
            if (!head.isVouchedFor(base)) {
                return null;
            }
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        }
        try {
            requireWritable();
            edit = decide.apply(base);
            if (edit == null) {
                return null;
            }
            appender.requireCommittable(base, edit);
        } catch (VarveException refusal) {
            if (latest().version() == base.version()) {
                throw refusal;
            }
            return null;
        }
        return appender.append(base, edit);
    }

    /** Leaves a notice in a commit of its own, which changes no row and no offset. */
    public void note(Notice notice) {
        commit(base -> Edit.of(Edit.Kind.COMPACT).notice(notice).build());
    }
}
