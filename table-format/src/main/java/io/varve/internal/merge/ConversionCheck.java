package io.varve.internal.merge;

import io.varve.internal.change.LostValueException;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Checks that every value in some files can be converted to a later schema. One instance serves all the attempts at a
 * commit, and reads a file again only if the schemas have changed. A slow retry would keep losing to other writers.
 */
public final class ConversionCheck {
    private final Storage storage;
    private final Set<DataFile> passed = new HashSet<>();
    private List<Schema> checkedIn = List.of();

    public ConversionCheck(Storage storage) {
        this.storage = storage;
    }

    /**
     * Files that no conversion could harm are not read.
     *
     * @throws LostValueException for the first value that the last of the schemas cannot hold
     */
    public void require(List<Schema> schemas, Collection<DataFile> files) {
        if (!schemas.equals(checkedIn)) {
            passed.clear();
            checkedIn = schemas;
        }
        for (DataFile file : files) {
            if (file.kind() != DataFile.Kind.REJECT
                    && file.schemaId() < schemas.size() - 1
                    && !passed.contains(file)
                    && FileChanges.toLast(schemas, file).mayLoseValues()) {
                FileChanges.convert(storage, schemas, file, change -> {});
                passed.add(file);
            }
        }
    }
}
