package io.varve.internal.expiry;

import io.varve.internal.history.RecordedVersions;
import io.varve.internal.history.Tags;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The expiry of one table by a running job. One thread at a time may use it.
 *
 * <p>It remembers when the oldest change will be old enough to expire, and makes no request until then, except to list
 * the tags of a table that has some. It searches for orphans in its first round, after a failure, and after a tag is
 * dropped. Otherwise it searches once a day, unless the last search left nothing and no commit has come since.
 */
public final class RoutineExpiry {
    private static final Duration SEARCH_PERIOD = Duration.ofDays(1);

    private final RecordedVersions recorded;
    private long seenVersion = -1;
    private @Nullable Instant waiting;
    private Instant searchAt = Instant.MIN;

    /** The version at which a search left nothing but live files, or -1. */
    private long tidyVersion = -1;

    /** The tags that the last round may have kept files for. The log no longer names those files, so only a search finds them. */
    private Set<Storage.Entry> tags = Set.of();

    public RoutineExpiry(RecordedVersions recorded) {
        this.recorded = recorded;
    }

    /** Runs a round if one is due, going by the snapshot that {@code log} has seen last. Returns whether another is due. */
    public boolean run(Log log) {
        Snapshot table = log.cached();
        Instant now = log.clock().instant();
        // A table that had no tags is spared the listing unless a round is due.
        Set<Storage.Entry> listed = tags.isEmpty() ? null : new Tags(log).listing();
        if (listed != null && !listed.containsAll(tags)) {
            searchSoon();
        }
        boolean searches = !now.isBefore(searchAt) && table.version() != tidyVersion;
        boolean expires = waiting == null
                ? table.version() != seenVersion
                : !now.minus(table.options().retention()).isBefore(waiting);
        if (!searches && !expires) {
            return false;
        }
        Expiry expiry = searches ? Expiry.of(log) : Expiry.of(log).withoutSearch();
        boolean more;
        try {
            tags = listed != null ? listed : new Tags(log).listing();
            more = expiry.sharing(recorded).run().more();
        } catch (RuntimeException failure) {
            searchSoon();
            throw failure;
        }
        seenVersion = more ? -1 : table.version();
        waiting = expiry.waiting();
        if (searches && !more) {
            searchAt = now.plus(SEARCH_PERIOD);
            tidyVersion = expiry.keptOtherFiles() ? -1 : table.version();
        }
        return more;
    }

    private void searchSoon() {
        searchAt = Instant.MIN;
        tidyVersion = -1;
    }
}
