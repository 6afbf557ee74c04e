package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.ImageEncoder.Absent;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.MessageKey;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.internal.change.ChangeLayout;
import org.jspecify.annotations.Nullable;

/** Writes the changes of a table in log mode, where each change of the source is a new row. */
final class LogModeWriter {
    /** Where a logged row can come from. */
    record Images(Image after, Image before, Image key) {}

    private final Event event;
    private final Context context;
    private final Images images;
    private final ModeColumns mode;
    private final PartialUpdates updates;
    private final ImageEncoder encoder;
    private final @Nullable Cell connector;

    LogModeWriter(
            Event event,
            Context context,
            Images images,
            ModeColumns mode,
            PartialUpdates updates,
            ImageEncoder encoder) {
        this.event = event;
        this.context = context;
        this.images = images;
        this.mode = mode;
        this.updates = updates;
        this.encoder = encoder;
        connector = event.deletesHoldFiller() ? event.field("source.connector") : null;
    }

    /** A value that the source left out as unchanged is null, unless the earlier row has it. */
    void write(Op op, Changes<?> out) {
        if (op == Op.TOMBSTONE && !context.format.isFlat()) {
            // The delete before it was the change.
            return;
        }
        boolean rowless = op == Op.TOMBSTONE || op == Op.TRUNCATE;
        for (int index = 0; rowless ? index == 0 : event.select(index); index++) {
            char letter = switch (op) {
                case INSERT -> event.isSnapshot() ? 'r' : 'c';
                case UPDATE -> 'u';
                case TRUNCATE -> 't';
                default -> 'd';
            };
            mode.describe(letter, index);
            Binding row = loggedRow(op);
            Binding earlier = null;
            if (op == Op.UPDATE && event.before().kind() == Cell.OBJECT) {
                earlier = images.before().under(event.rowType());
                earlier.resolve();
            }
            encoder.writeKey(row, out.bytes);
            out.bytes.writeByte(ChangeLayout.UPSERT);
            encoder.writeValues(
                    row, earlier, op == Op.UPDATE && updates.keepsAbsent() ? Absent.UNCHANGED : Absent.NULL, out.bytes);
            out.endChange();
        }
    }

    private Binding loggedRow(Op op) {
        MessageKey key = event.key();
        // Unless its replica identity is FULL, PostgreSQL sends filler in all but the key of a deleted row.
        boolean hasImage = event.deleted().hasValue()
                && (connector == null
                        || context.fullBeforeImages
                        || !connector.textOr("").equals("postgresql"));
        if (key.hasFields() && (op == Op.TOMBSTONE || (op == Op.DELETE && !hasImage))) {
            Binding row = images.key().under(key.type().isKnown() ? key.type() : event.rowType());
            row.resolve();
            return row;
        }
        if (op == Op.TOMBSTONE) {
            throw new Unreadable("The message is a tombstone, but its key has no fields to say which row was deleted.");
        }
        if (op == Op.TRUNCATE) {
            event.after().clear();
        }
        Binding row = (op == Op.DELETE && event.deleted() != event.after() ? images.before() : images.after())
                .under(event.rowType());
        row.resolveOrGrow();
        return row;
    }
}
