package io.varve.internal.delta;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.storage.FileOutput;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.zip.CRC32C;

/**
 * Where new data files go, and the version that their names carry. Not thread-safe.
 *
 * @param begun the paths that have been given out
 */
public record NewFiles(Storage storage, long versionSeen, Supplier<UUID> ids, List<String> begun) {
    public NewFiles(Storage storage, long versionSeen, Supplier<UUID> ids) {
        this(storage, versionSeen, ids, new ArrayList<>());
    }

    public static NewFiles in(Log log, long versionSeen) {
        return new NewFiles(log.storage(), versionSeen, log::newId);
    }

    public String path(DataFile.Kind kind, Bucket bucket) {
        String path = DataFile.newPath(kind, bucket, versionSeen, ids.get());
        begun.add(path);
        return path;
    }

    /** Deletes the files of work that has failed, before any commit could name them. What stays is an orphan. */
    public void abandon(Exception failure) {
        try {
            storage.deleteAll(begun);
        } catch (IOException alsoFailed) {
            failure.addSuppressed(new IOException("its files stay until expiry", alsoFailed));
        }
    }

    /** Deletes files that were written for a commit which is known not to have been made. Any that is live is spared. */
    public static void discard(Log log, List<DataFile> written) {
        Set<DataFile> live =
                written.isEmpty() ? Set.of() : Set.copyOf(log.cached().files());
        try {
            log.storage()
                    .deleteAll(written.stream()
                            .filter(file -> !live.contains(file))
                            .map(DataFile::path)
                            .toList());
        } catch (IOException failure) {
            throw log.storage().failure("delete files that were not committed", failure);
        }
    }

    /** Writes a whole file durably, and returns its checksum. */
    int write(String path, ByteSink... parts) {
        CRC32C crc = new CRC32C();
        try (FileOutput out = storage.create(path)) {
            for (ByteSink part : parts) {
                crc.update(part.array(), 0, part.size());
                out.write(part.array(), 0, part.size());
            }
            out.finish();
        } catch (IOException failure) {
            throw storage.failure("write " + path, failure);
        }
        return (int) crc.getValue();
    }
}
