package io.varve.internal.read;

import io.varve.error.InvalidInputException;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.log.DataFile;
import io.varve.schema.Column;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Conditions on columns, all of which the wanted rows meet. They only prune: a scan gives every row that meets them, and
 * others too, so its caller filters again. Values are of the column's type.
 */
public record Filter(List<Condition> conditions) implements Serializable {
    public static final Filter NONE = new Filter(List.of());

    /** The column's value lies in one of the intervals. */
    public record Condition(int columnId, List<Interval> intervals) implements Serializable {}

    /** Both bounds are included, and are bytes as {@link KeyCodec#ofValue} makes them. Null is no bound. */
    public record Interval(byte @Nullable [] lower, byte @Nullable [] upper) implements Serializable {
        boolean overlaps(byte @Nullable [] first, byte @Nullable [] last) {
            return (lower == null || last == null || Arrays.compareUnsigned(last, lower) >= 0)
                    && (upper == null || first == null || Arrays.compareUnsigned(first, upper) <= 0);
        }

        boolean isPoint() {
            return lower != null && Arrays.equals(lower, upper);
        }
    }

    public Filter {
        conditions = List.copyOf(conditions);
    }

    public Filter in(Column column, List<?> values) {
        return and(
                column,
                () -> values.stream()
                        .map(value -> KeyCodec.ofValue(column, value))
                        .map(bytes -> new Interval(bytes, bytes))
                        .toList());
    }

    /** Both bounds are included, and either may be null. */
    public Filter between(Column column, @Nullable Object lower, @Nullable Object upper) {
        return and(
                column,
                () -> List.of(new Interval(
                        lower == null ? null : KeyCodec.ofValue(column, lower),
                        upper == null ? null : KeyCodec.ofValue(column, upper))));
    }

    /** Leaves out what cannot prune: floats, which engines compare in several ways, and values that do not fit the column. */
    private Filter and(Column column, Supplier<List<Interval>> intervals) {
        if (column.type().kind().isFloat() || column.type().kind().isNested()) {
            return this;
        }
        try {
            return new Filter(Stream.concat(conditions.stream(), Stream.of(new Condition(column.id(), intervals.get())))
                    .toList());
        } catch (InvalidInputException misfit) {
            return this;
        }
    }

    List<Condition> on(int columnId) {
        return conditions.stream()
                .filter(condition -> condition.columnId == columnId)
                .toList();
    }

    /** Whether the base's column ranges allow a row that meets the conditions. */
    boolean admits(DataFile base) {
        return base.ranges().stream()
                .allMatch(range -> on(range.columnId()).stream()
                        .allMatch(condition -> range.nulls() < base.rows()
                                && condition.intervals.stream()
                                        .anyMatch(interval -> interval.overlaps(range.lower(), range.upper()))));
    }
}
