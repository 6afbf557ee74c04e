package io.varve.internal.iceberg;

import io.varve.internal.history.RecordedVersions;
import io.varve.internal.log.Snapshot;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a job remembers of its last publication of one table, so that the next one need not read it back. While the
 * memory {@linkplain #isWarm is warm}, a publisher reads neither the log nor the tags again. So its owner must start a
 * new memory when the tags change. One thread at a time may use it.
 */
public final class ViewMemory {
    /** This often everything is read again, which finds a damaged or deleted manifest. */
    private static final Duration LIFE = Duration.ofMinutes(5);

    /** A publication's files, and the version of the table that they hold. */
    record Shown(Snapshot table, ManifestList list) {}

    private final RecordedVersions recorded;
    private @Nullable Shown shown;
    private Instant coolsAt = Instant.MIN;

    public ViewMemory() {
        this(new RecordedVersions());
    }

    /** For one of a warehouse's tables, which share {@code recorded}. */
    public ViewMemory(RecordedVersions recorded) {
        this.recorded = recorded;
    }

    RecordedVersions recorded() {
        return recorded;
    }

    /** Whether the last publication with this memory succeeded, and all was read afresh not long ago. */
    public boolean isWarm(Instant now) {
        return shown != null && now.isBefore(coolsAt);
    }

    /** Empties the memory, so that it stays cold after a failure. Returns null if it was cold already. */
    @Nullable
    Shown take(Instant now) {
        Shown taken = isWarm(now) ? shown : null;
        shown = null;
        if (taken == null) {
            coolsAt = now.plus(LIFE);
        }
        return taken;
    }

    void keep(@Nullable Shown published) {
        shown = published;
    }
}
