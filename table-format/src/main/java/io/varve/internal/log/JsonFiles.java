package io.varve.internal.log;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.Json;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the small JSON files that are kept beside a log, such as a consumer's. */
public final class JsonFiles {
    public static final String SUFFIX = ".json";

    private JsonFiles() {}

    /** The names of the JSON files in a folder, without their suffix. */
    public static List<String> names(Storage storage, String folder) throws IOException {
        return storage.list(folder).stream()
                .map(Storage.Entry::name)
                .filter(name -> name.endsWith(SUFFIX))
                .map(name -> name.substring(0, name.length() - SUFFIX.length()))
                .toList();
    }

    /** Null if the file is absent. One that {@code decode} cannot read is a {@link DamagedFileException}. */
    public static <T> @Nullable T read(Storage storage, String path, Function<Json, T> decode) throws IOException {
        byte[] bytes = storage.readIfPresent(path);
        try {
            return bytes == null ? null : decode.apply(Json.parse(bytes));
        } catch (IllegalArgumentException unreadable) {
            throw new DamagedFileException(storage.nameOf(path), String.valueOf(unreadable.getMessage()), unreadable);
        }
    }
}
