package io.varve.jobs.serve.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.DamagedFileException;
import io.varve.error.TableNotFoundException;
import io.varve.error.VarveException;
import io.varve.internal.log.IdlePolling;
import io.varve.internal.log.Log;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.serve.http.Refusal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The only way from a name in a URL to a table. A table's name is that of its folder, as {@code varve status} shows it.
 * The logs that were used last stay open, so a request reads only the commits that are new. Thread-safe.
 */
public final class ServedTables {
    private static final int MOST_OPEN = 2048;

    /** One folder's name, which no store takes for a path. */
    private static final Pattern FOLDER = Pattern.compile("(?!\\.\\.?$)[^/\\\\\\p{Cc}]+");

    private final Warehouse warehouse;
    private final @Nullable String only;
    private final Function<Storage, Log> opener;

    private final Map<String, Log> open = Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Log> eldest) {
            return size() > MOST_OPEN;
        }
    });

    private ServedTables(Warehouse warehouse, @Nullable String only, Function<Storage, Log> opener) {
        this.opener = opener;
        this.warehouse = warehouse;
        this.only = only;
    }

    public static ServedTables ofWarehouse(Storage warehouse) {
        return new ServedTables(new Warehouse(warehouse), null, Log::open);
    }

    /** Serves one table, which need not exist yet, and none of those beside it. */
    public static ServedTables ofTable(Storage table) {
        return new ServedTables(Warehouse.around(table), table.name(), Log::open);
    }

    /** The same tables, through the logs of a job, whose commits in this process the server then need not read. */
    public ServedTables sharingLogsOf(String jobId) {
        return new ServedTables(
                warehouse, only, table -> OpenLogs.sharedBy(jobId).reread(table));
    }

    /** The folder that the tables are in. Never join it with a name from a request. */
    public Warehouse warehouse() {
        return warehouse;
    }

    /** The one table that is served, or null if the whole warehouse is. */
    public @Nullable String only() {
        return only;
    }

    /** The tables that there are now, in order, without Varve's own. */
    public List<String> names() {
        List<String> found = only == null
                ? warehouse.names()
                : Log.exists(warehouse.storage().child(only)) ? List.of(only) : List.of();
        return found.stream().filter(this::isServed).toList();
    }

    /**
     * A table's log, just reread, so that {@link Log#cached} is its newest version. After a drop and a new table of the
     * same name it is another object, so whatever is cached beside it should be keyed by the log or the table's id.
     *
     * @throws Refusal with 404 and the type {@code NoSuchTableException}, if there is no such table
     */
    public Log log(String name) {
        return find(name, isServed(name));
    }

    /** Like {@link #log}, with the one request of {@link Log#poll} if nothing is new. */
    public Log polledLog(String name) {
        Log log = isServed(name) ? open.get(name) : null;
        try {
            if (log != null) {
                log.poll();
                return log;
            }
        } catch (VarveException failure) {
            // Reading it afresh finds the table's successor, or fails in the same way.
        }
        return log(name);
    }

    /** Like {@link #log}, and it also finds Varve's own tables, such as {@code _quarantine}, which status may list. */
    public Log logOrHidden(String name) {
        String folder = Warehouse.isMark(name) ? name.substring(name.indexOf('/') + 1) : name;
        return find(name, only == null ? isFolder(folder) : isServed(name));
    }

    private boolean isServed(String name) {
        return only == null ? isFolder(name) && !Warehouse.isOwn(name) : only.equals(name);
    }

    private static boolean isFolder(String name) {
        return name.getBytes(UTF_8).length <= Warehouse.MAX_FOLDER_BYTES
                && FOLDER.matcher(name).matches();
    }

    private Log find(String name, boolean served) {
        try {
            if (served) {
                return reread(name);
            }
        } catch (TableNotFoundException absent) {
            // It is refused below, in words that suit a client.
        }
        throw new Refusal(404, "NoSuchTableException", "There is no table '%s'.".formatted(name));
    }

    /** Like {@link #reread}, but a table in a remote store is read only as often as {@link IdlePolling} says. */
    public Log recent(String path) {
        Log log = open.get(path);
        if (log == null || log.storage().isLocal()) {
            return reread(path);
        }
        Duration pause = IdlePolling.pause(log.cached(), Instant.now(), IdlePolling.LONGEST_PAUSE);
        try {
            if (!log.wasReadSince(System.nanoTime() - pause.toNanos())) {
                log.poll(IdlePolling.REMOTE_TRUST);
            }
            return log;
        } catch (VarveException failure) {
            return reread(path);
        }
    }

    /** For a path that a listing of the warehouse gave, and never for one from a request. */
    public Log reread(String path) {
        Log log = open.get(path);
        if (log != null) {
            try {
                log.latest();
                return log;
            } catch (VarveException failure) {
                // The commits of a new table of the same name look like damage. Real damage shows again below.
                if (!Log.isGone(failure) && !(failure instanceof DamagedFileException)) {
                    throw failure;
                }
                open.remove(path, log);
            }
        }
        Log opened = opener.apply(warehouse.storage().child(path));
        open.put(path, opened);
        return opened;
    }
}
