package io.varve.connectors.internal.housekeeping;

import io.varve.error.VarveException;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.history.Tags;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.iceberg.ViewMemory;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.ViewMode;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.ViewUpkeep;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;

/**
 * Decides when one table's Iceberg view is published: after each new version and each change to the tags, but no more
 * often than {@code iceberg-view-interval}. An idle table costs one listing of its tags whenever its log is read again.
 * One thread at a time may use it.
 */
final class ViewFollower {
    private final RecordedVersions recorded;
    private ViewMemory memory;
    private long publishedVersion = -1;
    private Set<Storage.Entry> publishedTags = Set.of();
    private Set<Storage.Entry> tags = Set.of();
    private long tagsListedAtReading = -1;
    private Instant lastPublication = Instant.EPOCH;

    ViewFollower(RecordedVersions recorded) {
        this.recorded = recorded;
        memory = new ViewMemory(recorded);
    }

    /** Publishes if that is due. After a failure it stays due. Returns whether it published. */
    boolean follow(Log log, Rereads rereads, Instant now) {
        Snapshot snapshot = rereads.recent(log, now);
        if (snapshot.options().icebergView() == ViewMode.OFF) {
            return false;
        }
        long reading = rereads.readings();
        if (reading != tagsListedAtReading) {
            tags = new Tags(log).listing();
            tagsListedAtReading = reading;
        }
        if ((snapshot.version() != publishedVersion || !tags.equals(publishedTags))
                && hasPassed(snapshot.options().icebergViewInterval(), log, now)) {
            memory = tags.equals(publishedTags) ? memory : new ViewMemory(recorded);
            ViewUpkeep.publishWithoutGlue(log, memory);
            publishedVersion = snapshot.version();
            publishedTags = tags;
            return true;
        }
        return false;
    }

    /** The view says when it was published, so the interval holds across restarts and between jobs. */
    private boolean hasPassed(Duration interval, Log log, Instant now) {
        if (interval.isZero()) {
            return true;
        }
        if (Duration.between(lastPublication, now).compareTo(interval) >= 0) {
            try {
                IcebergView.State view = IcebergView.state(log);
                lastPublication = view == null ? Instant.EPOCH : view.published();
            } catch (VarveException unreadable) {
                // The publication either mends the view or reports why it cannot.
                return true;
            }
        }
        return Duration.between(lastPublication, now).compareTo(interval) >= 0;
    }
}
