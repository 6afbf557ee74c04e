package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.sink.Parcel;
import io.varve.internal.warehouse.TableWrite;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps back the parcels of tables that get few changes, so that they are written and committed once in an interval and
 * not at every checkpoint. Belongs to one reader's thread.
 *
 * <p>A table's rows and receipts wait together and are released together, in order, so no checkpoint falls between
 * them. To the table's log, the waiting messages have simply not been read yet. A topic's mark must not pass a message
 * that is not committed, so its receipt is released only together with those of all the tables.
 */
final class QuietTables {
    /** A table that gathers this much within an interval is busy for the rest of it. */
    private static final int BUSY_BYTES = 64 << 10;

    private static final int MOST_WAITING_BYTES = 8 << 20;

    private final long intervalMillis;
    private final Map<String, Waiting> waiting = new LinkedHashMap<>();

    /** The bytes of changes that each table has had in this period. */
    private final Map<String, Long> gathered = new HashMap<>();

    private long waitingBytes;
    private long period = -1;

    private static final class Waiting {
        final List<Parcel> rows = new ArrayList<>();
        Parcel.@Nullable Receipt receipt;
        long heldBytes;
    }

    /** With an interval of zero, nothing waits. */
    QuietTables(Duration interval) {
        intervalMillis = interval.toMillis();
    }

    /** Takes a round, and returns what is to be emitted in its place. After the {@code last} round nothing waits. */
    List<Parcel> pass(List<Parcel> round, boolean last, long nowMillis) {
        if (intervalMillis == 0) {
            return round;
        }
        // The periods follow the clock, so that the readers of one table's partitions let go in the same checkpoint.
        boolean newPeriod = nowMillis / intervalMillis != period;
        period = nowMillis / intervalMillis;
        if (newPeriod) {
            gathered.clear();
        }
        for (Parcel parcel : round) {
            if (parcel instanceof Parcel.Rows rows) {
                gathered.merge(rows.table(), (long) rows.length(), Long::sum);
            }
        }
        List<Parcel> out = new ArrayList<>();
        if (last
                || newPeriod
                || waitingBytes > MOST_WAITING_BYTES
                || !round.stream().allMatch(QuietTables::mayWait)) {
            List.copyOf(waiting.keySet()).forEach(table -> release(table, out));
            out.addAll(round);
        } else if (!round.isEmpty()) {
            round.forEach(this::hold);
            waiting.keySet().stream()
                    .filter(table -> gathered.getOrDefault(table, 0L) >= BUSY_BYTES)
                    .toList()
                    .forEach(table -> release(table, out));
        }
        return out;
    }

    /**
     * Only ordinary rows and receipts may wait. A person, or the job itself, is waiting for anything else, such as a
     * reject, a truncate or a very large row.
     */
    private static boolean mayWait(Parcel parcel) {
        return parcel instanceof Parcel.Rows
                || (parcel instanceof Parcel.Receipt receipt
                        && receipt.rejects().isEmpty()
                        && receipt.write().turn() != TableWrite.Turn.QUARANTINE
                        && receipt.write().notices().isEmpty()
                        && receipt.write().topics().stream().allMatch(topic -> topic.events() == null));
    }

    private void hold(Parcel parcel) {
        if (parcel instanceof Parcel.Rows rows) {
            Waiting table = waiting.computeIfAbsent(rows.table(), unused -> new Waiting());
            table.rows.add(rows);
            table.heldBytes += rows.bytes().length;
            waitingBytes += rows.bytes().length;
        } else if (parcel instanceof Parcel.Receipt next) {
            Waiting table = waiting.computeIfAbsent(next.write().table(), unused -> new Waiting());
            table.receipt = table.receipt == null
                    ? next
                    : new Parcel.Receipt(next.slot(), table.receipt.write().plus(next.write()), List.of());
        }
    }

    private void release(String name, List<Parcel> out) {
        Waiting table = waiting.remove(name);
        if (table != null) {
            out.addAll(table.rows);
            waitingBytes -= table.heldBytes;
            if (table.receipt != null) {
                out.add(table.receipt);
            }
        }
    }
}
