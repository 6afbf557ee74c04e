package io.varve.internal.warehouse;

import io.varve.error.DamagedFileException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.log.Alerts;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Stop;
import io.varve.internal.storage.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores why a job could not move a table past an offset. A stop is kept in the table's own log, where it ends by
 * itself once the table's offsets pass it. If the table does not exist or cannot be written, the warehouse's quarantine
 * keeps the stop under the table's name, until a job tries that table again.
 */
public final class Stops {
    private Stops() {}

    /** A stop, and the log that keeps it. */
    record Kept(Log log, Stop stop) {
        boolean stands() {
            return log.poll(Log.WRITERS_TRUST).alerts().stops().stream().anyMatch(stop::isSamePlace);
        }

        /** Removes a stop that would not end by itself. */
        void release() {
            if (!stop.table().isEmpty()) {
                remove(log, stop::isSamePlace);
            }
        }
    }

    /** Returns null if there is no place for the stop. */
    static @Nullable Kept store(Placement placement, Storage table, boolean ownsTable, Stop stop) {
        try {
            if (ownsTable && Log.exists(table)) {
                return put(Log.open(table), stop);
            }
        } catch (DamagedFileException | UnsupportedFeatureException unusable) {
            // This is usually the very reason for the stop.
        }
        Warehouse warehouse = placement.warehouse();
        return warehouse == null
                ? null
                : put(Warehouse.openHidden(warehouse.quarantine()), stop.of(warehouse.nameOf(table)));
    }

    private static Kept put(Log log, Stop stop) {
        change(
                log,
                stops -> stops.contains(stop)
                        ? stops
                        : Stream.concat(stops.stream().filter(other -> !stop.isSamePlace(other)), Stream.of(stop))
                                .toList());
        return new Kept(log, stop);
    }

    /** Removes some of the stops that a warehouse keeps for its tables. */
    static void release(Warehouse warehouse, Predicate<Stop> ended) {
        if (Log.exists(warehouse.quarantine())) {
            remove(Log.open(warehouse.quarantine()), ended);
        }
    }

    private static void remove(Log log, Predicate<Stop> ended) {
        change(log, stops -> stops.stream().filter(ended.negate()).toList());
    }

    private static void change(Log log, UnaryOperator<List<Stop>> change) {
        log.commit(base -> {
            Alerts alerts = new Alerts(
                    base.alerts().notices(), change.apply(base.alerts().stops()));
            return alerts.equals(base.alerts())
                    ? null
                    : Edit.of(Edit.Kind.OFFSETS).alerts(alerts).build();
        });
    }

    /**
     * Clears a table's notices, and returns them. It also clears every stop but those at which this table is paused.
     * The others are either from a job that has failed, or are kept by the quarantine for another table, and a running
     * job stores such a stop again if it still holds.
     */
    public static List<Notice> clear(Log log) {
        List<Notice> cleared = new ArrayList<>();
        log.commit(base -> {
            cleared.clear();
            cleared.addAll(base.alerts().notices());
            Alerts left = new Alerts(
                    List.of(),
                    base.alerts().stops().stream()
                            .filter(stop -> stop.paused() && stop.table().isEmpty())
                            .toList());
            return left.equals(base.alerts())
                    ? null
                    : Edit.of(Edit.Kind.ALTER).alerts(left).build();
        });
        return cleared;
    }
}
