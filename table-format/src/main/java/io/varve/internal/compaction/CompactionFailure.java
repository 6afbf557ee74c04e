package io.varve.internal.compaction;

import io.varve.internal.encoding.Json;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/** The last failure of a table's housekeeping, kept beside the log until a compaction succeeds, for people to see. */
public record CompactionFailure(Instant time, String message) {
    private static final String PATH = LogFiles.FOLDER + "/compaction-failure.json";

    /** A compaction that failed stays due, so the failure is over once no bucket with deltas from before it is due. */
    public boolean isOvercome(Snapshot snapshot, Instant now) {
        return Planner.plan(snapshot, now).stream()
                .flatMap(due -> snapshot.files(due.bucket()).deltas().stream())
                .allMatch(delta -> delta.run().firstMillis() > time.toEpochMilli());
    }

    public void record(Storage storage) {
        try {
            storage.put(
                    PATH,
                    new Json()
                            .put("timeMillis", time.toEpochMilli())
                            .put("message", message)
                            .toBytes());
        } catch (IOException failure) {
            throw storage.failure("note a failed compaction", failure);
        }
    }

    public static void clear(Storage storage) {
        try {
            storage.delete(PATH);
        } catch (IOException failure) {
            throw storage.failure("clear the note of a failed compaction", failure);
        }
    }

    public static Optional<CompactionFailure> read(Storage storage) {
        try {
            return Optional.ofNullable(JsonFiles.read(
                    storage,
                    PATH,
                    json -> new CompactionFailure(
                            Instant.ofEpochMilli(json.number("timeMillis")), json.text("message"))));
        } catch (IOException failure) {
            throw storage.failure("read the note of a failed compaction", failure);
        }
    }
}
