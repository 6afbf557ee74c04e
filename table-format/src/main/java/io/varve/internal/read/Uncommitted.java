package io.varve.internal.read;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.internal.write.Write;
import java.util.List;
import java.util.Set;

/** A snapshot with deltas laid over it that are in another store and will never be committed. */
public record Uncommitted(Snapshot snapshot, TableReader reader) {
    /** {@code deltas} are in {@code scratch}, placed after the snapshot's version, and in no later schema than its. */
    public static Uncommitted over(Storage storage, Snapshot committed, Storage scratch, List<DataFile> deltas) {
        List<DataFile> placed = Write.placed(deltas, committed.version() + 1, 0);
        Set<DataFile> elsewhere = Set.copyOf(placed);
        Snapshot snapshot = committed.with(Edit.of(Edit.Kind.WRITE).add(placed).build());
        return new Uncommitted(
                snapshot,
                new TableReader(
                        storage,
                        committed.version(),
                        new ReadContext(
                                file -> elsewhere.contains(file) ? scratch : storage,
                                snapshot.schemas(),
                                new ChangeLayout(snapshot.schema()))));
    }
}
