package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.ImageEncoder.Absent;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.format.PlainEvent;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.connectors.internal.decode.value.Outgrown;
import io.varve.connectors.internal.decode.value.Rules;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.TableRules;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes the changes of one source's events in one schema of the table. */
final class ChangeWriter {

    private final ChangeLayout layout;
    private final Event event;
    private final Context context;

    private final ImageEncoder encoder;
    private final List<Column> columns;
    private final int keyCount;

    private final Metadata metadata;
    private final KeyCheck keys;
    private final ToastWatch toast;
    private final PartialUpdates updates;
    private final Image after;
    private final Image before;
    private final TableRules table;
    private final @Nullable LogModeWriter logMode;
    private @Nullable Counter noted;

    ChangeWriter(Schema schema, Event event, Context context, Rules given) {
        Rules rules = given.keyedBy(schema.keyIds());
        this.event = event;
        this.context = context;
        layout = new ChangeLayout(schema);
        keyCount = layout.key().size();
        metadata = new Metadata(schema, event, context);
        Rules keyRules = KeyCheck.rulesOfKeys(schema, context.format, rules);
        keys = new KeyCheck(layout, event, context.input, keyRules);
        encoder = new ImageEncoder(layout, keys, context, rules);
        columns = encoder.columns();
        updates = new PartialUpdates(columns, keyCount, event, context);
        after = new Image(type -> bind(event.after(), type, rules));
        before = new Image(type -> bind(event.before(), type, rules));
        Image key = new Image(type -> bind(event.key().root(), type, keyRules.frozen()));
        table = rules.table();
        toast = new ToastWatch(columns, event);
        logMode = table.mode() == TableRules.Mode.LOG
                ? new LogModeWriter(
                        event, context, new LogModeWriter.Images(after, before, key), metadata.mode(), updates, encoder)
                : null;
    }

    private Binding bind(Cell image, FeedType type, Rules rules) {
        Set<String> ignored = new HashSet<>(layout.schema().ignoredFeedNames());
        if (context.format.isFlat()) {
            ignored.add(PlainEvent.DELETED);
        }
        Binding binding = new Binding(context.input, image.fields(), columns, type, ignored, rules);
        if (!binding.growth().isEmpty()) {
            throw new Outgrown(binding.growth());
        }
        metadata.supply(columns, binding);
        return binding;
    }

    ChangeLayout layout() {
        return layout;
    }

    @Nullable
    PositionColumn position() {
        return metadata.position();
    }

    /** The field of the last message's key that neither its row nor the table has, if there is one. */
    @Nullable
    Cell shardField() {
        return keys.shardField();
    }

    /**
     * Writes the event that has just been read, and returns what is to be counted of it, if anything.
     *
     * @throws Outgrown if the schema must grow first
     */
    @Nullable
    Counter write(Op op, Message message, Changes<?> out) {
        noted = null;
        metadata.read(message);
        if (logMode != null) {
            logMode.write(op, out);
            return null;
        }
        KeyCheck.Verdict verdict = keys.verdict();
        if (verdict == KeyCheck.Verdict.OTHER && !context.fullBeforeImages) {
            throw keys.mismatch("Give the table the same key; or, if every update and delete has the whole earlier"
                    + " row, say so with --full-before-images.");
        }
        if (op == Op.TOMBSTONE) {
            tombstone(verdict, out);
            return noted;
        }
        for (int row = 0; event.select(row); row++) {
            if (op == Op.DELETE) {
                delete(verdict, out);
            } else {
                upsert(op, verdict, out);
            }
        }
        return noted;
    }

    private void upsert(Op op, KeyCheck.Verdict verdict, Changes<?> out) {
        Binding row = after.under(event.rowType());
        row.resolveOrGrow();
        Binding moved = null;
        boolean partial = false;
        if (op == Op.UPDATE && event.before().kind() == Cell.OBJECT) {
            Binding earlier = before.under(event.rowType());
            earlier.resolve();
            partial = updates.prepare(row, earlier);
            moved = deleteOldKey(earlier, row, out) ? earlier : null;
        } else if (op == Op.UPDATE && verdict == KeyCheck.Verdict.OTHER && !context.format.isFlat()) {
            throw keys.mismatch("The update has no before image, although --full-before-images says that it would.");
        } else if (op == Op.UPDATE) {
            partial = updates.prepare(row, null);
            toast.inspect(row);
        }
        encoder.writeKey(row, out.bytes);
        out.bytes.writeByte(ChangeLayout.UPSERT);
        Absent absent = partial ? Absent.UNCHANGED : Absent.NULL;
        boolean mayRevive = op == Op.INSERT && table.mode() == TableRules.Mode.SOFT_DELETE;
        encoder.writeValues(row, moved, mayRevive ? Absent.ALWAYS_NULL : absent, out.bytes);
        if (encoder.leftColumnsUnchanged() && (op == Op.INSERT || moved != null)) {
            noted = Counter.UNAVAILABLE_VALUES;
        }
        out.endChange();
    }

