package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.BadMessageException;
import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Decoder;
import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.decode.Destination;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.kafka.WithheldMessages;
import io.varve.error.ConflictException;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.write.KeyConflicts;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.Write;
import io.varve.internal.write.WriteBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a table's quarantined messages again, and commits those that can now be read together with their removal.
 *
 * <p>A reject is held back if its row may have changed since. That includes the commit which stored the reject, since a
 * commit does not say which of its messages came first. Rejects that stay keep that version when their file is rewritten.
 */
public final class RejectReplay {
    /** The rejects of one commit are held in memory. */
    private static final long BATCH_BYTES = 16 << 20;

    private final Log log;
    private final Mode mode;
    private final Predicate<Reject> chosen;
    private final Function<Map<String, String>, DecoderSettings> settings;
    private final WithheldMessages kafka;
    private final Destination table;
    private final Map<String, Decoder<Destination>> decoders = new HashMap<>();
    private final Set<Long> ownVersions = new HashSet<>();

    /** What is to become of the chosen rejects. */
    public enum Mode {
        KEEP_NEWER_ROWS,
        OVERWRITE,
        DISCARD
    }

    /** What became of one. */
    public enum Outcome {
        APPLIED,
        DISCARDED,
        HELD,
        BAD
    }

    /** @param rowKey the key of the row that the message changes last; null if it was not decoded, or changes none */
    public record Result(
            Reject reject,
            Outcome outcome,
            String reason,
            @Nullable List<?> rowKey) {}

    private static final class Entry {
        final DataFile file;
        final Reject reject;
        final long storedVersion;

        /** Empty for a large message, which is decoded again when it is written, so that only one is in memory. */
        final List<byte[]> changes = new ArrayList<>();

        final List<ByteBuffer> keys = new ArrayList<>();
        int schemaId;

        @Nullable
        Outcome outcome;

        @Nullable
        List<?> rowKey;

        String reason = "";

        Entry(DataFile file, Rejects.Stored stored) {
            this.file = file;
            reject = stored.reject();
            storedVersion = stored.version();
        }

        boolean leaves() {
            return outcome == Outcome.APPLIED || outcome == Outcome.DISCARDED;
        }
    }

    /** @param flags what to change in the settings that the table has stored for a topic */
    public RejectReplay(Log log, Mode mode, Predicate<Reject> chosen, DecoderSettings flags, WithheldMessages kafka) {
        this.kafka = kafka;
        this.log = log;
        this.mode = mode;
        this.chosen = chosen;
        settings = stored -> Ingestion.storedDecoder(stored).overriddenBy(flags);
        table = log::storage;
    }

    /** Gives each chosen reject's result once it is committed. */
    public void run(Consumer<Result> results) {
        List<DataFile> batch = new ArrayList<>();
        List<Entry> entries = new ArrayList<>();
        long bytes = 0;
        List<DataFile> files = log.latest().rejects().stream()
                .sorted(Comparator.comparing(DataFile::run))
                .toList();
        for (DataFile file : files) {
            batch.add(file);
            for (Rejects.Stored stored : Rejects.readStored(log.storage(), file)) {
                entries.add(withoutLargeChanges(decode(new Entry(file, stored))));
                bytes += stored.reject().bytes();
            }
            if (bytes > BATCH_BYTES || file.equals(files.get(files.size() - 1))) {
                commit(batch, entries);
                for (Entry entry : entries) {
                    if (entry.outcome != null) {
                        results.accept(new Result(entry.reject, entry.outcome, entry.reason, entry.rowKey));
                    }
                }
                batch.clear();
                entries.clear();
                bytes = 0;
            }
        }
    }

    private Entry decode(Entry entry) {
        Reject reject = entry.reject;
        if (!chosen.test(reject)) {
            return entry;
        }
        if (mode == Mode.DISCARD) {
            entry.outcome = Outcome.DISCARDED;
            return entry;
        }
        // A reject has no key and no value if the message was too large, or if the table had private columns at the
        // time.
        Message message = reject.key() == null && reject.value() == null
                ? kafka.fetch(reject, log.cached().position(reject.topic()))
                : new Message()
                        .at(reject.topic(), reject.partition(), reject.offset(), reject.timestamp())
                        .holding(reject.key(), reject.value());
        if (message == null) {
            entry.outcome = Outcome.BAD;
            entry.reason =
                    "The message was not stored, since it was too large or may have held private values, and Kafka no longer has it.";
            return entry;
        }
        Changes<Destination> changes = new Changes<>();
        try {
            decoders.computeIfAbsent(reject.topic(), this::decoder).decode(message, changes);
        } catch (BadMessageException stillBad) {
            entry.outcome = Outcome.BAD;
            entry.reason = String.valueOf(stillBad.getMessage());
            return entry;
        }
        if (changes.notable() == Changes.Notable.TRUNCATE) {
            entry.outcome = Outcome.BAD;
            entry.reason =
                    "The source table was truncated, and the table has taken later changes since. Discard this message,"
                            + " and remove the earlier rows with `varve resync`.";
            return entry;
        }
        entry.outcome = Outcome.APPLIED;
        for (int i = 0; i < changes.count(); i++) {
            byte[] change =
                    Arrays.copyOfRange(changes.array(), changes.offset(i), changes.offset(i) + changes.length(i));
            ByteSink key = new ByteSink();
            KeyCodec keys = new KeyCodec(changes.layout().key());
            keys.fromChange(new ByteSource().reset(change, 0), key);
            entry.rowKey = keys.toValues(key.toArray());
            entry.schemaId = log.schema(changes.schemaId()).id();
            entry.changes.add(change);
            entry.keys.add(ByteBuffer.wrap(key.toArray()));
        }
        return entry;
    }

