package io.varve.internal.base;

import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.BytesVector;
import io.varve.internal.encoding.Values;
import io.varve.internal.encoding.Vector;
import io.varve.schema.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Converts between a column's rows and the pages of its primitives. A primitive column is its own page and converts in
 * place. A nested one is taken apart from its Avro bytes into levels and values, and put together again.
 */
final class ColumnPages {
    private final Field column;
    private final Vector rows;
    private final List<Page> pages = new ArrayList<>();

    /** For each page, the next entry of levels and the next value to assemble. */
    private final int[] nextEntry;

    private final int[] nextValue;

    ColumnPages(Field column, Vector rows) {
        this.column = column;
        this.rows = rows;
        for (Field leaf : column.leaves()) {
            pages.add(new Page(leaf, column.isLeaf() ? rows : Vector.of(leaf.type())));
        }
        nextEntry = new int[pages.size()];
        nextValue = new int[pages.size()];
    }

    List<Page> pages() {
        return pages;
    }

    /** Fills the pages from the rows, which it may overwrite. Returns how many rows are null. */
    int shred() {
        int count = rows.size();
        if (column.isLeaf()) {
            pages.get(0).removeNulls();
            return count - rows.size();
        }
        pages.forEach(Page::clear);
        BytesVector nested = (BytesVector) rows;
        ByteSource in = new ByteSource();
        int nulls = 0;
        for (int row = 0; row < count; row++) {
            if (nested.isNull(row)) {
                nulls++;
                addLevels(column, 0, 0);
            } else {
                shredValue(column, in.reset(nested.data().array(), nested.offsets()[row]), 0);
            }
        }
        return nulls;
    }

    private void shredValue(Field field, ByteSource in, int repetition) {
        if (field.isLeaf()) {
            addLevels(field, repetition, field.definition());
            pages.get(pageOf(field)).values.decode(in);
        } else if (field.type().kind() == DataType.Kind.ROW) {
            shredChildren(field, in, repetition);
        } else {
            boolean empty = true;
            for (int count = in.readInt(); count != 0; count = in.readInt()) {
                for (int i = 0; i < count; i++) {
                    shredChildren(field, in, empty ? repetition : field.repetition() + 1);
                    empty = false;
                }
            }
            if (empty) {
                addLevels(field, repetition, field.definition());
            }
        }
    }

    private void shredChildren(Field field, ByteSource in, int repetition) {
        for (Field child : field.children()) {
            if (child.required() || in.readPresence()) {
                shredValue(child, in, repetition);
            } else {
                addLevels(child, repetition, child.definition() - 1);
            }
        }
    }

    private void addLevels(Field field, int repetition, int definition) {
        for (int leaf = field.firstLeaf(); leaf < field.endLeaf(); leaf++) {
            Page page = pages.get(leaf - column.firstLeaf());
            page.repetitions.add(repetition);
            page.definitions.add(definition);
        }
    }

    /** Replaces the rows with the {@code count} that the pages hold. */
    void assemble(int count) {
        if (column.isLeaf()) {
            pages.get(0).restoreNulls(count);
            return;
        }
        Arrays.fill(nextEntry, 0);
        Arrays.fill(nextValue, 0);
        BytesVector nested = (BytesVector) rows;
        nested.resize(0);
        for (int row = 0; row < count; row++) {
            if (definitionAt(column) == 0) {
                skipEntry(column);
                nested.appendNull();
            } else {
                assembleValue(column, nested.data());
                nested.endValue();
            }
        }
    }

    private void assembleValue(Field field, ByteSink out) {
        if (field.isLeaf()) {
            int page = pageOf(field);
            pages.get(page).values.encode(nextValue[page]++, out);
            nextEntry[page]++;
        } else if (field.type().kind() == DataType.Kind.ROW) {
            assembleChildren(field, out);
        } else {
            if (definitionAt(field) == field.definition()) {
                skipEntry(field);
            } else {
                int count = elementsAt(field);
                out.writeLong(count);
                for (int i = 0; i < count; i++) {
                    assembleChildren(field, out);
                }
            }
            out.writeByte(0);
        }
    }

    private void assembleChildren(Field field, ByteSink out) {
        for (Field child : field.children()) {
            if (definitionAt(child) < child.definition()) {
                skipEntry(child);
                out.writeByte(Values.NULL);
                continue;
            }
            if (!child.required()) {
                out.writeByte(Values.PRESENT);
            }
            assembleValue(child, out);
        }
    }

    /** The length of the array or map that comes next, which is not empty. */
    private int elementsAt(Field field) {
        PackedInts repetitions = pages.get(pageOf(field)).repetitions;
        int[] levels = repetitions.array();
        int count = 1;
        for (int i = nextEntry[pageOf(field)] + 1; i < repetitions.size() && levels[i] > field.repetition(); i++) {
            if (levels[i] == field.repetition() + 1) {
                count++;
            }
        }
        return count;
    }

    private int definitionAt(Field field) {
        return pages.get(pageOf(field)).definitions.array()[nextEntry[pageOf(field)]];
    }

    private void skipEntry(Field field) {
        for (int leaf = field.firstLeaf(); leaf < field.endLeaf(); leaf++) {
            nextEntry[leaf - column.firstLeaf()]++;
        }
    }

    private int pageOf(Field field) {
        return field.firstLeaf() - column.firstLeaf();
    }
}
