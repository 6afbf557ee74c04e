package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.DecoderSettings.AbsentColumns;
import io.varve.connectors.internal.decode.format.Doubt;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.schema.Column;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Says what the columns that an update leaves out come to.
 *
 * <p>A Canal or Maxwell update lacks a column if its row image is minimal. But it also does if the source dropped the
 * column, if the message is older than the column, or if the producer leaves nulls out. Unless the user has said which it
 * is, an image that is surely minimal is refused. One that may be either keeps the values, which is right for both: a
 * column that has become null is in the earlier image.
 */
final class PartialUpdates {
    private static final Doubt MAY_BE_MINIMAL = new Doubt(
            "absent-columns",
            "An update lacks some columns, and may be a minimal row image. If it is, inserts lack the columns that took"
                    + " their defaults, and an update that changes a key loses the row's other values.",
            "Set binlog_row_image=FULL. If it is set already, nothing is wrong: give --absent-columns null.");

    private final List<Column> columns;
    private final int keyCount;
    private final Event event;
    private final AbsentColumns setting;
    private final boolean keeps;
    private final Format format;
    private final Cell nullValue;

    /** {@code columns} begins with the key's. */
    PartialUpdates(List<Column> columns, int keyCount, Event event, Context context) {
        this.columns = columns;
        this.keyCount = keyCount;
        this.event = event;
        setting = context.settings.absentColumns();
        format = context.format;
        keeps = setting == AbsentColumns.KEEP || (setting == AbsentColumns.AUTO && format == Format.OGG_JSON);
        nullValue = new Cell(context.input);
        nullValue.set(Cell.NULL, 0, 0);
    }

    /** Whether the update's absent columns keep their values, whatever its row looks like. */
    boolean keepsAbsent() {
        return keeps || event.updatesArePartial();
    }

    /** Completes an update's row from the {@code earlier} one, and returns whether the columns still absent keep their values. */
    boolean prepare(Binding row, @Nullable Binding earlier) {
        if (!format.isBinlog()) {
            return keepsAbsent();
        }
        boolean lackedKey = completeKey(row, earlier);
        int absent = keyCount;
        while (absent < columns.size() && !lacks(row, absent)) {
            absent++;
        }
        if (absent == columns.size() || setting == AbsentColumns.NULL) {
            return false;
        }
        if (setting == AbsentColumns.AUTO) {
            boolean changesKey = earlier != null
                    && IntStream.range(0, keyCount)
                            .anyMatch(i -> earlier.cell(i).hasValue()
                                    && !earlier.cell(i).looksLike(row.cell(i)));
            if (!lackedKey && !mayBeMinimal(changesKey)) {
                return false;
            }
            if (lackedKey || (changesKey ? event.after().fields().count() == keyCount : hasMovedKey(row))) {
                throw row.converter(absent)
                        .refusal(
                                "is missing from an update that has a minimal row image. Set binlog_row_image=FULL; or give"
                                        + " --absent-columns keep, so that such a column keeps its value, or --absent-columns null");
            }
            event.raise(MAY_BE_MINIMAL);
            if (changesKey) {
                // Only the stored row could give the values, and waiting for it would stop a feed of full images.
                return false;
            }
        }
        for (int i = absent; earlier != null && i < columns.size(); i++) {
            if (lacks(row, i) && earlier.cell(i).hasValue()) {
                event.after().fields().fill(row.cell(i), nullValue);
            }
        }
        return true;
    }

    /** Gives the row the key columns that only the earlier row has. Returns whether there were any. */
    private boolean completeKey(Binding row, @Nullable Binding earlier) {
        boolean lacked = false;
        for (int i = 0; i < keyCount; i++) {
            if (lacks(row, i)) {
                if (earlier == null || !earlier.cell(i).hasValue()) {
                    throw row.converter(i)
                            .refusal(
                                    "is part of the key, but the update lacks it, as Canal's does under binlog_row_image=MINIMAL. Set that to FULL");
                }
                event.after().fields().fill(row.cell(i), earlier.cell(i));
                lacked = true;
            }
        }
        return lacked;
    }

    private boolean lacks(Binding row, int index) {
        return !row.cell(index).isPresent() && columns.get(index).origin() == Column.Origin.ROW;
    }

    /** A minimal image has no earlier values but the key's. A full one in Canal has every column of {@code mysqlType}. */
    private boolean mayBeMinimal(boolean changesKey) {
        int earlierValues = event.before().fields().count();
        if (changesKey && earlierValues <= keyCount) {
            return true;
        }
        return format == Format.CANAL_JSON
                ? earlierValues == 0
                        || event.after().fields().count()
                                < event.rowType().children().size()
                : !event.before().hasValue();
    }

    /** Maxwell puts the key of a minimal image after the changed columns. A full image has the order of the first message. */
    private boolean hasMovedKey(Binding row) {
        List<Cell> fields = event.after().fields().present();
        boolean keyCameFirst = columns.get(0).id()
                == columns.stream().mapToInt(Column::id).min().orElseThrow();
        return format == Format.MAXWELL_JSON && keyCameFirst && fields.indexOf(row.cell(0)) > 0;
    }
}
