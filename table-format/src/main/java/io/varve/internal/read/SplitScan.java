package io.varve.internal.read;

import io.varve.error.VarveException;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.encoding.Batch;
import io.varve.internal.log.DataFile;
import io.varve.internal.merge.Overlay;
import io.varve.schema.Column;
import java.io.Closeable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of one split, in key order. */
public final class SplitScan implements Closeable {
    private final Overlay overlay;
    private final Split split;
    private final List<KeyRange> stretches;
    private final ReadVersion read;
    private int started;

    SplitScan(ReadContext context, Split split, List<Column> columns, ReadVersion read) {
        this.read = read;
        this.split = split;
        stretches = Splits.stretches(split.files().bases());
        overlay = read.guard(() -> new Overlay(context, split.files(), split.range(), columns, outcome -> {}));
    }

    /** The next rows, valid until the next call; null at the end. The batch has the wanted columns first, and maybe more. */
    public @Nullable Batch next() {
        try {
            return nextBatch();
        } catch (VarveException failure) {
            throw read.explain(failure);
        }
    }

    private @Nullable Batch nextBatch() {
        Batch batch = started == 0 ? null : overlay.next();
        while (batch == null && started < stretches.size()) {
            List<DataFile> bases = split.files().bases();
            overlay.start(stretches.get(started).intersect(split.range()), bases.isEmpty() ? null : bases.get(started));
            started++;
            batch = overlay.next();
        }
        return batch;
    }

    @Override
    public void close() {
        overlay.close();
    }
}
