package io.varve.jobs.ingest;

import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.jobs.output.OutputOptions;
import io.varve.jobs.output.RowWriter;
import io.varve.jobs.table.TableCommand;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "rejects",
        header = "Lists the messages that `ingest --on-error quarantine` set aside.",
        description = "A key or a value is text, or base64 where it is not UTF-8, as key_encoding and value_encoding"
                + " say. A table on a terminal cuts long ones short, and jsonl and csv give them whole."
                + " A warehouse keeps the rejects that belong to no table in DIR/_quarantine. Once the cause is"
                + " mended, `varve replay` tries them again.",
        footer = "  varve rejects lake/orders")
public final class RejectsCommand extends TableCommand {
    @Mixin
    private OutputOptions output;

    @Override
    protected void run() {
        Log log = openLog();
        try (RowWriter rows = output.open(
                "topic", "partition", "offset", "time", "reason", "key", "value", "key_encoding", "value_encoding")) {
            for (DataFile file : log.cached().rejects()) {
                for (Reject reject : Rejects.read(log.storage(), file)) {
                    Payload key = Payload.of(reject.key(), output);
                    Payload value = Payload.of(reject.value(), output);
                    rows.writeValues(
                            reject.topic(),
                            reject.partition(),
                            reject.offset(),
                            reject.timestamp() < 0 ? null : Instant.ofEpochMilli(reject.timestamp()),
                            reject.reason(),
                            key.text(),
                            value.text(),
                            key.encoding(),
                            value.encoding());
                }
            }
        }
    }
}
