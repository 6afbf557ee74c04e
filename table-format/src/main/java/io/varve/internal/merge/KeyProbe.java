package io.varve.internal.merge;

import io.varve.internal.change.BatchCodec;
import io.varve.internal.change.Change;
import io.varve.internal.change.Fold;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.delta.RunReader;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.schema.Column;
import java.io.Closeable;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds what a bucket holds for single keys, reading only the pages and blocks that may have them. Quickest when keys ascend. */
public final class KeyProbe implements Closeable {
    private final ReadContext context;
    private final BucketFiles files;
    private final List<Column> columns;
    private final Runs runs;
    private final RunReader tombstones;
    private final BatchCodec codec;
    private final Change row = new Change();
    private @Nullable DataFile baseFile;
    private @Nullable BaseRows base;
    private @Nullable Batch batch;

    /** Keys must be within {@code range}. */
    public KeyProbe(ReadContext context, BucketFiles files, KeyRange range) {
        this(context, files, range, context.layout().schema().columns());
    }

    /** Reads only some columns of the bases, among them the key and the order-by column. The others come as null. */
    public KeyProbe(ReadContext context, BucketFiles files, KeyRange range, List<Column> columns) {
        this.columns = columns;
        this.context = context;
        this.files = files;
        codec = new BatchCodec(context.layout(), columns);
        tombstones = new RunReader(context, files.tombstones(), -1);
        runs = new Runs(context, files, range);
    }

    /** Applies the past of the fold's key. The fold then holds its row, the delete that removed it, or nothing. */
    public void foldInto(Fold fold) {
        byte[] key = fold.result().key.toArray();
        if (findInBase(key, fold.result().key)) {
            fold.apply(row);
        } else if (tombstones.find(key)) {
            fold.apply(tombstones.change());
        }
        for (RunReader run : runs.readers()) {
            for (boolean found = run.find(key); found; found = run.isAt(key)) {
                fold.apply(run.change());
                run.next();
            }
        }
    }

    private boolean findInBase(byte[] key, ByteSink sought) {
        BaseRows rows = baseHolding(key);
        if (rows == null) {
            return false;
        }
        Batch current = batch;
        if (current == null || rows.compare(0, sought) > 0 || rows.compare(current.size() - 1, sought) < 0) {
            batch = null;
            rows.seek(key);
            do {
                current = rows.next();
            } while (current != null && rows.compare(current.size() - 1, sought) < 0);
            batch = current;
        }
        int found = current == null ? -1 : rows.search(0, current.size(), sought);
        if (current != null && found >= 0) {
            codec.encode(current, found, row);
        }
        return found >= 0;
    }

    private @Nullable BaseRows baseHolding(byte[] key) {
        for (DataFile file : files.bases()) {
            if (Arrays.compareUnsigned(key, file.lastKey()) > 0) {
                continue;
            }
            if (Arrays.compareUnsigned(key, file.firstKey()) < 0) {
                break;
            }
            if (!file.equals(baseFile)) {
                closeBase();
                base = new BaseRows(context, file, columns);
                baseFile = file;
            }
            return base;
        }
        return null;
    }

    private void closeBase() {
        if (base != null) {
            base.close();
        }
        base = null;
        baseFile = null;
        batch = null;
    }

    @Override
    public void close() {
        try (runs;
                tombstones) {
            closeBase();
        }
    }
}
