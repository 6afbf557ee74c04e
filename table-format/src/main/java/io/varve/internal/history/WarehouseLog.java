package io.varve.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.AvroContainer;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Json;
import io.varve.internal.storage.FileInput;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A warehouse's snapshots: numbered files, each whole in itself and written put-if-absent.
 *
 * <p>Expiry deletes them in order. So whoever finds a snapshot still there, after reading or writing a later number, knows
 * that expiry had not got to that number.
 */
public record WarehouseLog(Storage warehouse) {
    public static final String FOLDER = "_snapshots";

    /** Names a recent snapshot, so that finding the newest needs no listing. */
    private static final String HINT = FOLDER + "/hint";

    private static final int HINT_INTERVAL = 16;
    private static final String SUFFIX = ".avro";
    private static final Pattern NUMBER = Pattern.compile("00\\d{18}");
    private static final String SCHEMA =
            "{\"type\":\"record\",\"name\":\"WarehouseSnapshot\",\"fields\":[{\"name\":\"json\",\"type\":\"string\"}]}";

    /** {@link WarehouseSnapshot#NONE} if there is none. */
    public WarehouseSnapshot newest() {
        try {
            byte[] hint = warehouse.readIfPresent(HINT);
            long start = hint == null ? 1 : numberOf(new String(hint, UTF_8));
            while (true) {
                long number = start;
                for (int step = HINT_INTERVAL / 2; step > 0; ) {
                    if (exists(number + step)) {
                        number += step;
                    } else {
                        step /= 2;
                    }
                }
                WarehouseSnapshot found = read(path(number));
                if (found != null) {
                    return found;
                }
                start = highestListed();
                if (start == 0) {
                    return WarehouseSnapshot.NONE;
                }
            }
        } catch (IOException failure) {
            throw warehouse.failure("read the warehouse's snapshots", failure);
        }
    }

    /** The one that was the newest at {@code time}, or {@link WarehouseSnapshot#NONE} if that is not kept. */
    public WarehouseSnapshot asOf(Instant time) {
        WarehouseSnapshot newest = newest();
        if (!newest.time().isAfter(time)) {
            return newest;
        }
        WarehouseSnapshot found = WarehouseSnapshot.NONE;
        for (long low = 1, high = newest.number() - 1; low <= high; ) {
            long middle = (low + high) >>> 1;
            WarehouseSnapshot there = find(middle);
            if (there != null && there.time().isAfter(time)) {
                high = middle - 1;
            } else {
                found = there == null ? WarehouseSnapshot.NONE : there;
                low = middle + 1;
            }
        }
        return found;
    }

    /** Null if it has expired. */
    public @Nullable WarehouseSnapshot find(long number) {
        try {
            return read(path(number));
        } catch (IOException failure) {
            throw warehouse.failure("read warehouse snapshot " + number, failure);
        }
    }

    /** The numbers of the snapshots that are kept, in order. */
    public List<Long> numbers() {
        try {
            return listed().stream().map(file -> numberOf(file.name())).toList();
        } catch (IOException failure) {
            throw warehouse.failure("list the warehouse's snapshots", failure);
        }
    }

    /**
     * Records the groups that {@code decide} makes of the newest snapshot, asking it again whenever another job comes first.
     * If it gives null, nothing is written. It must do so if its groups are there already, since a reply can be lost.
     *
     * @param known the newest snapshot as far as the caller knows
     * @return the newest snapshot afterwards
     */
    public WarehouseSnapshot append(
            WarehouseSnapshot known,
            Instant time,
            Function<WarehouseSnapshot, @Nullable List<WarehouseSnapshot.Group>> decide) {
        try {
            for (WarehouseSnapshot base = known; ; base = newestToBuildOn()) {
                List<WarehouseSnapshot.Group> groups = decide.apply(base);
                if (groups == null) {
                    return base;
                }
                long number = base.number() + 1;
                WarehouseSnapshot next = new WarehouseSnapshot(
                        number,
                        Instant.ofEpochMilli(
                                Math.max(time.toEpochMilli(), base.time().toEpochMilli())),
                        groups);
                if (!warehouse.putIfAbsent(path(number), encode(next))) {
                    continue;
                }
                if (exists(base.number()) || highestListed() == number) {
                    if (number % HINT_INTERVAL == 0) {
                        warehouse.put(
                                HINT,
                                path(number).substring(FOLDER.length() + 1).getBytes(UTF_8));
                    }
                    return next;
                }
                // The number may be one that expiry had freed, and then readers must not stop at it.
                if (!exists(number + 1)) {
                    warehouse.delete(path(number));
                }
            }
        } catch (IOException failure) {
            throw warehouse.failure("record the warehouse's snapshot", failure);
        }
    }

