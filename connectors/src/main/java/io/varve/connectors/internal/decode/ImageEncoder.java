package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.connectors.internal.decode.value.Converter;
import io.varve.connectors.internal.decode.value.Placeholder;
import io.varve.connectors.internal.decode.value.Rules;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the key and the values of a row image as the bytes of a change. Its caller decides which changes an event makes. */
final class ImageEncoder {
    private static final int UNORDERED = -1;

    /** What is written for a column that a row image lacks. */
    enum Absent {
        NULL,
        /** Null, and so is a column that the source left out as unchanged, since the key's stored row is another row. */
        ALWAYS_NULL,
        UNCHANGED,
        /** Unchanged, and so is every column of the row, whatever the image holds. */
        ALL_UNCHANGED
    }

    /** The key's columns and then the others, as a change holds them. */
    private final List<Column> columns;

    private final int keyCount;
    private final int orderIndex;

    /** The highest id among the columns that the table was made with. */
    private final int lastOriginalId;

    private final KeyCheck keys;
    private final Context context;
    private final List<Integer> unchanged = new ArrayList<>();

    ImageEncoder(ChangeLayout layout, KeyCheck keys, Context context, Rules rules) {
        this.keys = keys;
        this.context = context;
        Schema schema = layout.schema();
        columns = Stream.concat(layout.key().stream(), layout.values().stream()).toList();
        keyCount = layout.key().size();
        orderIndex = schema.orderBy().map(columns::indexOf).orElse(UNORDERED);
        lastOriginalId =
                rules.history().schemas().stream().findFirst().orElse(schema).lastColumnId();
    }

    List<Column> columns() {
        return columns;
    }

    /** The place among the {@link #columns} of the one that orders the changes. Negative if the table has none. */
    int orderIndex() {
        return orderIndex;
    }

    /** Whether the last {@link #writeValues} lacked the value of some column. */
    boolean leftColumnsUnchanged() {
        return !unchanged.isEmpty();
    }

    void writeKey(Binding row, ByteSink out) {
        for (int i = 0; i < keyCount; i++) {
            writeKeyColumn(row, i, out);
        }
    }

    /** A column that the row lacks may be one that only the message key has. */
    void writeKeyColumn(Binding row, int index, ByteSink out) {
        if (row.cell(index).isPresent() || !keys.writeColumn(index, out)) {
            row.converter(index).write(row.cell(index), out);
        }
    }

    /** A row that has {@code moved} from another key takes its unchanged values from that image, if it has them. */
    void writeValues(Binding row, @Nullable Binding moved, Absent absent, ByteSink out) {
        int header = out.size();
        out.writeByte(0);
        unchanged.clear();
        boolean partial = absent == Absent.UNCHANGED || absent == Absent.ALL_UNCHANGED;
        for (int i = keyCount, end = columns.size(); i < end; i++) {
            Cell cell = row.cell(i);
            Converter converter = row.converter(i);
            if (i == orderIndex) {
                writeOrder(row, out);
            } else if (!isUnchanged(cell, converter, partial)
                    && (absent != Absent.ALL_UNCHANGED || columns.get(i).origin() != Column.Origin.ROW)) {
                converter.writeNullable(cell, out);
            } else if (moved != null && !isUnchanged(moved.cell(i), converter, true)) {
                moved.converter(i).writeNullable(moved.cell(i), out);
            } else {
                unchanged.add(columns.get(i).id());
                out.writeByte(Values.NULL);
            }
        }
        if (absent == Absent.NULL && !unchanged.isEmpty() && mayHaveOldName(row)) {
            out.resize(header);
            writeValues(row, moved, Absent.UNCHANGED, out);
        } else if (!unchanged.isEmpty() && absent != Absent.ALWAYS_NULL) {
            byte[] values = Arrays.copyOfRange(out.array(), header + 1, out.size());
            out.resize(header);
            ChangeLayout.writeUnchanged(unchanged, out);
            out.writeRaw(values);
        }
    }

    /**
     * Whether a column that the update left unchanged was added after one that the row lacks. The source may have renamed the
     * one to the other. The value is then stored under the old name only, and must stay there for {@code alter --join}.
     */
    private boolean mayHaveOldName(Binding row) {
        int newest = unchanged.get(unchanged.size() - 1);
        return newest > lastOriginalId
                && IntStream.range(keyCount, columns.size())
                        .anyMatch(i -> columns.get(i).id() < newest
                                && columns.get(i).origin() == Column.Origin.ROW
                                && !row.cell(i).isPresent());
    }

    private boolean isUnchanged(Cell cell, Converter converter, boolean partial) {
        Placeholder placeholder = context.placeholder;
        return cell.isPresent() ? placeholder != null && placeholder.matches(cell, converter) : partial;
    }

    private void writeOrder(Binding row, ByteSink out) {
        Cell cell = row.cell(orderIndex);
        Converter converter = row.converter(orderIndex);
        if (!cell.hasValue() || isUnchanged(cell, converter, false)) {
            throw converter.refusal("orders the table's changes, but the message has no value for it");
        }
        out.writeByte(Values.PRESENT);
        converter.write(cell, out);
    }

    void endRemoval(Binding row, Changes<?> out) {
        ByteSink bytes = out.bytes;
        bytes.writeByte(ChangeLayout.DELETE);
        bytes.writeByte(0);
        for (int i = keyCount, end = columns.size(); i < end; i++) {
            if (i == orderIndex) {
                writeOrder(row, bytes);
            } else {
                bytes.writeByte(Values.NULL);
            }
        }
        out.endChange();
    }
}