    /** Deletes the key that an update has left, if it changed the key. An earlier image may hold only what changed. */
    private boolean deleteOldKey(Binding earlier, Binding row, Changes<?> out) {
        boolean alike = true;
        boolean sameRow = true;
        // Canal and Maxwell list in the earlier image just what changed. In any other, a missing value is not known.
        boolean listsChanges = context.format.isBinlog();
        for (int i = 0; i < keyCount; i++) {
            if (!listsChanges
                    && !earlier.cell(i).hasValue()
                    && table.movingKey().contains(columns.get(i).feedName())) {
                throw earlier.converter(i)
                        .refusal(
                                "says which partition the row was in, but the update's earlier row lacks it. Have the source log every column of an update");
            }
            if (earlier.cell(i).hasValue() && !earlier.cell(i).looksLike(row.cell(i))) {
                alike = false;
                sameRow &= table.movingKey().contains(columns.get(i).feedName());
            }
        }
        if (alike) {
            return false;
        }
        ByteSink bytes = out.bytes;
        int start = bytes.size();
        for (int i = 0; i < keyCount; i++) {
            encoder.writeKeyColumn(earlier.cell(i).hasValue() ? earlier : row, i, bytes);
        }
        int end = bytes.size();
        encoder.writeKey(row, bytes);
        boolean same = Arrays.equals(bytes.array(), start, end, bytes.array(), end, bytes.size());
        bytes.resize(same ? start : end);
        if (!same && sameRow) {
            // The row has only moved to another partition, so not even a soft-delete table keeps the old one.
            encoder.endRemoval(row, out);
        } else if (!same) {
            out.changesKey = true;
            endDelete(row, Absent.ALL_UNCHANGED, false, out);
        }
        return !same;
    }

    private void delete(KeyCheck.Verdict verdict, Changes<?> out) {
        Binding row = (event.deleted() == event.after() ? after : before).under(event.rowType());
        row.resolve();
        boolean hasKey = true;
        for (int i = 0; i < keyCount; i++) {
            hasKey &= row.cell(i).hasValue();
        }
        if (hasKey || !keys.write(verdict, out.bytes)) {
            encoder.writeKey(row, out.bytes);
        }
        int orderIndex = encoder.orderIndex();
        if (orderIndex >= 0
                && columns.get(orderIndex).origin() == Column.Origin.ROW
                && event.deletesHoldFiller()
                && !context.fullBeforeImages) {
            throw row.converter(orderIndex)
                    .refusal(
                            "orders the table's changes, but a delete may hold filler in it. Order by a source position"
                                    + " such as source.position; or, if deletes have the whole earlier row, say so with"
                                    + " --full-before-images");
        }
        boolean realImage = context.fullBeforeImages || (context.format.namesTables() && !event.deletesHoldFiller());
        endDelete(row, realImage ? Absent.UNCHANGED : Absent.ALL_UNCHANGED, false, out);
    }

    /** An envelope format has sent the delete itself, so a tombstone that cannot be applied is only counted. */
    private void tombstone(KeyCheck.Verdict verdict, Changes<?> out) {
        boolean plain = context.format.isFlat();
        int orderIndex = encoder.orderIndex();
        boolean orderable = orderIndex < 0 || Metadata.isKafkas(columns.get(orderIndex));
        if (!plain
                && (!orderable
                        || verdict == KeyCheck.Verdict.OTHER
                        || event.key().isEmpty())) {
            noted = Counter.SKIPPED_TOMBSTONES;
        } else if (keys.write(verdict, out.bytes)) {
            endDelete(after.under(FeedType.UNKNOWN), Absent.ALL_UNCHANGED, !plain, out);
        } else {
            throw new Unreadable("The message is a tombstone, but its key does not give the table's key, "
                    + layout.key().stream().map(Column::name).toList() + ".");
        }
    }

    /** Ends a change whose key is written. In a soft-delete table it marks the row, which keeps its values. */
    private void endDelete(Binding row, Absent absent, boolean keepTime, Changes<?> out) {
        if (table.mode() != TableRules.Mode.SOFT_DELETE) {
            encoder.endRemoval(row, out);
            return;
        }
        metadata.mode().markDeleted(keepTime);
        out.bytes.writeByte(ChangeLayout.UPSERT);
        encoder.writeValues(row, null, absent, out.bytes);
        out.endChange();
        metadata.mode().markAlive();
    }
}
