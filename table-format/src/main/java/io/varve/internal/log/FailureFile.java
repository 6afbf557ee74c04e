package io.varve.internal.log;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.internal.encoding.Json;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * The last failure of one kind of housekeeping, kept beside the log for people to see until the work succeeds.
 *
 * @param work what failed, as the file's name has it
 */
public record FailureFile(String work) {
    private String path() {
        return LogFiles.FOLDER + "/" + work + "-failure.json";
    }

    public void write(Storage storage, Instant time, String message) {
        try {
            storage.put(
                    path(),
                    new Json()
                            .put("timeMillis", time.toEpochMilli())
                            .put("message", message)
                            .toBytes());
        } catch (IOException failure) {
            throw storage.failure("note a failed " + work, failure);
        }
    }

    public void clear(Storage storage) {
        try {
            storage.delete(path());
        } catch (IOException failure) {
            throw storage.failure("clear the note of a failed " + work, failure);
        }
    }

    /** False if the work only ended because its thread was interrupted, or because the table is gone. */
    public static boolean isWorthReporting(Throwable failure) {
        return !Log.isGone(failure) && !Thread.currentThread().isInterrupted();
    }

    /** Runs the work. If it fails, the failure is stored and thrown. If it succeeds, any stored failure is deleted. */
    public void noting(Log log, Runnable attempt) {
        notingFailure(log, () -> {
            attempt.run();
            if (message(log.storage()).isPresent()) {
                clear(log.storage());
            }
        });
    }

    /** The same, for a caller whose last try succeeded, so that there is no note to clear. */
    public void notingFailure(Log log, Runnable attempt) {
        try {
            attempt.run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            if (isWorthReporting(failure)) {
                try {
                    write(
                            log.storage(),
                            log.clock().instant(),
                            failure instanceof VarveException
                                    ? String.valueOf(failure.getMessage())
                                    : failure.toString());
                } catch (StorageException alsoFailed) {
                    failure.addSuppressed(alsoFailed);
                }
            }
            throw failure;
        }
    }

    public Optional<String> message(Storage storage) {
        return read(storage, (time, message) -> message);
    }

    /** Gives the failure's time and message to {@code reader}, if there is one. */
    public <T> Optional<T> read(Storage storage, BiFunction<Instant, String, T> reader) {
        try {
            return Optional.ofNullable(JsonFiles.read(
                    storage,
                    path(),
                    json -> reader.apply(Instant.ofEpochMilli(json.number("timeMillis")), json.text("message"))));
        } catch (IOException failure) {
            throw storage.failure("read the note of a failed " + work, failure);
        }
    }
}
