package io.varve.jobs.read;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.ingest.Ingestion;
import io.varve.connectors.internal.kafka.StoredKafka;
import io.varve.connectors.internal.kafka.Tail;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.read.Uncommitted;
import io.varve.internal.storage.LocalStorage;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.WriteBuffer;
import io.varve.jobs.console.Amounts;
import io.varve.jobs.console.Scratch;
import io.varve.jobs.table.RegistryOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * A table with Kafka's messages past its offsets laid over it. They become ordinary deltas in a temporary folder, so the
 * fold is the one that a commit would get, and memory is bounded. Nothing is written to the table.
 */
final class FreshTable implements AutoCloseable {
    private static final long BUFFER_BYTES = 32 << 20;

    /** What the log does not keep, or keeps wrongly for this machine. */
    record Access(
            StoredKafka kafka,
            RegistryOptions registry,
            @Nullable String hashSecret) {}

    private final Log log;
    private final Access access;
    private final long maxMessages;
    private final Path folder;

    FreshTable(Log log, Access access, long maxMessages) throws IOException {
        this.log = log;
        this.access = access;
        this.maxMessages = maxMessages;
        folder = Files.createTempDirectory(Scratch.folder(), "fresh-");
    }

    /** The result can be read until this is closed. */
    Uncommitted read() {
        Storage scratch = new LocalStorage(folder);
        while (true) {
            log.latest();
            Positions.Standing standing = Positions.of(log);
            Snapshot snapshot = standing.snapshot();
            TableWriter writer = new WriteBuffer(BUFFER_BYTES).open(log, scratch);
            tails(snapshot, standing.positions()).forEach(tail -> tail.copyTo(writer, log.storage()));
            List<DataFile> deltas = writer.flush();
            // If the schema changed meanwhile, the snapshot cannot read the deltas.
            if (deltas.stream()
                    .allMatch(delta -> delta.schemaId() <= snapshot.schema().id())) {
                return Uncommitted.over(log.storage(), snapshot, scratch, deltas);
            }
        }
    }

    private List<Tail> tails(Snapshot snapshot, Map<String, TopicPosition> positions) {
        String table = log.storage().location();
        if (snapshot.topics().isEmpty()) {
            throw new InvalidInputException(
                    table + " has read no Kafka topic yet, so --fresh has nowhere to look. Leave it out.");
        }
        if (snapshot.awaitsTruncate()) {
            throw new InvalidInputException(
                    "The source of %s was truncated. Leave --fresh out until `varve ingest` has applied that."
                            .formatted(table));
        }
        List<Tail> tails = new ArrayList<>();
        positions.forEach((topic, start) ->
                tails.add(Tail.measure(table, topic, start, access.kafka.of(topic, start), decoding(start))));
        long messages = tails.stream().mapToLong(Tail::size).sum();
        if (messages > maxMessages) {
            throw new InvalidInputException(
                    "%s is %s behind %s, and --fresh reads at most %s. Let `varve ingest` catch up, or raise --max-tail."
                            .formatted(
                                    table,
                                    Amounts.count(messages, "message"),
                                    String.join(", ", snapshot.topics().keySet()),
                                    Amounts.number(maxMessages)));
        }
        return tails;
    }

    private DecoderSettings decoding(TopicPosition position) {
        String source = position.settings().get(Positions.SOURCE);
        return access.registry
                .over(Ingestion.storedDecoder(position.settings()))
                .with("include-tables", source == null ? null : Pattern.quote(source))
                .with("hash-secret", access.hashSecret);
    }

    @Override
    public void close() throws IOException {
        PathUtils.deleteDirectory(folder);
    }
}
