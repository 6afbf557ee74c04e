package io.varve.internal.log;

import io.varve.internal.storage.Storages;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The logs that one task has opened, by their tables' locations. Thread-safe. */
public final class OpenLogs {
    private final Map<String, Log> logs = new ConcurrentHashMap<>();

    public Log get(String table) {
        Log log = logs.get(table);
        if (log == null) {
            log = Log.open(Storages.open(table));
            logs.put(table, log);
        }
        return log;
    }

    public void forget(String table) {
        logs.remove(table);
    }

    public Map<String, Log> all() {
        return Collections.unmodifiableMap(logs);
    }
}
