package io.varve.jobs.table;

import io.varve.internal.history.Restore;
import io.varve.internal.history.Versions;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.warehouse.Reset;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "restore",
        header = "Puts the rows back as they were, in a new commit.",
        description = "Consumers see the difference as ordinary changes. Columns and options stay as they are.",
        footer = "  varve restore lake/orders --to 2026-03-01T09:30:00Z")
public final class RestoreCommand extends TableCommand {
    @Option(
            names = "--to",
            required = true,
            paramLabel = "VERSION",
            description = "The version, time or tag to go back to.")
    private String to;

    @Option(
            names = "--rewind-offsets",
            description = "Puts the Kafka offsets back too, so that ingestion reads the later messages again.")
    private boolean rewind;

    @Override
    protected void run() {
        Log log = openLogToWrite();
        Snapshot target = Versions.resolve(log, to);
        Snapshot restored = rewind ? Reset.rewind(log, target) : Restore.to(log, target, Restore.Offsets.KEEP);
        console()
                .say("Version %s has the rows of version %s. To undo this, restore to version %s."
                        .formatted(restored.version(), target.version(), restored.version() - 1));
    }
}
