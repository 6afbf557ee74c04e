package io.varve.internal.log;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Json;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/** Maps file entries and buckets to JSON and back. */
public final class FileCodec {
    private FileCodec() {}

    public static Json toJson(Bucket bucket) {
        return new Json()
                .put("partition", bucket.partition().isEmpty() ? null : bucket.partition())
                .put("bucket", bucket.index())
                .put("bucketCount", bucket.count());
    }

    public static Bucket bucket(Json json) {
        return new Bucket(
                Objects.requireNonNullElse(json.optionalText("partition"), ""),
                json.integer("bucket"),
                json.integer("bucketCount"));
    }

    public static Json toJson(DataFile file) {
        Json json = toJson(file.bucket())
                .put("kind", file.kind().label())
                .put("path", file.path())
                .put("schemaId", file.schemaId())
                .put("rows", file.rows())
                .put("bytes", file.bytes())
                .put("crc32c", Integer.toUnsignedLong(file.crc32c()))
                .put("firstKey", file.firstKey())
                .put("lastKey", file.lastKey());
        if (file.kind() == DataFile.Kind.BASE) {
            return json.put(
                    "ranges",
                    file.ranges().stream()
                            .map(range -> new Json()
                                    .put("id", range.columnId())
                                    .put("nulls", range.nulls())
                                    .put("lower", range.lower())
                                    .put("upper", range.upper()))
                            .toList());
        }
        DataFile.Run run = file.run();
        return json.put("headerBytes", file.headerBytes())
                .put("partialRows", file.partialRows())
                .put("firstVersion", run.firstVersion())
                .put("ordinal", run.ordinal())
                .put("lastVersion", run.lastVersion())
                .put("firstMillis", run.firstMillis());
    }

    public static DataFile fromJson(Json json) {
        String path = json.text("path");
        if (!DataFile.isInsideTable(path)) {
            throw new IllegalArgumentException("it names " + path + ", which is outside the table");
        }
        DataFile.Run run = json.has("firstVersion")
                ? new DataFile.Run(
                        json.number("firstVersion"),
                        json.integer("ordinal"),
                        json.number("lastVersion"),
                        json.number("firstMillis"))
                : DataFile.Run.NONE;
        List<ColumnRange> ranges = json.objects(
                "ranges",
                range -> new ColumnRange(
                        range.integer("id"),
                        range.number("nulls"),
                        range.has("lower") ? range.bytes("lower") : null,
                        range.has("upper") ? range.bytes("upper") : null));
        return new DataFile(
                DataFile.Kind.valueOf(json.text("kind").toUpperCase(Locale.ROOT)),
                path,
                bucket(json),
                json.integer("schemaId"),
                json.number("rows"),
                json.number("bytes"),
                json.integer("crc32c"),
                json.bytes("firstKey"),
                json.bytes("lastKey"),
                (int) json.number("headerBytes", 0),
                json.number("partialRows", 0),
                run,
                ranges);
    }

    public static List<Json> toJson(List<DataFile> files) {
        return files.stream().map(FileCodec::toJson).toList();
    }
}
