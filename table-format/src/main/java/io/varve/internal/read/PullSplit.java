package io.varve.internal.read;

import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.FileCodec;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The net changes of one bucket between two versions.
 *
 * @param before the bucket at the earlier version; left empty where the pull has no need of it
 * @param written the deltas that were written in between
 * @param after the bucket at the later version, if the two must be compared because the deltas do not tell
 * @param toVersion the later version
 */
public record PullSplit(
        Bucket bucket,
        BucketFiles before,
        BucketFiles written,
        @Nullable BucketFiles after,
        boolean withBefore,
        long fromVersion,
        long toVersion)
        implements Serializable {
    public Json toJson() {
        return FileCodec.toJson(bucket)
                .put("before", Split.toJson(before))
                .put("written", Split.toJson(written))
                .put("after", after == null ? null : Split.toJson(after))
                .put("withBefore", withBefore)
                .put("fromVersion", fromVersion)
                .put("toVersion", toVersion);
    }

    public static PullSplit fromJson(Json json) {
        return new PullSplit(
                FileCodec.bucket(json),
                Split.files(json.object("before")),
                Split.files(json.object("written")),
                json.has("after") ? Split.files(json.object("after")) : null,
                json.flag("withBefore"),
                json.number("fromVersion"),
                json.number("toVersion"));
    }
}
