package io.varve.connectors.internal.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.kafka.Extent;
import io.varve.error.InvalidInputException;
import io.varve.internal.log.Log;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.KafkaPartition;
import io.varve.internal.transactions.Wait;
import io.varve.internal.warehouse.CutNote;
import io.varve.internal.warehouse.CutNote.Trouble;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Warehouse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link Scout}'s link to the warehouse. It reads and writes the job's {@link CutNote}, and knows the offsets that
 * the tables had when the job started.
 */
final class CutJournal {
    private static final Logger LOG = LoggerFactory.getLogger(CutJournal.class);

    /** How often the note is written. After a restart, the scout reads again what it had read since then. */
    private static final long SAVE_NANOS = Duration.ofSeconds(30).toNanos();

    /** A shorter wait is usual, and is not reported. */
    private static final long PATIENCE_NANOS = Duration.ofSeconds(5).toNanos();

    private final Ingestion ingestion;
    private final String topic;
    private final Warehouse warehouse;
    private final String name;

    /** The furthest offsets that any table has, until the cut has reached them all. */
    private final Map<KafkaPartition, Long> committed = new HashMap<>();

    private @Nullable Trouble shown;
    private @Nullable Wait wait;
    private long waitSinceNanos = System.nanoTime();
    private long wholeAtNanos = System.nanoTime();
    private long saveAtNanos = System.nanoTime();
    private long savedOffset = -1;

    CutJournal(Ingestion ingestion) {
        this.ingestion = ingestion;
        topic = requireNonNull(ingestion.transactions());
        warehouse = new Warehouse(ingestion.target().storage());
        Map<String, String> settings = ingestion.decoder().toMap();
        String tables = List.of(
                        ingestion.subscription().toString(),
                        settings.getOrDefault("include-tables", ""),
                        settings.getOrDefault("exclude-tables", ""))
                .toString();
        String hash = UUID.nameUUIDFromBytes((topic + tables).getBytes(UTF_8)).toString();
        name = "%.100s-%.8s".formatted(Warehouse.folderOf(topic), hash);
    }

    /**
     * Returns the stored cut if it still fits the topics as Kafka has them now, and otherwise a new cut at Kafka's
     * start.
     */
    Cut resume(Map<String, String> topicIds, Map<TopicPartition, Extent> extents) {
        CutNote.supersede(warehouse, name, topicIds::containsKey);
        findCommitted(topicIds, extents);
        CutNote note = CutNote.read(warehouse, name);
        if (note == null) {
            return new Cut();
        }
        shown = note.trouble();
        Cut cut = note.cut();
        Extent events = extents.get(new TopicPartition(topic, 0));
        long endOfEvents = events == null ? 0 : events.end();
        Map<KafkaPartition, Long> offsets = cut.offsets();
        boolean fits = cut.offsetOfEvents() <= endOfEvents
                && note.topics().entrySet().stream()
                        .allMatch(id -> id.getValue().equals(topicIds.getOrDefault(id.getKey(), id.getValue())))
                && extents.entrySet().stream()
                        .allMatch(extent -> offsets.getOrDefault(Scout.partitionOf(extent.getKey()), 0L)
                                <= extent.getValue().end());
        cut = fits ? cut : new Cut();
        if (shown != null && shown.kind() == CutNote.Kind.WAIVED) {
            cut.waive(endOfEvents);
        }
        return cut;
    }

    private void findCommitted(Map<String, String> topicIds, Map<TopicPartition, Extent> extents) {
        for (Log log : Warehouse.readableAt(warehouse.storage())) {
            log.cached().topics().forEach((read, position) -> {
                if (!read.equals(topic)
                        && position.isIn(topicIds.getOrDefault(read, ""))
                        && (!Positions.isShared(position)
                                || ingestion.decoder().includes(Positions.sourceOf(read, position)))) {
                    position.offsets().forEach((number, offset) -> {
                        // The reader reports an offset that Kafka does not have.
                        Extent extent = extents.get(new TopicPartition(read, number));
                        if (extent != null && offset <= extent.end()) {
                            committed.merge(new KafkaPartition(read, number), offset, Math::max);
                        }
                    });
                }
            });
        }
    }

    /** Whether no table is ahead of these offsets, as some are after a crash between two commits. */
    boolean coversTables(Map<KafkaPartition, Long> offsets) {
        committed
                .entrySet()
                .removeIf(table -> offsets.getOrDefault(table.getKey(), Long.MAX_VALUE) >= table.getValue());
        return committed.isEmpty();
    }

    /** Writes the note if its trouble has changed, or if it is old. {@code last} says that the job has read all it will. */
    void update(Cut cut, Map<String, String> topicIds, boolean last) {
        long now = System.nanoTime();
        Wait current = cut.waitsFor();
        if (!Objects.equals(current, wait)) {
            wait = current;
            waitSinceNanos = now;
        }
        wholeAtNanos = cut.isWhole() && committed.isEmpty() ? now : wholeAtNanos;
        Trouble trouble = null;
        if (current != null && (last || now - waitSinceNanos > PATIENCE_NANOS)) {
            trouble = CutReasons.of(current, topic, topicIds.containsKey(topic));
        } else if (last ? wholeAtNanos != now : now - wholeAtNanos > PATIENCE_NANOS) {
            trouble = new Trouble(
                    CutNote.Kind.PASSING, committed.isEmpty() ? CutReasons.NOT_WHOLE : CutReasons.BEHIND_TABLES);
        }
        boolean news = !Objects.equals(trouble, shown);
        long offset = cut.offsetOfEvents()
                + cut.offsets().values().stream().mapToLong(Long::longValue).sum();
        if (news || (offset != savedOffset && (last || now - saveAtNanos >= 0))) {
            new CutNote(topicIds, cut, trouble).write(warehouse, name);
            shown = trouble;
            savedOffset = offset;
            saveAtNanos = now + SAVE_NANOS;
        }
        if (trouble != null && (last || (news && trouble.kind() != CutNote.Kind.PASSING))) {
            LOG.warn(trouble.message());
        }
    }

    /** Notes why the job cannot run, and returns the error to end it with. */
    InvalidInputException refuse(Map<String, String> topicIds, String reason) {
        new CutNote(topicIds, new Cut(), new Trouble(CutNote.Kind.STUCK, "The job failed. " + reason))
                .write(warehouse, name);
        return new InvalidInputException(reason);
    }
}
