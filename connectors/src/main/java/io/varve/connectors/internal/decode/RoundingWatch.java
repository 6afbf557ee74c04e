package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Doubt;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.internal.log.Log;
import io.varve.internal.log.TypeSource;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Raises a doubt when the source gives a column fewer digits after the point. The source then rounds its own rows, and
 * sends no message for them.
 */
final class RoundingWatch {
    private static final int NOT_ROUNDED = Integer.MAX_VALUE;

    private final Event event;
    private @Nullable FeedType rowType;

    RoundingWatch(Event event) {
        this.event = event;
    }

    /** Looks at the message that has just been written. */
    @SuppressWarnings("ReferenceEquality") // Readers give one object for one schema.
    void check(Log log) {
        if (rowType == event.rowType()) {
            return;
        }
        rowType = event.rowType();
        List<Schema> schemas = log.cached().schemas();
        Schema schema = schemas.get(schemas.size() - 1);
        String rounded = schema.columns().stream()
                .filter(column -> TypeSource.of(schema, column) == TypeSource.FEED && isRounded(column, schemas))
                .map(column -> "`%s`".formatted(column.name()))
                .collect(Collectors.joining(", "));
        if (!rounded.isEmpty()) {
            event.raise(
                    new Doubt(
                            "narrowed-column",
                            "The source now keeps fewer digits after the point in %s, so it may have rounded older rows, which the table holds as they were."
                                    .formatted(rounded),
                            "If an older value differs from the source's, have the source send the rows again with a snapshot."));
        }
    }

    /**
     * Whether the message has fewer digits than the column has had in any schema. One that matches an earlier schema
     * may only be a late message from before the column was widened.
     */
    private boolean isRounded(Column column, List<Schema> schemas) {
        FeedType sent = event.rowType().child(column.feedName());
        int digits = sent.isKnown() ? fractionDigits(sent.type()) : NOT_ROUNDED;
        return fractionDigits(column.type()) != NOT_ROUNDED
                && schemas.stream()
                        .flatMap(schema -> schema.columns().stream())
                        .filter(former -> former.id() == column.id())
                        .allMatch(former -> digits < fractionDigits(former.type()));
    }

    /** Only the order of the results counts. A date has less than whole seconds, and floats have their usual digits. */
    private static int fractionDigits(DataType type) {
        return switch (type.kind()) {
            case TINYINT, SMALLINT, INT, BIGINT -> 0;
            case DECIMAL -> type.scale();
            case FLOAT -> 7;
            case DOUBLE -> 15;
            case DATE -> -1;
            case TIME, TIMESTAMP, TIMESTAMP_LTZ -> type.precision();
            default -> NOT_ROUNDED;
        };
    }
}
