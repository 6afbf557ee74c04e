package io.varve.jobs.inspect;

import io.varve.connectors.internal.kafka.Lags;
import io.varve.internal.log.Snapshot;
import io.varve.internal.warehouse.Status;
import io.varve.jobs.config.ConfigOption;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.output.RowWriter;
import io.varve.jobs.table.KafkaOptions;
import io.varve.jobs.table.Locations;
import io.varve.jobs.table.WarehouseCommand;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        header = "Says for each table whether it is in step with its source.",
        description = {
            "It needs no running job. lag_messages is null if Kafka does not answer. The states are:",
            "  paused      a job left the table at a message or an offset, and went on with the others",
            "  attention   a job failed on it, or it has rejects, a notice or a fault",
            "  behind      Kafka has messages that are not committed, as between two checkpoints",
            "  ok          none of these"
        },
        footer = {"  varve status lake", "  varve status lake/orders --output jsonl"})
public final class StatusCommand extends WarehouseCommand {
    @Mixin
    private KafkaOptions kafka;

    @Mixin
    private OutputOptions output;

    @Mixin
    ConfigOption config;

    @Override
    protected void run() {
        List<Status> tables = Status.at(Locations.open(location()));
        if (tables.isEmpty()) {
            // This refuses a folder that is no warehouse.
            tables();
        }

        Lags lags = new Lags(tables, kafka.stored());
        Instant now = Instant.now();
        try (RowWriter rows = output.open(
                "table",
                "state",
                "version",
                "lag_messages",
                "last_commit",
                "view_lag_seconds",
                "rejects",
                "notices",
                "reason")) {
            for (Status table : tables) {
                Status.Lag lag = lags.of(table);
                Status.Verdict verdict = table.judge(lag);
                Snapshot snapshot = table.snapshot();
                Duration viewLag = table.viewLag(now);
                rows.writeValues(
                        table.table(),
                        verdict.state().name().toLowerCase(Locale.ROOT),
                        snapshot == null ? null : snapshot.version(),
                        lag.messages(),
                        snapshot == null ? null : snapshot.time(),
                        viewLag == null ? null : viewLag.toSeconds(),
                        table.rejects(),
                        table.notices().size(),
                        verdict.reason());
            }
        }
    }
}
