package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Fields;
import io.varve.internal.log.SourceTable;
import io.varve.internal.transactions.Stamp;
import io.varve.internal.transactions.Transaction;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Stamp} from the fields of a Debezium envelope. */
public final class StampFields {
    private static final int ROW_BITS = 24;

    /** MySQL dates a truncate in whole seconds, so transactions of the same second may precede it. */
    private static final long REST_OF_SECOND_MILLIS = 999;

    /** Nothing marks the end of an incremental snapshot, so another chunk is expected for this long after each. */
    private static final long NEXT_CHUNK_MILLIS = 10_000;

    /** A source table's name in END events, and whether the job takes the table. */
    private record Named(String name, boolean taken) {}

    private static final Named NAMELESS = new Named("", true);

    private final Cell op;
    private final Cell block;
    private final Cell id;
    private final Cell order;
    private final Cell server;
    private final Cell schema;
    private final Cell millis;
    private final Cell snapshot;
    private final Cell sequence;
    private final Cell lsn;
    private final Cell pos;
    private final Cell row;
    private final Origin origin;
    private final Recent<String> servers = new Recent<>(Cell::text);
    private final TransactionIds ids = new TransactionIds();
    private final BiPredicate<SourceTable, String> takes;
    private final Map<SourceTable, Named> names = new HashMap<>();
    private @Nullable SourceTable lastSource;
    private Named lastName = NAMELESS;

    /**
     * Asks for the fields of {@code root}, which are filled from its next scan on.
     *
     * @param takes hears of each source table with its name in END events, and says whether the job takes it
     */
    public StampFields(Cell root, BiPredicate<SourceTable, String> takes) {
        this.takes = takes;
        op = root.fields().cell("op");
        block = root.fields().cell("transaction");
        id = block.fields().cell("id");
        order = block.fields().cell("total_order");
        origin = new Origin(root.fields().cell("source"));
        Fields source = root.fields().cell("source").fields();
        server = source.cell("name");
        schema = source.cell("schema");
        millis = source.cell("ts_ms");
        snapshot = source.cell("snapshot");
        sequence = source.cell("sequence");
        lsn = source.cell("lsn");
        pos = source.cell("pos");
        row = source.cell("row");
    }

    /** The stamp of the message that was scanned last. */
    public Stamp read(long offset) {
        int kind = op.isText() && op.length() == 1 ? op.bytes()[op.start()] : 0;
        if (!op.hasValue() || kind == 'm') {
            return Stamp.of(Stamp.Kind.OTHER, offset, "", 0);
        }
        SourceTable source = origin.read();
        Named named = source == null ? NAMELESS : nameOf(source);
        String table = named.name;
        if (!named.taken) {
            return Stamp.of(Stamp.Kind.OTHER, offset, table, 0);
        }
        long time = Math.max(0, CellText.number(millis));
        if (block.hasValue() && id.isText()) {
            return source == null ? Stamp.of(Stamp.Kind.UNREADABLE, offset, "", 0) : counted(offset, table, time);
        }
        if (kind == 't') {
            return Stamp.of(Stamp.Kind.TRUNCATE, offset, table, time + REST_OF_SECOND_MILLIS);
        }
        String mark = snapshot.textOr("");
        Stamp.Kind place = switch (mark) {
            case "first" -> Stamp.Kind.FIRST_OF_SNAPSHOT;
            case "first_in_data_collection" -> Stamp.Kind.FIRST_OF_TABLE;
            case "last_in_data_collection" -> Stamp.Kind.LAST_OF_TABLE;
            case "last" -> Stamp.Kind.LAST_LOOSE;
            case "incremental" -> Stamp.Kind.INCREMENTAL;
            default -> Stamp.Kind.LOOSE;
        };
        return Stamp.of(place, offset, table, place == Stamp.Kind.INCREMENTAL ? time + NEXT_CHUNK_MILLIS : time);
    }

    /** The name of the connector that sent the message. Empty if it gives none. */
    public String connector() {
        return Header.name(server, servers);
    }

    private Stamp counted(long offset, String table, long time) {
        Transaction transaction = ids.read(id);
        long number = CellText.number(order);
        long step = CellText.number(lsn);
        if (transaction.log().isEmpty()) {
            // A change does not know its commit's LSN, but `sequence` starts with that of the commit before.
            int comma = CellText.indexOf(sequence, ',');
            long lastCommit = comma < 0 ? -1 : CellText.lastNumber(sequence.bytes(), sequence.start(), comma);
            transaction = lastCommit < 0 ? transaction : new Transaction("", transaction.id(), lastCommit + 1);
        } else {
            long event = CellText.number(pos);
            step = event > 0 ? (event << ROW_BITS) + Math.max(0, CellText.number(row)) : -1;
        }
        return new Stamp(Stamp.Kind.COUNTED, offset, table, time, transaction, step < 0 ? number : step, number);
    }

    /** END events put the schema before a table's name, or the database if there are no schemas. */
    @SuppressWarnings("ReferenceEquality") // The origin gives one object while the table stays the same.
    private Named nameOf(SourceTable source) {
        if (source != lastSource) {
            if (names.size() == SourceTable.MOST_REMEMBERED) {
                names.clear();
            }
            lastSource = source;
            lastName = names.computeIfAbsent(source, unseen -> {
                String name =
                        schema.textOr("").isEmpty() ? source.qualifiedName() : schema.text() + "." + source.name();
                return new Named(name, takes.test(source, name));
            });
        }
        return lastName;
    }
}
