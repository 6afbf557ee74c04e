package io.varve.internal.expiry;

import io.varve.error.VersionExpiredException;
import io.varve.internal.log.Commit;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How far a round can move the start of history, found by reading each commit once.
 *
 * @param last the version at which history can start
 * @param replaced the files that the commits up to {@code last} removed
 * @param waiting the time of the first change that has to stay; null if only expiry's own commits follow
 * @param more whether the round's bounds ended the reading
 */
record ExpiringCommits(
        long last, List<DataFile> replaced, @Nullable Instant waiting, boolean more) {
    /** These bound a round's requests and memory. */
    private static final int MAX_VERSIONS = 2000;

    static final int MAX_FILES = 50_000;

    /** Reads the commits after {@code oldest}, while they are {@code due} and, if {@code bounded}, one round has room. */
    static ExpiringCommits read(Log log, long oldest, long newest, Predicate<Commit> due, boolean bounded)
            throws IOException {
        LogFiles files = new LogFiles(log.storage());
        List<DataFile> replaced = new ArrayList<>();
        long last = oldest;
        boolean passedChange = false;
        boolean full = false;
        Instant waiting = null;
        for (long version = oldest + 1; version <= newest && waiting == null && !full; version++) {
            Commit found = files.readCommit(version);
            Commit commit = found == null ? log.read(version) : found;
            boolean change = commit.edit().kind() != Edit.Kind.EXPIRE;
            if (last == version - 1 && due.test(commit)) {
                last = version;
                passedChange |= change;
                replaced.addAll(commit.edit().removed());
                full = bounded && (last - oldest == MAX_VERSIONS || replaced.size() >= MAX_FILES);
            } else if (change) {
                waiting = commit.time();
            }
        }
        // A stalled writer may have put a commit under a number that another round had deleted.
        long oldestNow = log.oldestVersion();
        if (oldestNow > oldest) {
            throw new VersionExpiredException(log.storage().location(), "version " + oldest, oldestNow);
        }
        // Expiry makes commits of its own. If it ran only to expire those, an idle table would get new ones for ever.
        return new ExpiringCommits(passedChange || full ? last : oldest, replaced, waiting, full);
    }
}
