package io.varve.internal.log;

import static java.util.Objects.requireNonNull;

import io.varve.error.DamagedFileException;
import io.varve.error.TableNotFoundException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;

/** The newest snapshot that one {@link Log} has seen, and the requests that bring it up to date. Thread-safe. */
final class LogHead {
    private final Storage storage;
    private final Clock clock;
    private final LogFiles files;
    private final Replay replay;
    private final AtomicReference<Snapshot> newest = new AtomicReference<>(Snapshot.NOTHING);
    private volatile OwnCommit own = OwnCommit.NONE;

    /** When the cached snapshot was last known to be the newest, and its table to be in place. */
    private volatile long lastReadNanos = System.nanoTime();

    /** When the log was last found to have no later commit, if only by a poll. */
    private volatile long lastLookNanos = lastReadNanos;

    private volatile boolean inDoubt;

    LogHead(Storage storage, Clock clock) {
        this.storage = storage;
        this.clock = clock;
        files = new LogFiles(storage);
        replay = new Replay(storage);
    }

    Snapshot cached() {
        return requireNonNull(newest.get());
    }

    Snapshot latest() {
        long startNanos = System.nanoTime();
        Snapshot known = cached();
        OwnCommit last = own;
        try {
            boolean unchanged = last.made(known, clock) && endsAt(known) && last.vouchesFor(known, files, clock);
            Snapshot found = unchanged ? known : readAfter(known);
            inDoubt = false;
            return remember(found, startNanos);
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        } catch (TableNotFoundException | DamagedFileException failure) {
            inDoubt = true;
            throw failure;
        }
    }

    private boolean endsAt(Snapshot known) throws IOException {
        return storage.readIfPresent(LogFiles.commitPath(known.version() + 1)) == null;
    }

    private Snapshot readAfter(Snapshot known) throws IOException {
        Snapshot found = known.version() < 0 ? null : replay.onwards(known, Long.MAX_VALUE);
        if (found == null || (found.version() == known.version() && !files.holds(known))) {
            found = replay.load();
        }
        if (found == null) {
            throw new TableNotFoundException(storage.location());
        }
        if (known.version() >= 0 && !found.tableId().equals(known.tableId())) {
            throw gone("was replaced by another while it was open. Start again.");
        }
        if (found.version() <= known.version() && !found.isSameCommit(known)) {
            throw new DamagedFileException(
                    storage.nameOf(LogFiles.commitPath(known.version())), "it is missing", new Gone());
        }
        return found;
    }

    /** As {@link Log#poll(Duration)}. */
    Snapshot poll(Duration trust) {
        long startNanos = System.nanoTime();
        Snapshot known = cached();
        try {
            if (startNanos - lastReadNanos < trust.toNanos()
                    && endsAt(known)
                    && (!storage.isLocal() || files.holds(known))) {
                lastLookNanos = startNanos;
                return known;
            }
        } catch (IOException failure) {
            throw storage.failure("read the log", failure);
        }
        return latest();
    }

    /** As {@link Log#wasReadSince}. */
    boolean wasReadSince(long nanos) {
        return lastLookNanos - nanos >= 0;
    }

    /** Whether the last reading found the table gone, replaced or damaged. */
    boolean isInDoubt() {
        return inDoubt;
    }

    /** Whether the table was found in place, with no commit but those that are known, since that time. */
    boolean wasCheckedSince(long nanos) {
        return lastReadNanos - nanos >= 0;
    }

    /** @param nanos a time at which the table had no later version */
    private Snapshot remember(Snapshot snapshot, long nanos) {
        Snapshot kept = requireNonNull(
                newest.accumulateAndGet(snapshot, (old, found) -> found.version() > old.version() ? found : old));
        // Racing threads may leave the earlier time, which only costs a request.
        lastReadNanos = nanos;
        lastLookNanos = nanos;
        return kept;
    }

    /** The last commit that was made through this log. */
    OwnCommit own() {
        return own;
    }

    /** Whether that commit made the snapshot, and shows that the next version has not expired. */
    boolean isVouchedFor(Snapshot snapshot) throws IOException {
        return own.vouchesFor(snapshot, files, clock);
    }

    /** Takes in the snapshot that a commit has just made. {@code startNanos} is when its put began. */
    void advance(Snapshot next, OwnCommit commit, long startNanos) {
        own = commit;
        remember(next, startNanos);
    }

    /** Puts the table in doubt, and returns the failure that says what has become of it. */
    UnsupportedFeatureException gone(String what) {
        inDoubt = true;
        UnsupportedFeatureException failure =
                new UnsupportedFeatureException("The table at " + storage.location() + " " + what);
        failure.initCause(new Gone());
        return failure;
    }

    /** The cause that {@link Log#isGone} looks for. The public exceptions have no type for this case. */
    static final class Gone extends Exception {
        Gone() {
            super("The table is no longer the one that was opened.", null, false, false);
        }
    }
}
