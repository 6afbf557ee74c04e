package io.varve.internal.warehouse;

import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.FailureFile;
import io.varve.internal.log.GlueName;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.ViewMode;
import java.io.IOException;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the Glue table that the option {@code glue} names. A failure is noted with the table, for {@code status}, until an
 * attempt succeeds. Thread-safe.
 */
public final class GlueUpkeep {
    private static final Logger LOG = LoggerFactory.getLogger(GlueUpkeep.class);
    private static final FailureFile FAILURE = new FailureFile("glue");

    /** This file names the Glue table that Varve keeps. When the option changes, it says which Glue table to delete. */
    private static final String KEPT_NAME = LogFiles.FOLDER + "/glue-table.json";

    private static @Nullable Glue loaded;

    private GlueUpkeep() {}

    static void followOrWarn(Log log) {
        try {
            follow(log);
        } catch (VarveException failure) {
            if (FailureFile.isWorthReporting(failure)) {
                LOG.warn(
                        "Glue is behind {} until `varve compact` or a running job updates it. {}",
                        log.storage().location(),
                        failure.getMessage());
            }
        }
    }

    /** Points the Glue table at the view as it is now published. A table that never had the option costs no request. */
    public static void follow(Log log) {
        if (log.cached().layout().hasUsedGlue()) {
            FAILURE.noting(log, () -> {
                try {
                    update(log);
                } catch (IOException failure) {
                    throw log.storage().failure("note the Glue table's name", failure);
                }
            });
        }
    }

    private static void update(Log log) throws IOException {
        GlueName wanted = wanted(log);
        GlueName kept = kept(log);
        if (kept != null && !kept.equals(wanted)) {
            removeEarlier(kept, log);
        }
        if (wanted == null) {
            if (log.cached().options().glue().isPresent()) {
                throw new InvalidInputException(
                        "The table has no Iceberg view to point at. Set iceberg-view=live, or glue=false.");
            }
            return;
        }
        glue().point(wanted, log);
        removeIfUnwanted(wanted, log);
        if (!wanted.equals(kept)) {
            Json name = new Json().put("database", wanted.database()).put("table", wanted.table());
            log.storage().put(KEPT_NAME, name.toBytes());
        }
    }

    private static void removeEarlier(GlueName name, Log log) throws IOException {
        try {
            glue().remove(name, log);
        } catch (VarveException failure) {
            throw new VarveException(
                    "To leave the earlier Glue table %s as it is, delete %s. %s"
                            .formatted(name, log.storage().nameOf(KEPT_NAME), failure.getMessage()),
                    failure);
        }
        log.storage().delete(KEPT_NAME);
    }

    /**
     * Deletes the Glue table again if the table was altered or dropped while it was being made. The process that did so
     * may have looked for the Glue table too early to find it.
     */
    private static void removeIfUnwanted(GlueName name, Log log) {
        try {
            if (!name.equals(wanted(log))) {
                glue().remove(name, log);
            }
        } catch (VarveException failure) {
            if (Log.isGone(failure)) {
                glue().remove(name, log);
            }
            throw failure;
        }
    }

    private static @Nullable GlueName wanted(Log log) {
        ViewMode view = log.latest().options().icebergView();
        log.requireWritable();
        return view == ViewMode.OFF ? null : named(log).orElse(null);
    }

    private static Optional<GlueName> named(Log log) {
        return log.cached()
                .options()
                .glue()
                .map(name -> name.orNamedAfter(log.storage().name()));
    }

    private static @Nullable GlueName kept(Log log) throws IOException {
        return JsonFiles.read(
                log.storage(), KEPT_NAME, json -> new GlueName(json.text("database"), json.text("table")));
    }

    /** For a table that has been marked as dropped. The drop goes on if Glue fails. */
    static void removeOrWarn(Log log) throws IOException {
        try {
            Optional.ofNullable(kept(log)).or(() -> named(log)).ifPresent(name -> glue().remove(name, log));
        } catch (VarveException failure) {
            LOG.warn(
                    "{} is dropped, but its Glue table is left for you to delete. {}",
                    log.storage().location(),
                    failure.getMessage());
        }
    }

    /** Why the last attempt failed, if it did. */
    public static Optional<String> failure(Log log) {
        return log.cached().layout().hasUsedGlue() ? FAILURE.message(log.storage()) : Optional.empty();
    }

    private static synchronized Glue glue() {
        if (loaded == null) {
            loaded = ServiceLoader.load(Glue.class, Glue.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(
                            () -> new InvalidInputException(
                                    "A program that updates Glue needs io.varve:varve-connectors and software.amazon.awssdk:glue."));
        }
        return loaded;
    }
}