    /** A writer goes on after a damaged snapshot as if that were empty, and each job then records its tables again. */
    public WarehouseSnapshot newestToBuildOn() {
        try {
            return newest();
        } catch (DamagedFileException damaged) {
            List<Long> numbers = numbers();
            return new WarehouseSnapshot(
                    numbers.isEmpty() ? 0 : numbers.get(numbers.size() - 1), Instant.EPOCH, List.of());
        }
    }

    /**
     * The files, oldest first and with their sizes, of the snapshots that were replaced longer ago than the retention.
     *
     * @param retention null for the longest of any table
     */
    public Map<String, Long> expired(Instant now, @Nullable Duration retention) {
        Map<String, Long> files = new LinkedHashMap<>();
        try {
            List<Storage.Entry> listed = listed();
            if (listed.size() > 1) {
                Duration kept = retention != null
                        ? retention
                        : newest().groups().stream()
                                .map(WarehouseSnapshot.Group::retention)
                                .max(Comparator.naturalOrder())
                                .orElse(Duration.ZERO);
                long cutoffMillis = now.minus(kept).toEpochMilli();
                for (int i = 1; i < listed.size() && listed.get(i).modifiedMillis() <= cutoffMillis; i++) {
                    files.put(
                            FOLDER + "/" + listed.get(i - 1).name(),
                            listed.get(i - 1).bytes());
                }
            }
            return files;
        } catch (IOException failure) {
            throw warehouse.failure("list the warehouse's snapshots", failure);
        }
    }

    /** Deletes and returns what is {@link #expired}. */
    public Map<String, Long> expire(Instant now, @Nullable Duration retention) {
        Map<String, Long> files = expired(now, retention);
        try {
            for (String path : files.keySet()) {
                warehouse.delete(path);
            }
            return files;
        } catch (IOException failure) {
            throw warehouse.failure("expire the warehouse's snapshots", failure);
        }
    }

    /** A snapshot of many tables is large, so this asks only for its length. */
    private boolean exists(long number) throws IOException {
        if (number <= 0) {
            return false;
        }
        try (FileInput file = warehouse.open(path(number))) {
            return file.length() >= 0;
        } catch (NoSuchFileException absent) {
            return false;
        }
    }

    private List<Storage.Entry> listed() throws IOException {
        return warehouse.list(FOLDER).stream()
                .filter(file -> !file.folder() && numberOf(file.name()) > 0)
                .sorted(Comparator.comparing(Storage.Entry::name))
                .toList();
    }

    private long highestListed() throws IOException {
        return listed().stream().mapToLong(file -> numberOf(file.name())).max().orElse(0);
    }

    private static String path(long number) {
        String digits = Long.toString(number);
        return FOLDER + "/" + "0".repeat(20 - digits.length()) + digits + SUFFIX;
    }

    /** 0 for a name that is no snapshot's. */
    private static long numberOf(String name) {
        String digits = name.endsWith(SUFFIX) ? name.substring(0, name.length() - SUFFIX.length()) : "";
        return NUMBER.matcher(digits).matches() ? Long.parseLong(digits) : 0;
    }

    static byte[] encode(WarehouseSnapshot snapshot) {
        ByteSink record = new ByteSink();
        record.writeBytes(snapshot.toJson().toBytes());
        return new AvroContainer(UUID.nameUUIDFromBytes(record.toArray())).file(SCHEMA, 1, record);
    }

    /** Reads the file of a snapshot, or of a warehouse's tag. */
    @Nullable
    WarehouseSnapshot read(String path) throws IOException {
        byte[] bytes = warehouse.readIfPresent(path);
        try {
            return bytes == null
                    ? null
                    : WarehouseSnapshot.fromJson(Json.parse(
                            AvroContainer.readFile(bytes, ByteSource::readBytes).get(0)));
        } catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
            throw new DamagedFileException(
                    warehouse.nameOf(path),
                    "it cannot be read (%s). It holds no rows: delete it, and start the warehouse's jobs again"
                            .formatted(unreadable.getMessage()),
                    unreadable);
        }
    }
}
