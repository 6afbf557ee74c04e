package io.varve.jobs.serve.catalog;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.Log;
import io.varve.internal.log.ViewMode;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import io.varve.jobs.serve.http.Refusal;
import io.varve.jobs.serve.tables.ServedTables;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The tables that the catalog has: those whose Iceberg view is switched on and has been published. Thread-safe. */
final class ViewedTables {
    private final ServedTables tables;

    /** By name, the ids of the tables whose views have been seen, so that a listing need not read them again. */
    private final Map<String, String> published = new ConcurrentHashMap<>();

    ViewedTables(ServedTables tables) {
        this.tables = tables;
    }

    static Refusal noSuchTable(String message) {
        return new Refusal(404, "NoSuchTableException", message);
    }

    /** The names that may be tables, in order. It takes one request to the store. */
    List<String> folders() {
        String only = tables.only();
        return only != null
                ? List.of(only)
                : tables.warehouse().entries().stream()
                        .filter(Storage.Entry::folder)
                        .map(Storage.Entry::name)
                        .sorted()
                        .toList();
    }

    /** Those of the folders that the catalog lists. */
    List<String> among(List<String> folders) {
        return SideBySide.filter(folders, tables.warehouse().storage().parallelism(), this::isListed);
    }

    /** A damaged table is listed, so that whoever loads it learns what is wrong. */
    private boolean isListed(String name) {
        try {
            Log log = tables.log(name);
            requireView(name, log);
            if (!log.cached().tableId().equals(published.get(name))) {
                view(name, log);
                published.put(name, log.cached().tableId());
            }
            return true;
        } catch (Refusal absent) {
            published.remove(name);
            return false;
        } catch (StorageException unknown) {
            throw unknown;
        } catch (VarveException unreadable) {
            return !Log.isGone(unreadable);
        }
    }

    /**
     * The newest publication of the table of this name. If there is no such table, it is that of the only one whose name
     * a client may have turned into this: Trino lowers all names, and Iceberg's older clients send a space as a plus.
     */
    IcebergView.Publication load(String name) {
        Log log;
        try {
            log = tables.log(name);
        } catch (Refusal absent) {
            List<String> alike = among(folders().stream()
                    .filter(folder -> folder.replace(' ', '+').equalsIgnoreCase(name.replace(' ', '+')))
                    .toList());
            if (alike.size() != 1) {
                throw absent;
            }
            log = tables.log(alike.get(0));
        }
        requireView(name, log);
        return view(name, log);
    }

    /** A view that was switched off may still be there, but no longer follows its table. */
    private static void requireView(String name, Log log) {
        if (log.cached().layout().isDropped()) {
            throw noSuchTable("The table '%s' is being dropped.".formatted(name));
        }
        if (log.cached().options().icebergView() == ViewMode.OFF) {
            throw noSuchTable(
                    "The table '%s' has no Iceberg view. Give it one with `varve alter TABLE --set iceberg-view=live`."
                            .formatted(name));
        }
    }

    private static IcebergView.Publication view(String name, Log log) {
        IcebergView.Publication view = IcebergView.newestPublication(log);
        if (view == null) {
            throw noSuchTable(
                    "The Iceberg view of '%s' has not been published yet. A running job does that, or `varve compact`."
                            .formatted(name));
        }
        return view;
    }
}
