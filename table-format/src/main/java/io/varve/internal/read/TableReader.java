package io.varve.internal.read;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import java.util.List;

/** Opens splits for reading in one schema. Thread-safe; what it opens is not. */
public final class TableReader {
    private final ReadContext context;

    /** Reads in the snapshot's schema: its own splits, or those of any earlier snapshot. */
    public TableReader(Storage storage, Snapshot snapshot) {
        this(ReadContext.of(storage, snapshot));
    }

    public TableReader(ReadContext context) {
        this.context = context;
    }

    public ChangeLayout layout() {
        return context.layout();
    }

    /** {@code columns} are distinct columns of the schema. */
    public SplitScan scan(Split split, List<Column> columns) {
        return new SplitScan(context, split, columns);
    }

    public PullCursor pull(PullSplit split) {
        BucketFiles after = split.after();
        return after == null ? new DeltaPull(context, split) : new SnapshotPull(context, split, after);
    }

    /** {@code snapshot} is no later than the schema that is read in. */
    public KeyReader lookup(Snapshot snapshot) {
        return new KeyReader(context, snapshot);
    }
}
