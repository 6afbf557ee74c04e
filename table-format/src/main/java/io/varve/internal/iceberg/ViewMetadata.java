package io.varve.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * What Varve needs to know of a metadata file, each of which describes one Iceberg snapshot and has no history.
 *
 * @param version the table's version at publication; 0 if another program made the snapshot
 * @param content identifies the schema and the base files; empty if another program made the snapshot
 * @param files the paths of the manifest and the manifest list; likewise
 */
record ViewMetadata(String tableId, String location, long version, String content, List<String> files) {
    private static final String VERSION = "varve.version";
    private static final String CONTENT = "varve.content";
    private static final String MANIFEST = "varve.manifest";
    private static final String LIST = "varve.manifest-list";

    static ViewMetadata parse(byte[] bytes, String name) {
        try {
            Json table = Json.parse(bytes);
            long current = table.number("current-snapshot-id", -1);
            for (Json snapshot : table.list("snapshots", Json.class)) {
                Json summary = snapshot.has("summary") ? snapshot.object("summary") : new Json();
                if (snapshot.number("snapshot-id") == current && summary.has(CONTENT)) {
                    List<String> files = List.of(summary.text(MANIFEST), summary.text(LIST));
                    return new ViewMetadata(
                            table.text("table-uuid"),
                            table.text("location"),
                            Long.parseLong(summary.text(VERSION)),
                            summary.text(CONTENT),
                            files);
                }
            }
            return new ViewMetadata(table.text("table-uuid"), table.text("location"), 0, "", List.of());
        } catch (IllegalArgumentException malformed) {
            throw new InvalidInputException(
                    "%s is not Iceberg metadata: %s. Remove its folder, and the view is published afresh."
                            .formatted(name, malformed.getMessage()),
                    malformed);
        }
    }

    /** The paths of its data files, relative to the table. A view that has lost its manifest has none. */
    List<String> dataPaths(Storage storage) throws IOException {
        byte[] manifest = files.isEmpty() ? null : storage.readIfPresent(files.get(0));
        if (manifest == null) {
            return List.of();
        }
        return Manifests.dataFiles(manifest, storage.nameOf(files.get(0))).stream()
                .map(file -> file.substring(location.length() + 1))
                .toList();
    }

    /** Differs between two snapshots of a table if their views do. */
    static String contentOf(Snapshot snapshot) {
        return snapshot.schema().id() + "-" + digestOfBases(snapshot);
    }

    boolean hasBasesOf(Snapshot snapshot) {
        return content.endsWith(digestOfBases(snapshot));
    }

    private static String digestOfBases(Snapshot snapshot) {
        String paths = bases(snapshot).stream().map(DataFile::path).collect(Collectors.joining("\n"));
        return UUID.nameUUIDFromBytes(paths.getBytes(UTF_8)).toString();
    }

    static List<DataFile> bases(Snapshot snapshot) {
        return snapshot.buckets().values().stream()
                .flatMap(files -> files.bases().stream())
                .toList();
    }

    /** Writes the manifest and the manifest list of view {@code number}, and returns its metadata file. */
    static byte[] prepare(Log log, Snapshot snapshot, String location, long number) throws IOException {
        List<DataFile> bases = bases(snapshot);
        IcebergPartitions partitions = new IcebergPartitions(snapshot, bases);
        Manifests manifests = new Manifests(location, number, snapshot.schema(), partitions, bases);
        UUID attempt = log.newId();
        String manifestPath = ViewFolder.avroPath("manifest", number, attempt);
        String listPath = ViewFolder.avroPath("snap", number, attempt);
        byte[] manifest = manifests.manifest();
        log.storage().put(manifestPath, manifest);
        log.storage().put(listPath, manifests.list(manifestPath, manifest.length));

        Json summary = new Json()
                .put("operation", "overwrite")
                .put("total-data-files", Integer.toString(bases.size()))
                .put(
                        "total-records",
                        Long.toString(bases.stream().mapToLong(DataFile::rows).sum()))
                .put("total-files-size", Long.toString(BucketFiles.bytes(bases)))
                .put("total-delete-files", "0")
                .put(VERSION, Long.toString(snapshot.version()))
                .put(CONTENT, contentOf(snapshot))
                .put(MANIFEST, manifestPath)
                .put(LIST, listPath);
        Json published = new Json()
                .put("snapshot-id", number)
                .put("sequence-number", number)
                .put("timestamp-ms", snapshot.time().toEpochMilli())
                .put("schema-id", snapshot.schema().id())
                .put("manifest-list", location + "/" + listPath)
                .put("summary", summary);
        return table(snapshot, location, partitions, published).toBytes();
    }

    private static Json table(Snapshot snapshot, String location, IcebergPartitions partitions, Json published) {
        long number = published.number("snapshot-id");
        long millis = snapshot.time().toEpochMilli();
        Schema schema = snapshot.schema();
        return new Json()
                .put("format-version", 2)
                .put("table-uuid", snapshot.tableId())
                .put("location", location)
                .put("last-sequence-number", number)
                .put("last-updated-ms", millis)
                .put("last-column-id", schema.lastColumnId())
                .put("current-schema-id", schema.id())
                .put("schemas", List.of(IcebergTypes.schema(schema)))
                .put("default-spec-id", 0)
                .put("partition-specs", List.of(new Json().put("spec-id", 0).put("fields", partitions.specFields())))
                .put("last-partition-id", partitions.lastFieldId())
                .put("default-sort-order-id", 0)
                .put("sort-orders", List.of(new Json().put("order-id", 0).put("fields", List.of())))
                // Iceberg's own clean-up would take the log and the deltas for orphans.
                .put("properties", Map.of("gc.enabled", "false"))
                .put("current-snapshot-id", number)
                .put(
                        "refs",
                        Map.of("main", new Json().put("snapshot-id", number).put("type", "branch")))
                .put("snapshots", List.of(published))
                .put(
                        "snapshot-log",
                        List.of(new Json().put("snapshot-id", number).put("timestamp-ms", millis)));
    }
}
