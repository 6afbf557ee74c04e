package io.varve.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.DamagedFileException;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A table's {@code metadata} folder. Each file's name has the number of the publication that wrote it. */
record ViewFolder(Storage storage) {
    private static final String FOLDER = IcebergView.FOLDER;
    static final String HINT = FOLDER + "/version-hint.text";
    private static final Pattern NAME = Pattern.compile(
            "v(\\d{1,18})\\.metadata\\.json"
                    + "|(?:manifest|snap|patch|deletes)-(\\d{1,18})-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\\.(?:avro|parquet)");

    static String metadataPath(long number) {
        return FOLDER + "/v" + number + ".metadata.json";
    }

    /** The number in a file's name, or 0 if the name is not one that a publication gives. */
    static long numberOf(String path) {
        Matcher name = NAME.matcher(DataFile.nameOf(path));
        return name.matches() ? Long.parseLong(Objects.requireNonNullElse(name.group(1), name.group(2))) : 0;
    }

    static boolean isMetadata(String path) {
        return path.endsWith(".json") && numberOf(path) > 0;
    }

    /**
     * The newest publication. The folder may hold a day's worth of files, so this reads on from the hint, and lists the
     * folder only if the hint names no file.
     */
    ViewMetadata newest(long hint) throws IOException {
        ViewMetadata view = hint == 0 ? null : read(hint);
        while (view == null) {
            long listed = list().stream()
                    .map(Storage.Entry::name)
                    .filter(ViewFolder::isMetadata)
                    .mapToLong(ViewFolder::numberOf)
                    .max()
                    .orElse(0);
            if (listed == 0) {
                return ViewMetadata.unknown(0);
            }
            view = read(listed);
        }
        for (ViewMetadata next; (next = read(view.number() + 1)) != null; ) {
            view = next;
        }
        return view;
    }

    List<Storage.Entry> list() throws IOException {
        return storage.list(FOLDER).stream().filter(entry -> !entry.folder()).toList();
    }

    @Nullable
    ViewMetadata read(long number) throws IOException {
        byte[] bytes = storage.readIfPresent(metadataPath(number));
        return bytes == null ? null : ViewMetadata.parse(number, bytes);
    }

    /** Reads a file that the view names. */
    byte[] readNamed(String path) throws IOException {
        byte[] bytes = storage.readIfPresent(path);
        if (bytes == null) {
            throw new DamagedFileException(storage.nameOf(path), "it is missing");
        }
        return bytes;
    }

    /** Writes a metadata file unless its number is taken. Returns false if it is certain that another publisher won. */
    boolean claim(long number, byte[] metadata) throws IOException {
        String path = metadataPath(number);
        if (storage.putIfAbsent(path, metadata)) {
            return true;
        }
        byte[] winner = storage.readIfPresent(path);
        if (winner == null) {
            throw new IOException("the store refuses " + path + " as present, and yet cannot read it");
        }
        return Arrays.equals(winner, metadata);
    }

    /** The publication at which readers start, or 0. */
    long readHint() throws IOException {
        byte[] bytes = storage.readIfPresent(HINT);
        String text = bytes == null ? "" : new String(bytes, UTF_8);
        return text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
    }

    void writeHint(long number) throws IOException {
        storage.put(HINT, Long.toString(number).getBytes(UTF_8));
    }
}
