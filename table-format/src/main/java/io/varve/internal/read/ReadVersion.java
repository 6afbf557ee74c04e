package io.varve.internal.read;

import io.varve.error.DamagedFileException;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.history.Tags;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storage;
import java.util.function.Supplier;

/**
 * The oldest version that a read relies on. A reader holds nothing back, so expiry can delete its files under it.
 *
 * @param keptByTags whether a tag of the version keeps all that is read; a pull also needs the commits after it
 */
record ReadVersion(Storage table, long version, boolean keptByTags) {
    <T> T guard(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (VarveException failure) {
            throw explain(failure);
        }
    }

    /** What to throw for a failure of the read: the failure itself, unless it comes of the version's expiry. */
    VarveException explain(VarveException failure) {
        if (!(failure instanceof DamagedFileException || failure instanceof StorageException)) {
            return failure;
        }
        try {
            Log log = Log.open(table);
            long oldest = log.oldestVersion();
            if (version >= oldest
                    || (keptByTags
                            && new Tags(log).all().values().stream().anyMatch(tag -> tag.version() == version))) {
                return failure;
            }
            VarveException expired = new VersionExpiredException(
                    table.location(), "version %s, which expired while it was being read".formatted(version), oldest);
            expired.addSuppressed(failure);
            return expired;
        } catch (VarveException alsoFailed) {
            failure.addSuppressed(alsoFailed);
            return failure;
        }
    }
}
