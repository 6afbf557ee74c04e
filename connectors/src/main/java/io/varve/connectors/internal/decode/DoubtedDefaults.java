package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.internal.change.Migration;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TypeSource;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fills a new column's older rows once some row shows that the default which the feed states is real.
 *
 * <p>Debezium states 0 both for PostgreSQL's {@code DEFAULT 0} and for its {@code DEFAULT nextval(...)}. But a sequence
 * gives no row that value, so one row that holds it settles the question. The first row with the column often has
 * another value in either case, so the later rows are watched too. {@link ColumnNotices} keeps the list of the columns
 * in doubt.
 */
final class DoubtedDefaults {
    private final Event event;
    private final List<Column> watched = new ArrayList<>();
    private @Nullable FeedType rowType;
    private int schemaId = -1;

    DoubtedDefaults(Event event) {
        this.event = event;
    }

    /** Looks at the message that has just been written in {@code schema}. */
    @SuppressWarnings("ReferenceEquality") // Readers give one object for one schema.
    void check(Op op, Schema schema, EvolvingTable table, Context context) {
        if (context.readOnly || (op != Op.INSERT && op != Op.UPDATE)) {
            return;
        }
        Log log = table.log();
        if (rowType != event.rowType() || schemaId != schema.id()) {
            rowType = event.rowType();
            schemaId = schema.id();
            watched.clear();
            watched.addAll(doubted(log.cached(), log));
        }
        for (int i = watched.size() - 1; i >= 0; i--) {
            Column column = watched.get(i);
            Object value = mayHoldDefault(column) ? new NewColumns(event, op, context).olderValue(column) : null;
            if (value != null) {
                table.revise("fill " + column.id(), base -> filling(base, log, column, value));
                watched.remove(i);
            }
        }
    }

    private static List<Column> doubted(Snapshot table, Log log) {
        if (table.alerts().notices().isEmpty()) {
            return List.of();
        }
        ColumnNotices notices = new ColumnNotices(table, log.storage().location());
        return table.schema().columns().stream()
                .filter(column -> notices.doubtsDefault(column.name())
                        && TypeSource.of(table.schema(), column) == TypeSource.FEED
                        && !table.schema().orderColumns().contains(column)
                        && new Migration(table.schemas()).defaultOf(column.id()) == null)
                .toList();
    }

    /** A cheap test that spares most rows the exact one. */
    private boolean mayHoldDefault(Column column) {
        Cell cell = event.after().fields().find(column.feedName());
        String stated = event.rowType().child(column.feedName()).constraint().defaultText();
        return cell != null && (cell.kind() == Cell.BYTES || cell.text().equals(stated));
    }

    /** Another reader, or a person, may have filled the column meanwhile. */
    private static Alterations.Revision filling(Snapshot base, Log log, Column column, Object value) {
        if (!doubted(base, log).contains(column)) {
            return Alterations.Revision.none(base);
        }
        ColumnNotices notices = new ColumnNotices(base, log.storage().location());
        notices.defaultKnown(column.name());
        return new Alterations.Revision(
                List.of(new Alteration.Fill(column.name(), value)), base.rules(), notices.all());
    }
}
