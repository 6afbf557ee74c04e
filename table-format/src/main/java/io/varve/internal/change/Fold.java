package io.varve.internal.change;

import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import java.util.Set;

/**
 * The fold of one key's changes, which defines a table. It holds one change however many it is given. Not thread-safe.
 *
 * <p>{@link #apply} is for callers that have given it the key's whole past. Those that hold only a stretch of it must
 * ask {@link #absorbs} first.
 */
public final class Fold {
    private final ChangeLayout layout;
    private final Change result = new Change();
    private final ByteSource in = new ByteSource();
    private final ByteSource earlier = new ByteSource();
    private final ByteSink otherOrder = new ByteSink(0);
    private ByteSink held = new ByteSink();
    private ByteSink spare = new ByteSink();
    private ByteSink heldOrder = new ByteSink();
    private ByteSink order = new ByteSink();
    private boolean empty = true;

    /** The places of the columns that order the held change, and the one that was last compared with it. */
    private int heldOrderIndex;

    private int orderIndex;

    public Fold(ChangeLayout layout) {
        this.layout = layout;
    }

    /** Starts on a key. */
    public void reset(ByteSink key) {
        result.key.clear().writeRaw(key);
        release();
    }

    /** Forgets the held change, which may be a large one. */
    public void release() {
        empty = true;
        if (held.clear().array() != result.bytes) {
            result.bytes = held.array();
            in.release();
            earlier.release();
        }
    }

    public boolean isEmpty() {
        return empty;
    }

    /** Whether the changes so far leave a row, as opposed to nothing or a delete. */
    public boolean hasRow() {
        return !empty && !result.isDelete();
    }

    /** What the changes so far come to. Columns that are still unchanged hold null. */
    public Change result() {
        return result;
    }

    /**
     * Whether the held change and {@code next} can be folded into one change that has the same effect on any earlier
     * row. Under order-by that is not so if {@code next} is partial, since the earlier row may beat the held change and
     * still lose to {@code next}. Nor is it so if the two are judged by different orders.
     */
    public boolean absorbs(Change next) {
        if (!empty && layout.reordered()) {
            boolean lost = loses(next);
            return orderIndex == heldOrderIndex
                    ? lost || !next.isPartial()
                    : orderIndex == ChangeLayout.NO_ORDER && !next.isPartial();
        }
        return empty || !layout.ordered() || !next.isPartial() || loses(next);
    }

    /** Folds a change in. Returns false if it lost under order-by. */
    public boolean apply(Change next) {
        if (layout.ordered()) {
            if (loses(next)) {
                return false;
            }
            ByteSink beaten = heldOrder;
            heldOrder = order;
            order = beaten;
            heldOrderIndex = orderIndex;
        }
        if (empty || !next.isPartial()) {
            held.clear().writeRaw(next.bytes, next.start, next.end - next.start);
        } else {
            fillUnchanged(next);
        }
        result.pointAt(held, next.body - next.start);
        result.stamp = next.stamp;
        empty = false;
        return true;
    }

    /** Whether {@code next} has a lower value than the held change. Only for a layout that has order-by. */
    public boolean loses(Change next) {
        orderIndex = layout.readOrder(next, in, order);
        if (empty || orderIndex == ChangeLayout.NO_ORDER) {
            return false;
        }
        boolean hasValue = orderIndex == heldOrderIndex || layout.readValue(result, orderIndex, in, otherOrder);
        return hasValue && order.compare(orderIndex == heldOrderIndex ? heldOrder : otherOrder) < 0;
    }

    /** A partial change after a delete becomes a full row with nulls, even in a column that ordered the delete. */
    private void fillUnchanged(Change next) {
        Set<Integer> unchanged = ChangeLayout.readUnchanged(in.reset(next.bytes, next.body + 1));
        Set<Integer> still = ChangeLayout.readUnchanged(earlier.reset(result.bytes, result.body + 1));
        still.retainAll(unchanged);
        ByteSink out = spare.clear();
        out.writeRaw(next.bytes, next.start, next.body + 1 - next.start);
        ChangeLayout.writeUnchanged(still, out);
        for (Column column : layout.values()) {
            boolean keep = unchanged.contains(column.id());
            ByteSource chosen = keep ? earlier : in;
            int start = chosen.position();
            in.skipNullable(column.type());
            earlier.skipNullable(column.type());
            if (keep && result.isDelete()) {
                out.writeByte(Values.NULL);
            } else {
                out.writeRaw(chosen.array(), start, chosen.position() - start);
            }
        }
        spare = held.clear();
        held = out;
    }
}
