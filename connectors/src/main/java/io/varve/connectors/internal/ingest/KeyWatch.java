package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.merge.Merge;
import io.varve.internal.merge.Runs;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the last write to each of some keys, by reading the deltas that the log's commits added. */
final class KeyWatch {
    private final Log log;
    private final Set<Long> ignored;
    private final Map<Bucket, Map<ByteBuffer, Long>> lastWrites = new HashMap<>();
    private long readThrough;

    /** Every key may have been written up to this version, for all that the log still shows. */
    private long blindThrough = -1;

    /** A row's key, as order-preserving bytes. */
    record Key(Bucket bucket, ByteBuffer bytes) {}

    /** Looks at the versions from {@code first} on, except for those {@code ignored}. */
    KeyWatch(Log log, long first, Set<Long> ignored) {
        this.log = log;
        this.ignored = ignored;
        readThrough = first - 1;
    }

    /** Call it before {@link #readUpTo}. */
    void add(Key key) {
        lastWrites.computeIfAbsent(key.bucket(), bucket -> new HashMap<>()).put(key.bytes(), -1L);
    }

    void readUpTo(Snapshot snapshot) {
        long oldest = log.oldestVersion();

        if (oldest > readThrough + 1) {
            blindThrough = oldest - 1;
            readThrough = oldest - 1;
        }
        blindThrough = Math.max(blindThrough, snapshot.horizon().replacedAt());
        ReadContext context = ReadContext.of(log.storage(), snapshot);
        log.read(readThrough + 1, snapshot.version(), commit -> {
            if (commit.edit().kind() == Edit.Kind.WRITE && !ignored.contains(commit.version())) {
                commit.edit().added().stream()
                        .filter(file -> file.kind() == DataFile.Kind.DELTA && lastWrites.containsKey(file.bucket()))
                        .forEach(delta -> read(context, delta, commit.version()));
            }
        });
        readThrough = snapshot.version();
    }

    private void read(ReadContext context, DataFile delta, long version) {
        Map<ByteBuffer, Long> watched = requireNonNull(lastWrites.get(delta.bucket()));
        try (Runs runs = new Runs(context, BucketFiles.of(List.of(delta), 0), KeyRange.ALL)) {
            for (Merge merge = runs.merge(); merge.valid(); merge.next()) {
                ByteSink key = merge.change().key;
                watched.replace(ByteBuffer.wrap(key.array(), 0, key.size()), version);
            }
        }
    }

    /** The last version that wrote the key or may have; negative if none did. */
    long lastWrite(Key key) {
        return Math.max(
                blindThrough, requireNonNull(lastWrites.get(key.bucket())).getOrDefault(key.bytes(), -1L));
    }
}
