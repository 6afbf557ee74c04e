package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.log.Findings;
import io.varve.internal.log.Notice;
import io.varve.schema.Column;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Watches for the rows of several source tables, such as the shards of one, that go to a table whose key does not tell them
 * apart. Rows with equal keys would then overwrite each other.
 */
final class Shards {
    private final Event event;
    private final String sourceName;
    private final Destination destination;

    /** Where the table's first rows came from, as in "topic orders: table shop.orders". Empty until it is needed. */
    private String first = "";

    /** The last origin that has been compared with it. */
    private @Nullable String checked;

    /** The value that the key's shard field is known to have for this table. */
    private byte @Nullable [] accepted;

    /** Whether the table is known to hold many shards, so that nothing is left to watch. */
    private boolean merged;

    /** {@code sourceName} is the table that the messages name if they are not Debezium's, and is otherwise empty. */
    Shards(Event event, String sourceName, Destination destination) {
        this.event = event;
        this.sourceName = sourceName;
        this.destination = destination;
    }

    /** Judges a message that has just been written. {@code field} is the one of its key that neither the row nor the table has. */
    void check(Op op, String topic, @Nullable Cell field, EvolvingTable table) {
        if (merged || table.isLog()) {
            return;
        }
        boolean hasRow = op != Op.TOMBSTONE
                && (event.after().hasValue() || event.before().hasValue());
        if (field == null && hasRow) {
            String origin = event.wholeOrigin().isEmpty() ? sourceName : event.wholeOrigin();
            if (!origin.equals(checked)) {
                checkOrigin(topic, origin, table);
                checked = origin;
            }
        } else if (field != null && (accepted == null || !field.isText() || !field.spans(accepted))) {
            checkField(field, hasRow, table);
        }
    }

    private void checkOrigin(String topic, String origin, EvolvingTable table) {
        String inTopic = "topic " + topic;
        String own = origin.isEmpty() ? inTopic : inTopic + ": " + origin;
        first = first.isEmpty() ? destination.firstOrigin(own) : first;
        boolean sameTopic = first.equals(inTopic) || first.startsWith(inTopic + ": ");
        // Messages that name no table cannot be compared with those that do.
        if (first.equals(own) || (sameTopic && (origin.isEmpty() || first.equals(inTopic)))) {
            return;
        }
        boolean keyedByMetadata = table.log().cached().schema().key().stream()
                .anyMatch(column -> column.origin() == Column.Origin.METADATA);
        List<Notice> notices = keyedByMetadata || keyHasFieldOutsideRow() ? List.of() : List.of(notice(first, own));
        if (sameTopic) {
            merge(table, notices);
        } else {
            // The table's offsets show that several topics feed it, until the user has it forget one.
            notices.forEach(table::note);
            merged = true;
        }
    }

    /** A message with no row does not show that the field is only in the key, so it cannot be the first to name the shard. */
    private void checkField(Cell field, boolean hasRow, EvolvingTable table) {
        String shard = field.name() + "=" + field.text();
        String known = table.learn(
                        findings -> findings.shard().isEmpty() && hasRow ? findings.withShard(shard) : findings,
                        List.of())
                .shard();
        if (known.equals(shard)) {
            accepted = field.text().getBytes(UTF_8);
        } else if (known.equals(Findings.MANY_SHARDS)) {
            merged = true;
        } else if (!known.isEmpty() && table.settings().fullBeforeImages()) {
            merge(table, List.of(notice(known, shard)));
        } else if (!known.isEmpty()) {
            throw new Unreadable(
                    ("The message's key has %s, while the table's rows came with %s. The table's key lacks `%s`, so rows with equal keys"
                                    + " would overwrite each other. For different tables, give --table-from source. For shards, fill a new table whose --key includes that field; or, if no two"
                                    + " share a key and every update and delete has the whole earlier row, give --full-before-images.")
                            .formatted(
                                    Unreadable.quote("%.200s".formatted(shard)),
                                    Unreadable.quote("%.200s".formatted(known)),
                                    field.name()));
        }
    }

    /**
     * Whether the message key has a field that the row lacks. Such a field tells shards apart: it is either a column of
     * the table's key, or {@link #checkField} watches it.
     */
    boolean keyHasFieldOutsideRow() {
        Cell row = event.after().hasValue() ? event.after() : event.before();
        List<String> names = row.fields().present().stream().map(Cell::name).toList();
        return event.key().hasFields()
                && event.key().names().stream().anyMatch(name -> names.stream().noneMatch(name::equalsIgnoreCase));
    }

    private void merge(EvolvingTable table, List<Notice> notices) {
        table.learn(findings -> findings.withShard(Findings.MANY_SHARDS), notices);
        merged = true;
    }

    private static Notice notice(String one, String other) {
        return Notice.of(
                "merged-sources",
                1,
                Instant.now(),
                "The table gets rows from two sources (%.200s; %.200s), and its key does not say which. Rows with equal keys overwrite each other."
                        .formatted(one, other),
                "If no two of them share a key, as with the partitions of one table, clear this notice. Otherwise fill new tables:"
                        + " different tables with --table-from source, and shards with a key that includes the topic router's field or a --metadata column.");
    }
}
