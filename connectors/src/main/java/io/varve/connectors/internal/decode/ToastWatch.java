package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Doubt;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the nulls that may stand for unchanged values in PostgreSQL's updates.
 *
 * <p>PostgreSQL leaves a large (TOAST) value out of an update that does not change it. Debezium sends its placeholder
 * instead for most types, but null for a few, and that cannot be told from a real null without the earlier row.
 */
final class ToastWatch {
    /** The elements of the arrays that do get a placeholder. */
    private static final Set<DataType.Kind> SAFE_ELEMENTS = EnumSet.of(
            DataType.Kind.STRING, DataType.Kind.BYTES, DataType.Kind.INT, DataType.Kind.BIGINT, DataType.Kind.DATE);

    private final List<Column> columns;
    private final Event event;
    private @Nullable FeedType rowType;
    private int[] watched = new int[0];
    private @Nullable Doubt doubt;

    ToastWatch(List<Column> columns, Event event) {
        this.columns = columns;
        this.event = event;
    }

    /** Looks at the new row of an update that has no earlier row. */
    @SuppressWarnings("ReferenceEquality") // Readers give one object for one schema.
    void inspect(Binding row) {
        if (rowType != event.rowType()) {
            rowType = event.rowType();
            watched = IntStream.range(0, columns.size())
                    .filter(i -> isAffected(columns.get(i)))
                    .toArray();
        }
        for (int index : watched) {
            if (row.cell(index).kind() == Cell.NULL
                    && (doubt != null || event.connector().equals("postgresql"))) {
                doubt = doubt == null ? doubtAbout(columns.get(index)) : doubt;
                event.raise(doubt);
            }
        }
    }

    /** A numeric with a declared precision is never large enough. */
    private boolean isAffected(Column column) {
        FeedType feed = event.rowType().child(column.feedName());
        DataType type = feed.isKnown() ? feed.type() : column.type();
        boolean affectedArray = type.kind() == DataType.Kind.ARRAY
                && (!SAFE_ELEMENTS.contains(type.child(0).kind()) || isDecimal(feed.child("element")));
        boolean sparseVector = feed.children().keySet().equals(Set.of("dimensions", "vector"));
        return column.origin() == Column.Origin.ROW
                && (affectedArray
                        || sparseVector
                        || feed.encoding() == FeedType.Encoding.VARIABLE_SCALE
                        || feed.encoding() == FeedType.Encoding.LONG_BITS);
    }

    private static boolean isDecimal(FeedType feed) {
        return feed.encoding() == FeedType.Encoding.VARIABLE_SCALE || feed.encoding() == FeedType.Encoding.UNSCALED;
    }

    private static Doubt doubtAbout(Column column) {
        return new Doubt(
                "toast-nulls",
                ("An update with no earlier row has null in `%s`. In this type Debezium also sends null for a large"
                                + " value that the update left unchanged, so a value may be lost.")
                        .formatted(column.name()),
                "If the column's values can reach about 2 kB, set REPLICA IDENTITY FULL on the source table, and have its"
                        + " rows sent again with a snapshot. If they cannot, nothing was lost.");
    }
}