    private static Entry withoutLargeChanges(Entry entry) {
        if (entry.changes.stream().mapToLong(change -> change.length).sum() > LargeRows.ALONE_BYTES) {
            entry.changes.clear();
        }
        return entry;
    }

    private Entry withChanges(Entry entry) {
        if (entry.changes.size() == entry.keys.size()) {
            return entry;
        }
        Entry again = decode(new Entry(entry.file, new Rejects.Stored(entry.reject, entry.storedVersion)));
        if (!again.keys.equals(entry.keys)) {
            throw new ConflictException(
                    "Offset %s of topic %s, partition %s, could be read a moment ago, and now cannot. Run the replay again."
                            .formatted(entry.reject.offset(), entry.reject.topic(), entry.reject.partition()));
        }
        return again;
    }

    private Decoder<Destination> decoder(String topic) {
        TopicPosition position = log.cached().topics().get(topic);
        return Decoder.of(settings.apply(position == null ? Map.of() : position.settings()), source -> table);
    }

    private void commit(List<DataFile> files, List<Entry> entries) {
        Snapshot checked = log.latest();
        List<DataFile> deltas = writeChanges(entries);
        if (mode == Mode.KEEP_NEWER_ROWS && holdOvertaken(entries, deltas, files.get(0), checked)) {
            NewFiles.discard(log, deltas);
            deltas = writeChanges(entries);
        }
        List<DataFile> replaced = entries.stream()
                .filter(Entry::leaves)
                .map(entry -> entry.file)
                .distinct()
                .toList();
        if (!replaced.isEmpty()) {
            Write write = Write.of(deltas).replaying(replaced, writeRemaining(replaced, entries));
            ownVersions.add((mode == Mode.KEEP_NEWER_ROWS ? write.readAt(checked.version()) : write)
                    .commit(log)
                    .version());
        }
    }

    /** Holds the entries whose rows may have changed since they were stored, and returns whether there are any. */
    private boolean holdOvertaken(List<Entry> entries, List<DataFile> deltas, DataFile oldest, Snapshot base) {
        // The log no longer shows which keys were written up to this version, so any of them may have been.
        long unknown = Math.max(log.oldestVersion() - 1, base.horizon().replacedAt());
        Map<ByteBuffer, Long> lastWrites = new HashMap<>();
        new KeyConflicts(log, deltas, Math.max(unknown, oldest.run().firstVersion() - 1))
                .visitUpTo(base, (bucket, change) -> {
                    if (!ownVersions.contains(change.stamp)) {
                        lastWrites.merge(ByteBuffer.wrap(change.key.toArray()), change.stamp, Math::max);
                    }
                });
        for (Entry entry : entries) {
            long stored = entry.storedVersion;
            long written = entry.keys.stream()
                    .mapToLong(key -> lastWrites.getOrDefault(key, unknown))
                    .max()
                    .orElse(-1);
            if (written >= stored) {
                entry.outcome = Outcome.HELD;
                entry.reason = "It was quarantined in version %s, and version %s may hold a newer change to its row."
                        .formatted(stored, written);
            }
        }
        return entries.stream().anyMatch(entry -> entry.outcome == Outcome.HELD);
    }

    private List<DataFile> writeChanges(List<Entry> entries) {
        TableWriter writer = new WriteBuffer(2 * BATCH_BYTES).open(log);
        for (Entry entry : entries) {
            if (entry.leaves()) {
                Entry whole = withChanges(entry);
                whole.changes.forEach(change -> writer.write(whole.schemaId, change, 0, change.length));
            }
        }
        return writer.flush();
    }

    private List<DataFile> writeRemaining(List<DataFile> replaced, List<Entry> entries) {
        Map<DataFile, List<Rejects.Stored>> staying = entries.stream()
                .filter(entry -> !entry.leaves())
                .collect(Collectors.groupingBy(
                        entry -> entry.file,
                        Collectors.mapping(
                                entry -> new Rejects.Stored(entry.reject, entry.storedVersion), Collectors.toList())));
        return replaced.stream()
                .filter(staying::containsKey)
                .map(file -> Rejects.rewrite(log, requireNonNull(staying.get(file)), file.run()))
                .toList();
    }
}
