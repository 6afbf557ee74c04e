package io.varve.internal.history;

import io.varve.error.VersionExpiredException;
import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Units;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Named positions in a table's history, which hold back expiry. One process at a time may use a name. */
public final class Consumers {
    public static final String FOLDER = "_consumers";

    private static final Names NAMES = new Names("consumer", FOLDER, ".json");

    /** A consumer of an idle table shows this often that it is alive, so that it does not lapse under its idle limit. */
    private static final Duration SIGN_OF_LIFE = Duration.ofSeconds(5);

    private final Log log;
    private final Storage storage;
    private @Nullable ConsumerState written;

    public Consumers(Log log) {
        this.log = log;
        storage = log.storage();
    }

    public Optional<ConsumerState> find(String name) {
        try {
            return Optional.ofNullable(JsonFiles.read(
                    storage,
                    NAMES.path(name),
                    json -> new ConsumerState(
                            name,
                            json.number("position"),
                            json.number("pendingEnd"),
                            Instant.ofEpochMilli(json.number("updatedMillis")),
                            json.has("idleLimitMillis") ? Duration.ofMillis(json.number("idleLimitMillis")) : null)));
        } catch (IOException failure) {
            throw storage.failure("read consumer " + name, failure);
        }
    }

    public ConsumerState get(String name) {
        return find(name).orElseThrow(() -> NAMES.unknown(storage, name));
    }

    public List<ConsumerState> all() {
        return NAMES.list(storage).stream().flatMap(name -> find(name).stream()).toList();
    }

    /** The oldest version that any of them keeps from expiring; {@link Long#MAX_VALUE} for none. */
    public long oldestHeld() {
        Instant now = log.clock().instant();
        return all().stream().mapToLong(consumer -> consumer.holds(now)).min().orElse(Long.MAX_VALUE);
    }

    /**
     * Starts a pull: stores the end of its range, so that a retry repeats the same range. A pull that was begun and never
     * finished comes first, whatever {@code end} is. A new consumer starts at the empty table.
     */
    public ConsumerState begin(String name, long end) {
        ConsumerState old = findOrNew(name);
        return save(
                old,
                old.position(),
                old.pendingEnd() > old.position() ? old.pendingEnd() : Math.max(end, old.position()),
                old.idleLimit());
    }

    /** The last version that the consumer has; 0, the empty table, if it is new. */
    public long position(String name) {
        return findOrNew(name).position();
    }

    /** Moves a consumer forwards or backwards, making it if need be. It also counts as a sign of life. */
    public ConsumerState moveTo(String name, long position) {
        ConsumerState old = findOrNew(name);
        return save(old, position, position, old.idleLimit());
    }

    /** Stores a follower's range. Call it at every poll: it writes only for a new range, or when a sign of life is due. */
    public void keepAt(String name, long position, long pendingEnd) {
        if (written == null
                || !written.name().equals(name)
                || written.position() != position
                || written.pendingEnd() != pendingEnd
                || !written.updated().plus(SIGN_OF_LIFE).isAfter(log.clock().instant())) {
            ConsumerState old = findOrNew(name);
            save(old, position, pendingEnd, old.idleLimit());
        }
    }

    /** Sets or, with null, lifts the idle limit, making the consumer if need be. */
    public ConsumerState limitIdle(String name, @Nullable Duration limit) {
        if (limit != null) {
            Units.requireInRange("An idle limit", limit);
        }
        ConsumerState old = findOrNew(name);
        return save(old, old.position(), old.pendingEnd(), limit);
    }

    /** Does nothing if there is no such consumer. */
    public void drop(String name) {
        NAMES.delete(storage, name);
    }

    private ConsumerState findOrNew(String name) {
        return find(name)
                .orElseGet(() -> new ConsumerState(name, 0, 0, log.clock().instant(), null));
    }

    private ConsumerState save(ConsumerState old, long position, long pendingEnd, @Nullable Duration idleLimit) {
        log.requireReached(position);
        log.requireReached(pendingEnd);
        Instant now = log.clock().instant();
        ConsumerState state = new ConsumerState(old.name(), position, pendingEnd, now, idleLimit);
        long wanted = state.holds(now);
        if (wanted >= old.holds(now) || wanted == Long.MAX_VALUE) {
            write(state);
            return state;
        }
        requireKept(state, wanted);
        write(state);
        // Expiry rereads the consumers after it moves the floor, so either it sees this hold or this sees its floor.
        try {
            requireKept(state, wanted);
        } catch (VersionExpiredException tooLate) {
            write(old);
            throw tooLate;
        }
        return state;
    }

    private void requireKept(ConsumerState state, long version) {
        long floor = log.latest().floor();
        if (version < floor) {
            throw new VersionExpiredException(
                    storage.location(), "version %s, which consumer %s needs".formatted(version, state.name()), floor);
        }
    }

    private void write(ConsumerState state) {
        Duration limit = state.idleLimit();
        Json json = new Json()
                .put("position", state.position())
                .put("pendingEnd", state.pendingEnd())
                .put("updatedMillis", state.updated().toEpochMilli())
                .put("idleLimitMillis", limit == null ? null : limit.toMillis());
        try {
            storage.put(NAMES.path(state.name()), json.toBytes());
            written = state;
        } catch (IOException failure) {
            throw storage.failure("store consumer " + state.name(), failure);
        }
    }
}
