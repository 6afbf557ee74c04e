package io.varve.internal.warehouse;

import io.varve.error.VarveException;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.iceberg.ViewMemory;
import io.varve.internal.log.FailureFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.ViewMode;
import io.varve.internal.storage.Storage;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How jobs, commands and the library publish a table's Iceberg view. A failure is noted with the table, for {@code status},
 * until a publication succeeds. Thread-safe.
 */
public final class ViewUpkeep {
    private static final Logger LOG = LoggerFactory.getLogger(ViewUpkeep.class);
    private static final FailureFile FAILURE = new FailureFile("publication");

    private ViewUpkeep() {}

    /**
     * For a command or a library call that has written to a table and is about to end. Its write has succeeded, so a
     * failure to publish is only a warning.
     */
    public static void publishOrWarn(Log log) {
        try {
            publish(log);
        } catch (VarveException failure) {
            if (FailureFile.isWorthReporting(failure)) {
                LOG.warn(
                        "The Iceberg view of {} is behind until `varve compact` or a running job publishes it. The table"
                                + " itself has every change. {}",
                        log.storage().location(),
                        failure.getMessage());
            }
        }
    }

    /** Brings the view up to the newest version and the tags, and then its Glue table, whose failure is only a warning. */
    public static void publish(Log log) {
        log.latest();
        publishWithoutGlue(log, new ViewMemory());
        GlueUpkeep.followOrWarn(log);
    }

    /** For a job, which reads the log itself and updates Glue on a thread of its own. It does nothing if the view is switched off. */
    public static void publishWithoutGlue(Log log, ViewMemory memory) {
        if (memory.isWarm(log.clock().instant())) {
            FAILURE.notingFailure(log, () -> IcebergView.publish(log, memory));
        } else if (log.cached().options().icebergView() != ViewMode.OFF) {
            FAILURE.noting(log, () -> IcebergView.publish(log, memory));
        }
    }

    /** Why the last publication failed, if it did. */
    public static Optional<String> failure(Storage table) {
        return FAILURE.message(table);
    }
}
