package io.varve.internal.history;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.varve.internal.encoding.Json;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores consumers so that of two racing changes only one lands. The store's only atomic operation is a put-if-absent.
 *
 * <p>So each change is a numbered <em>step</em>, which is put as a file of its own, and the highest step counts. The
 * consumer's main file then gets a copy, which is all that release 0.1.0 reads, and the lower steps are deleted. A
 * stalled writer may put a step that has been deleted, or an old copy of the main file. Neither does harm, since a
 * higher step exists.
 */
final class ConsumerFiles {
    static final NamedFiles NAMES = new NamedFiles("consumer", Consumers.FOLDER, ".json");

    private static final Pattern STEP = Pattern.compile("(.+)~(\\d{1,18})\\.step");

    /** The step of a main file that release 0.1.0 wrote. */
    private static final long NO_STEP = -1;

    /** A consumer as it was read. {@code state} is null if there is none. */
    record Stored(@Nullable ConsumerState state, long step) {}

    private final Storage storage;

    ConsumerFiles(Storage storage) {
        this.storage = storage;
    }

    Stored read(String name) {
        return readListed(name, steps());
    }

    /** In the order of their names. One listing of the steps serves for all of them. */
    List<ConsumerState> all() {
        Map<String, List<Long>> steps = steps();
        return NAMES.list(storage).stream()
                .flatMap(name -> Stream.ofNullable(readListed(name, steps).state))
                .toList();
    }

    private Stored readListed(String name, Map<String, List<Long>> listed) {
        String path = NAMES.path(name);
        try {
            long vanished = NO_STEP;
            for (List<Long> steps = listed.getOrDefault(name, List.of()); ; steps = steps(name)) {
                long highest = steps.stream().reduce(0L, Math::max);
                Stored main = read(name, path);
                if (main == null || main.step >= highest || highest == 0) {
                    return main == null ? new Stored(null, highest) : new Stored(main.state, Math.max(0, main.step));
                }
                Stored last = read(name, stepPath(name, highest));
                if (last != null) {
                    return main.step == NO_STEP && isLater(main, last) ? new Stored(main.state, highest) : last;
                }
                if (vanished == highest) {
                    throw new NoSuchFileException(stepPath(name, highest));
                }
                vanished = highest;
            }
        } catch (IOException failure) {
            throw storage.failure("read consumer " + name, failure);
        }
    }

    private static boolean isLater(Stored one, Stored other) {
        return requireNonNull(one.state)
                .updated()
                .isAfter(requireNonNull(other.state).updated());
    }

    private @Nullable Stored read(String name, String path) throws IOException {
        return JsonFiles.read(
                storage,
                path,
                json -> new Stored(
                        new ConsumerState(
                                name,
                                json.number("position"),
                                json.number("pendingEnd"),
                                Instant.ofEpochMilli(json.number("updatedMillis")),
                                json.has("idleLimitMillis") ? Duration.ofMillis(json.number("idleLimitMillis")) : null),
                        json.number("step", NO_STEP)));
    }

    /** Stores the successor of {@code old}. Returns null if another change came first or has followed already. */
    @Nullable
    Stored replace(Stored old, ConsumerState state) {
        String name = state.name();
        Duration limit = state.idleLimit();
        long step = old.state == null ? old.step : old.step + 1;
        byte[] content = new Json()
                .put("position", state.position())
                .put("pendingEnd", state.pendingEnd())
                .put("updatedMillis", state.updated().toEpochMilli())
                .put("idleLimitMillis", limit == null ? null : limit.toMillis())
                .put("step", step)
                .toBytes();
        String path = old.state == null ? NAMES.path(name) : stepPath(name, step);
        try {
            if (!storage.putIfAbsent(path, content) && !Arrays.equals(storage.readIfPresent(path), content)) {
                return null;
            }
            if (old.state != null) {
                List<Long> steps = steps(name);
                if (steps.stream().anyMatch(other -> other > step)) {
                    return null;
                }
                storage.put(NAMES.path(name), content);
                deleteBelow(name, step, steps);
            }
            return new Stored(state, step);
        } catch (IOException failure) {
            throw storage.failure("store consumer " + name, failure);
        }
    }

    /** The main file goes first, since steps count for nothing without it. */
    void delete(String name) {
        NAMES.delete(storage, name);
        try {
            deleteBelow(name, Long.MAX_VALUE, steps(name));
        } catch (IOException failure) {
            throw storage.failure("drop consumer " + name, failure);
        }
    }

    private void deleteBelow(String name, long kept, List<Long> steps) throws IOException {
        for (long step : steps) {
            if (step < kept) {
                storage.delete(stepPath(name, step));
            }
        }
    }

    private List<Long> steps(String name) {
        return steps().getOrDefault(name, List.of());
    }

    /** By consumer. */
    private Map<String, List<Long>> steps() {
        try {
            return storage.list(Consumers.FOLDER).stream()
                    .map(entry -> STEP.matcher(entry.name()))
                    .filter(Matcher::matches)
                    .collect(groupingBy(
                            parts -> parts.group(1), mapping(parts -> Long.valueOf(parts.group(2)), toList())));
        } catch (IOException failure) {
            throw storage.failure("list the consumers", failure);
        }
    }

    private static String stepPath(String name, long step) {
        return Consumers.FOLDER + "/" + name + "~" + step + ".step";
    }
}
