package io.varve.connectors.internal.sink;

import io.varve.internal.change.BucketRouter;
import io.varve.internal.change.Slots;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.Log;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers changes into one parcel for each table and slot, so that Flink pays for a batch and not for a change. */
public final class Packer {
    /** Large enough to make the cost of a record, and of the receipts that go with each flush, vanish. */
    private static final int FULL_BYTES = 1 << 20;

    /** A change that is longer than this travels in pieces. */
    private static final int MOST_WHOLE_BYTES = 2 << 20;

    private static final int LEAST_CAPACITY = 256;

    private final int slots;
    private final List<Table> touched = new ArrayList<>();
    private final long sender = ThreadLocalRandom.current().nextLong();

    /** Parcels that take no more changes. They go before the open ones. */
    private final List<Parcel> closed = new ArrayList<>();

    private int bytes;

    /** Every packer of a stream must have the same count of slots, since a key's slot keeps its changes in order. */
    public Packer(int slots) {
        this.slots = slots;
    }

    public Table table(Log log) {
        return new Table(log);
    }

    public boolean isFull() {
        return bytes >= FULL_BYTES;
    }

    public void flush(Consumer<Parcel> out) {
        closed.forEach(out);
        closed.clear();
        touched.forEach(table -> table.flush(out));
        touched.clear();
        bytes = 0;
    }

    /** One table's open parcels. */
    public final class Table {
        private final Log log;
        private final String location;
        private final @Nullable ByteSink[] open = new ByteSink[slots];
        private @Nullable BucketRouter[] routers = new BucketRouter[0];
        private int capacity = LEAST_CAPACITY;
        private boolean holdsChanges;

        private Table(Log log) {
            this.log = log;
            location = log.storage().location();
        }

        public void add(int schemaId, byte[] change, int offset, int length) {
            int slot = Slots.of(location, router(schemaId).route(change, offset), slots);
            ByteSink out = open[slot];
            if (out != null && out.size() + length > MOST_WHOLE_BYTES) {
                closed.add(new Parcel.Rows(slot, location, out.array(), out.size()));
                open[slot] = null;
                out = null;
            }
            if (out == null) {
                if (length > MOST_WHOLE_BYTES) {
                    addLarge(slot, schemaId, change, offset, length);
                    return;
                }
                out = new ByteSink(capacity);
                open[slot] = out;
            }
            if (!holdsChanges) {
                holdsChanges = true;
                touched.add(this);
            }
            out.writeLong(schemaId);
            out.writeBytes(change, offset, length);
            bytes += length;
        }

        private void addLarge(int slot, int schemaId, byte[] change, int offset, int length) {
            RowFile file = new RowFile();
            file.append(change, offset, length);
            closed.add(new Parcel.Spooled(slot, location, sender, schemaId, file));
            bytes += length;
        }

        private BucketRouter router(int schemaId) {
            if (schemaId >= routers.length) {
                routers = Arrays.copyOf(routers, schemaId + 1);
            }
            BucketRouter router = routers[schemaId];
            if (router == null) {
                router = new BucketRouter(
                        log.schema(schemaId),
                        log.cached().partitions(),
                        log.cached().bucketCount());
                routers[schemaId] = router;
            }
            return router;
        }

        private void flush(Consumer<Parcel> out) {
            int total = 0;
            int parcels = 0;
            for (int slot = 0; slot < slots; slot++) {
                ByteSink full = open[slot];
                if (full != null) {
                    out.accept(new Parcel.Rows(slot, location, full.array(), full.size()));
                    total += Math.min(full.size(), FULL_BYTES);
                    parcels++;
                    open[slot] = null;
                }
            }
            capacity = Math.max(LEAST_CAPACITY, total / Math.max(1, parcels) / 4 * 5);
            holdsChanges = false;
        }
    }
}
