package io.varve.internal.log;

import static java.util.Objects.requireNonNull;

import io.varve.error.VarveException;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The logs that one part of a job has opened, by their tables' locations. Thread-safe.
 *
 * <p>The parts that run in one process get the same {@link Log} for a table, so what one has read or committed costs the
 * others no request. A part keeps the log that it first got until it {@link #forget forgets} it, and so learns that its table
 * was replaced. A log that has found that out is given to no further part. The logs may outlive a restart of the job, so a
 * part takes one over only once its table has been found in place since the part began.
 */
public final class OpenLogs {
    /** By job id. A job's logs go when the last of its parts does. */
    private static final Map<String, WeakReference<Map<String, Shared>>> JOBS = new HashMap<>();

    private final Map<String, Shared> shared;
    private final Map<String, Log> logs = new ConcurrentHashMap<>();
    private final long begunNanos = System.nanoTime();

    /** For a caller that shares its logs with nobody. */
    public OpenLogs() {
        this(new ConcurrentHashMap<>());
    }

    private OpenLogs(Map<String, Shared> shared) {
        this.shared = shared;
    }

    /** For one more part of a job. */
    public static OpenLogs sharedBy(String jobId) {
        synchronized (JOBS) {
            JOBS.values().removeIf(job -> job.get() == null);
            WeakReference<Map<String, Shared>> known = JOBS.get(jobId);
            Map<String, Shared> shared = known == null ? null : known.get();
            if (shared == null) {
                shared = new ConcurrentHashMap<>();
                JOBS.put(jobId, new WeakReference<>(shared));
            }
            return new OpenLogs(shared);
        }
    }

    /** A table's log, with no request if any part has read it since this one began. Its cached snapshot may be old. */
    public Log get(String table) {
        Log log = logs.get(table);
        return log != null ? log : takeOver(table, () -> Log.open(Storages.open(table)), begunNanos);
    }

    /** A table's log, whose cached snapshot is as new as if it had just been opened. */
    public Log reread(Storage table) {
        long askedNanos = System.nanoTime();
        Log own = logs.get(table.location());
        if (own != null) {
            own.latest();
            return own;
        }
        return takeOver(table.location(), () -> Log.open(table), askedNanos);
    }

    private Log takeOver(String table, Supplier<Log> opening, long checkedSinceNanos) {
        Shared place = sharedAt(table);
        Log log = place.orElse(opening);
        try {
            if (!log.head().wasCheckedSince(checkedSinceNanos)) {
                log.latest();
            }
        } catch (VarveException failure) {
            if (!log.head().isInDoubt()) {
                throw failure;
            }
            // Another part may have opened a table that was here before.
            log = place.orElse(opening);
        }
        return keep(table, log);
    }

    /** Takes in the log of a table that the caller has just made. Another part may have been quicker to open it. */
    public Log adopt(Log made) {
        String table = made.storage().location();
        return keep(table, sharedAt(table).adopt(made));
    }

    /** Whether this part's log of the table has found it gone, replaced or damaged. */
    public boolean doubts(String table) {
        Log log = logs.get(table);
        return log != null && log.head().isInDoubt();
    }

    /** Lets go of a table's log. If it has found the table gone, it is no longer kept for the job's other parts either. */
    public void forget(String table) {
        logs.remove(table);
        shared.computeIfPresent(table, (same, place) -> place.isOfUse() ? place : null);
    }

    public Map<String, Log> all() {
        return Collections.unmodifiableMap(logs);
    }

    private Shared sharedAt(String table) {
        return shared.computeIfAbsent(table, unused -> new Shared());
    }

    private Log keep(String table, Log log) {
        Log first = logs.putIfAbsent(table, log);
        return first == null ? log : first;
    }

    /** One table's log. Parts that ask for it at once wait for one opening. */
    private static final class Shared {
        private volatile @Nullable Log log;

        /**
         * Whether it has a log that is not in doubt. It is false while the log is being opened, so the table may then get a
         * second log, which only costs requests.
         */
        boolean isOfUse() {
            Log known = log;
            return known != null && !known.head().isInDoubt();
        }

        synchronized Log orElse(Supplier<Log> opening) {
            if (!isOfUse()) {
                log = opening.get();
            }
            return requireNonNull(log);
        }

        synchronized Log adopt(Log made) {
            if (log == null || !log.cached().tableId().equals(made.cached().tableId())) {
                log = made;
            }
            return log;
        }
    }
}
