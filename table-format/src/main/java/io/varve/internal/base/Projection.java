package io.varve.internal.base;

import io.varve.internal.change.Derivation;
import io.varve.internal.change.Transcoder;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Vector;
import io.varve.schema.Column;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Copies rows that are in a file's own columns and types into a batch of a later schema's. */
final class Projection {
    private final Batch batch;

    /** For each of the batch's columns, the file's vector; null for a column that is newer than the file. */
    private final @Nullable Vector[] sources;

    /** For each of the batch's columns, how its values change, if they cannot just be copied. */
    private final Transcoder.@Nullable Rewrite[] rewrites;

    private final ByteSink before = new ByteSink();
    private final ByteSink after = new ByteSink();
    private final ByteSource source = new ByteSource();

    /** For each of the batch's columns, how it is derived, if it was converted, filled or joined since the file. */
    private final @Nullable Derivation[] derivations;

    private final Map<Integer, Vector> storedById = new HashMap<>();
    private final Derivation.Input input = this::storedValue;
    private int row;

    /** The ids of the stored columns that it takes to read {@code columns}. */
    static Set<Integer> inputs(List<Column> columns, Map<Integer, Derivation> derived) {
        Set<Integer> ids = new HashSet<>();
        for (Column column : columns) {
            Derivation derivation = derived.get(column.id());
            ids.addAll(derivation == null ? Set.of(column.id()) : derivation.inputs());
        }
        return ids;
    }

    Projection(Batch stored, List<Column> columns, Map<Integer, Derivation> derived) {
        derivations = columns.stream().map(column -> derived.get(column.id())).toArray(Derivation[]::new);
        for (int i = 0; i < stored.columns().size(); i++) {
            storedById.put(stored.columns().get(i).id(), stored.vector(i));
        }
        batch = new Batch(columns);

        sources = new Vector[columns.size()];
        rewrites = new Transcoder.Rewrite[columns.size()];
        for (int i = 0; i < sources.length; i++) {
            Vector from = derivations[i] == null ? storedById.get(columns.get(i).id()) : null;
            Vector to = batch.vector(i);
            sources[i] = from;
            if (from != null && (to.type().kind().isNested() || from.getClass() != to.getClass())) {
                rewrites[i] = Transcoder.widening(from.type(), to.type());
            }
        }
    }

    /** The stored rows {@code start} up to {@code end}. The next call overwrites the batch. */
    Batch rows(int start, int end) {
        batch.clear();
        for (int i = 0; i < sources.length; i++) {
            Derivation derivation = derivations[i];
            if (derivation == null) {
                copy(sources[i], rewrites[i], start, end, batch.vector(i));
            } else {
                derive(derivation, start, end, batch.vector(i));
            }
        }
        return batch;
    }

    /** Empties the batch, which may hold a large row. */
    void clear() {
        batch.clear();
        before.clear();
        after.clear();
    }

    private void derive(Derivation derivation, int start, int end, Vector to) {
        for (row = start; row < end; row++) {
            ByteSource value = derivation.value(input);
            if (value == null) {
                to.appendNull();
            } else {
                to.decode(value);
            }
        }
    }

    private @Nullable ByteSource storedValue(int columnId) {
        Vector vector = storedById.get(columnId);
        if (vector == null || vector.isNull(row)) {
            return null;
        }
        vector.encode(row, before.clear());
        return source.reset(before.array(), 0);
    }

    private void copy(@Nullable Vector from, Transcoder.@Nullable Rewrite rewrite, int start, int end, Vector to) {
        if (from != null && rewrite == null) {
            to.appendRange(from, start, end);
            return;
        }
        for (int i = start; i < end; i++) {
            if (from == null || rewrite == null || from.isNull(i)) {
                to.appendNull();
            } else {
                from.encode(i, before.clear());
                rewrite.rewrite(source.reset(before.array(), 0), after.clear());
                to.decode(source.reset(after.array(), 0));
            }
        }
    }
}
