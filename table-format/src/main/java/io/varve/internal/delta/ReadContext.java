package io.varve.internal.delta;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.Migration;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.PageCache;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import java.util.List;
import java.util.function.Function;

/**
 * What reading any of a table's files takes.
 *
 * @param storages where each file is
 * @param schemas the table's schemas by id
 * @param layout the schema to read in, which no file's is later than
 * @param cache where lookups keep decompressed pages and key filters
 */
public record ReadContext(
        Function<DataFile, Storage> storages, List<Schema> schemas, ChangeLayout layout, PageCache cache) {
    public ReadContext(Function<DataFile, Storage> storages, List<Schema> schemas, ChangeLayout layout) {
        this(storages, schemas, layout, PageCache.NONE);
    }

    public static ReadContext of(Storage storage, Snapshot snapshot) {
        return new ReadContext(file -> storage, snapshot.schemas(), new ChangeLayout(snapshot.schema()));
    }

    /** The migration from a file's schema to the schema that is being read. */
    public Migration migration(DataFile file) {
        return Migration.of(schemas, file.schemaId(), layout.schema());
    }

    public ReadContext caching(PageCache shared) {
        return new ReadContext(storages, schemas, layout, shared);
    }

    public ReadContext from(Storage storage) {
        return new ReadContext(file -> storage, schemas, layout);
    }
}
