package io.varve.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.DamagedFileException;
import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.AvroContainer;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Crc32c;
import io.varve.internal.encoding.Json;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The files under {@code _log}: their names, their bytes and their checksums. */
public final class LogFiles {
    public static final String FOLDER = "_log";

    /** Holds an empty file named for the oldest version that is kept. While one replaces another, the highest counts. */
    public static final String OLDEST = FOLDER + "/oldest";

    /** Names a recent state file. It may be stale or missing, which only makes opening slower. */
    public static final String HINT = FOLDER + "/hint";

    /** A state file is written at each multiple of this, which bounds the commits that opening reads. */
    public static final int STATE_INTERVAL = 20;

    /** A commit that is younger than this is deleted only once its parent is gone. {@link OwnCommit} relies on that. */
    public static final Duration DELETED_IN_ORDER = Duration.ofHours(1);

    private static final Pattern NUMBERED = Pattern.compile("00(\\d{18})(\\.json|\\.state\\.avro|)");
    private static final String STATE_SCHEMA =
            "{\"type\":\"record\",\"name\":\"State\",\"fields\":[{\"name\":\"json\",\"type\":\"string\"}]}";
    private static final int CHECKSUM_BYTES = checksum(new byte[0], 0).length;

    private final Storage storage;

    public LogFiles(Storage storage) {
        this.storage = storage;
    }

    public static String commitPath(long version) {
        return FOLDER + "/" + padded(version) + ".json";
    }

    public static String statePath(long version) {
        return FOLDER + "/" + padded(version) + ".state.avro";
    }

    public static String oldestPath(long version) {
        return OLDEST + "/" + padded(version);
    }

    private static String padded(long version) {
        String digits = Long.toString(version);
        return "0".repeat(20 - digits.length()) + digits;
    }

    /** The version in the name of a commit, a state file or a marker. Empty for any other name. */
    public static OptionalLong versionOf(String name) {
        Matcher parts = NUMBERED.matcher(name);
        return parts.matches() ? OptionalLong.of(Long.parseLong(parts.group(1))) : OptionalLong.empty();
    }

    /** Whether a commit whose file has this time must be {@linkplain #DELETED_IN_ORDER deleted in order}. */
    public static boolean isYoung(long modifiedMillis, Instant now) {
        return modifiedMillis > now.minus(DELETED_IN_ORDER).toEpochMilli();
    }

    /** No log file at or after this version has ever been deleted. */
    public long oldest() throws IOException {
        return storage.list(OLDEST).stream()
                .mapToLong(entry -> versionOf(entry.name()).orElse(0))
                .max()
                .orElse(0);
    }

    /** Makes a snapshot the start of history. Only afterwards may earlier files be deleted. */
    public void markOldest(Snapshot snapshot) throws IOException {
        storage.put(statePath(snapshot.version()), encodeState(snapshot));
        storage.put(oldestPath(snapshot.version()), new byte[0]);
    }

    long hint() throws IOException {
        byte[] hint = storage.readIfPresent(HINT);
        return hint == null ? 0 : versionOf(new String(hint, UTF_8)).orElse(0);
    }

    /** Writes a state file and points the hint at it. */
    public void writeState(Snapshot snapshot) throws IOException {
        storage.put(statePath(snapshot.version()), encodeState(snapshot));
        storage.put(HINT, padded(snapshot.version()).getBytes(UTF_8));
    }

    public @Nullable Commit readCommit(long version) throws IOException {
        String path = commitPath(version);
        byte[] bytes = storage.readIfPresent(path);
        if (bytes == null) {
            return null;
        }
        int body = bytes.length - CHECKSUM_BYTES;
        if (body < 0 || !Arrays.equals(Arrays.copyOfRange(bytes, body, bytes.length), checksum(bytes, body))) {
            throw new DamagedFileException(storage.nameOf(path), "it does not match its checksum");
        }
        Commit commit = decode(path, () -> Json.parse(bytes));
        if (commit.version() != version) {
            throw new DamagedFileException(storage.nameOf(path), "it holds version " + commit.version());
        }
        return commit;
    }

    /** Whether the log still has the snapshot's commit. Polling asks this often, so it looks for the id and parses nothing. */
    boolean holds(Snapshot snapshot) throws IOException {
        byte[] bytes = storage.readIfPresent(commitPath(snapshot.version()));
        return bytes != null && new String(bytes, UTF_8).contains(snapshot.commitId());
    }

    /** A copy's history may start with a state file alone, which then stands for the commit. */
    @Nullable
    Commit readCommitOrStart(long version) throws IOException {
        Commit commit = readCommit(version);
        Snapshot start = commit == null && oldest() == version ? readState(statePath(version)) : null;
        return start == null ? commit : start.asCommit();
    }

    /** The commit as a JSON object whose last field is the checksum of the bytes before it. */
    public static byte[] encodeCommit(Commit commit) {
        byte[] json = CommitCodec.toJson(commit).toBytes();
        ByteSink out = new ByteSink();
        out.writeRaw(json, 0, json.length - 1);
        out.writeRaw(checksum(json, json.length - 1));
        return out.toArray();
    }

    private static byte[] checksum(byte[] bytes, int length) {
        return (",\"crc32c\":\"" + HexFormat.of().toHexDigits(Crc32c.of(bytes, length)) + "\"}\n").getBytes(UTF_8);
    }

    /** Reads a state file, of the log or of a tag. */
    public @Nullable Snapshot readState(String path) throws IOException {
        byte[] bytes = storage.readIfPresent(path);
        return bytes == null
                ? null
                : Snapshot.NOTHING.apply(decode(
                        path,
                        () -> Json.parse(AvroContainer.readFile(bytes, ByteSource::readBytes)
                                .get(0))));
    }

    public static byte[] encodeState(Snapshot snapshot) {
        ByteSink record = new ByteSink();
        record.writeBytes(CommitCodec.toJson(snapshot.asCommit()).toBytes());
        return new AvroContainer(UUID.fromString(snapshot.commitId())).file(STATE_SCHEMA, 1, record);
    }

    private Commit decode(String path, Supplier<Json> json) {
        try {
            return CommitCodec.fromJson(json.get(), storage.location());
        } catch (IllegalArgumentException | IndexOutOfBoundsException | InvalidInputException unreadable) {

            throw new DamagedFileException(
                    storage.nameOf(path), "it cannot be read (" + unreadable.getMessage() + ")", unreadable);
        }
    }
}
