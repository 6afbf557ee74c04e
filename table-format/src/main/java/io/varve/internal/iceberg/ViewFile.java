package io.varve.internal.iceberg;

import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Words;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.FileCodec;
import java.util.Objects;

/**
 * A Parquet file that an Iceberg snapshot names.
 *
 * @param file its size, keys and ranges; a delete file has the bucket and the keys of the file that it serves
 * @param sequence the publication that first named it, which is its Iceberg sequence number for life
 * @param subject for a base, the path of the table's base, of which {@code file} may be a converted copy; for a delete
 *     file, the path of the file that it serves; for a patch, its own path
 */
record ViewFile(Role role, DataFile file, long sequence, String subject) {
    /** Each role has manifests of its own, so those of the bases outlive the commits that only add patches. */
    enum Role {
        BASE,
        PATCH,
        DELETES
    }

    /** Whether the view wrote it, as opposed to a compaction. */
    boolean isOwn() {
        return file.path().startsWith(IcebergView.FOLDER + "/");
    }

    Json toJson() {
        return FileCodec.toJson(file)
                .put("role", Words.of(role))
                .put("sequence", sequence)
                .put("subject", subject.equals(file.path()) ? null : subject);
    }

    static ViewFile fromJson(Json json) {
        DataFile file = FileCodec.fromJson(json);
        return new ViewFile(
                Words.read(Role.class, json.text("role")),
                file,
                json.number("sequence"),
                Objects.requireNonNullElse(json.optionalText("subject"), file.path()));
    }
}
