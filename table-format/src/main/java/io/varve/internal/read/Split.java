package io.varve.internal.read;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyRange;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.FileCodec;
import java.io.Serializable;
import java.util.stream.Stream;

/** A key range of one bucket, with the files that it needs. Its rows come in key order, the same each time. */
public record Split(Bucket bucket, KeyRange range, BucketFiles files) implements Serializable {
    /** An upper bound on its rows. */
    public long rows() {
        return Stream.concat(files.bases().stream(), files.deltas().stream())
                .mapToLong(DataFile::rows)
                .sum();
    }

    public Json toJson() {
        return FileCodec.toJson(bucket)
                .put("lower", range.lower())
                .put("upper", range.upper())
                .put(
                        "files",
                        new Json()
                                .put("foldedThrough", files.foldedThrough())
                                .put("files", FileCodec.toJson(files.all())));
    }

    public static Split fromJson(Json json) {
        Json files = json.object("files");
        return new Split(
                FileCodec.bucket(json),
                new KeyRange(json.bytes("lower"), json.has("upper") ? json.bytes("upper") : null),
                BucketFiles.of(files.objects("files", FileCodec::fromJson), files.number("foldedThrough")));
    }
}
