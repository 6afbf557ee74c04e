package io.varve.internal.history;

import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;

/**
 * Tells how far the newest warehouse snapshot has recorded each table. It remembers the last snapshot that it read, so that
 * the housekeeping of many tables shares one reading. An old reading is safe to use, since a write that one snapshot has
 * recorded is in all the later ones too. Thread-safe.
 */
public final class RecordedVersions {
    private volatile WarehouseSnapshot lastRead = WarehouseSnapshot.NONE;

    /** The last version up to {@code head} that the newest snapshot lets a reader see. */
    public Snapshot last(Log log, Snapshot head) {
        WarehouseSnapshot.Entry known = lastRead.entry(log.storage().name(), head.tableId());
        if (WarehouseCut.lastMarked(head) <= (known == null ? -1 : known.version())) {
            return head;
        }
        WarehouseSnapshot snapshot = WarehouseCut.readable(WarehouseCut.warehouseOf(log.storage()), null);
        lastRead = snapshot;
        Snapshot seen =
                WarehouseCut.resolve(log, head, snapshot, log.clock().instant()).read();
        return seen.version() < head.version() ? seen : head;
    }

    /** The version that expiry must keep for the newest snapshot, or {@link Long#MAX_VALUE} if any later one does. */
    public long held(Log log) {
        Snapshot head = log.cached();
        long seen = last(log, head).version();
        return seen < head.version() ? seen : Long.MAX_VALUE;
    }
}
