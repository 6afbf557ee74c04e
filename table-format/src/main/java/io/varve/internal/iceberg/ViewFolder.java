package io.varve.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One listing of a table's {@code metadata} folder. Each file of the view has the view's number in its name. */
final class ViewFolder {
    private static final String FOLDER = IcebergView.FOLDER;
    private static final String HINT = FOLDER + "/version-hint.text";
    private static final Pattern METADATA = Pattern.compile(FOLDER + "/v(\\d{1,18})\\.metadata\\.json");
    private static final Pattern AVRO = Pattern.compile(
            FOLDER + "/(?:manifest|snap)-(\\d{1,18})-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\\.avro");

    /** An Iceberg reader that holds a table open walks from the view that it knows to the newest. */
    static final int KEPT_VIEWS = 20;

    private final Storage storage;
    private final Set<String> paths;

    ViewFolder(Storage storage) throws IOException {
        this.storage = storage;
        paths = storage.list(FOLDER).stream()
                .map(entry -> FOLDER + "/" + entry.name())
                .collect(Collectors.toSet());
    }

    static String metadataPath(long number) {
        return FOLDER + "/v" + number + ".metadata.json";
    }

    static String avroPath(String kind, long number, UUID attempt) {
        return FOLDER + "/" + kind + "-" + number + "-" + attempt + ".avro";
    }

    /** The highest view's number, or 0. */
    long newest() {
        return paths.stream().mapToLong(path -> numberIn(METADATA, path)).max().orElse(0);
    }

    private static long numberIn(Pattern pattern, String path) {
        Matcher matcher = pattern.matcher(path);
        return matcher.matches() ? Long.parseLong(matcher.group(1)) : 0;
    }

    boolean holds(List<String> files) {
        return paths.containsAll(files);
    }

    @Nullable
    ViewMetadata read(long number) throws IOException {
        String path = metadataPath(number);
        byte[] bytes = storage.readIfPresent(path);
        return bytes == null ? null : ViewMetadata.parse(bytes, storage.nameOf(path));
    }

    /** The view at which readers start, or 0. */
    long readHint() throws IOException {
        byte[] bytes = storage.readIfPresent(HINT);
        String text = bytes == null ? "" : new String(bytes, UTF_8);
        return text.matches("\\d{1,18}") ? Long.parseLong(text) : 0;
    }

    void writeHint(long number) throws IOException {
        storage.put(HINT, Long.toString(number).getBytes(UTF_8));
    }

    /** The manifests and manifest lists by their view's number, those of failed attempts included. */
    SortedMap<Long, List<String>> manifests() {
        return paths.stream()
                .filter(AVRO.asMatchPredicate())
                .collect(Collectors.groupingBy(path -> numberIn(AVRO, path), TreeMap::new, Collectors.toList()));
    }

    /** Deletes the files of old views, and what failed attempts at them left. */
    void deleteOld() throws IOException {
        long lastOld = newest() - KEPT_VIEWS;
        for (String path : paths) {
            long number = Math.max(numberIn(METADATA, path), numberIn(AVRO, path));
            if (number > 0 && number <= lastOld) {
                storage.delete(path);
            }
        }
    }
}
