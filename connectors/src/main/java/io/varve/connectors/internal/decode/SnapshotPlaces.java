package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.format.PositionFields;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.read.KeyReader;
import io.varve.internal.read.TableReader;
import io.varve.schema.Column;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the changes that follow a snapshot from losing to its rows.
 *
 * <p>A PostgreSQL transaction that is open when a snapshot begins has LSNs below the snapshot's, and its messages do not
 * say where it commits. Only their order in the Kafka partition shows that they are the newer. So this remembers the last
 * snapshot of each partition of one source, and a change with a lower position is moved just behind it. A reader that
 * starts in mid-partition has not seen the snapshot, and learns its place from the row that a change meets.
 */
final class SnapshotPlaces {
    private static final long UNKNOWN = -1;

    /** The lookups that may find no row, before the reader stops. Few are spent on inserts, which seldom have a row. */
    private static final int MISSES = 64;

    private static final int MISSES_OF_INSERTS = 4;

    /** What a lookup gives if the table has no row of the key. */
    private static final long NO_ROW = -2;

    private final Destination destination;
    private long[] places = new long[0];
    private int misses;

    SnapshotPlaces(Destination destination) {
        this.destination = destination;
    }

    /** Does what {@link ChangeWriter#write} does. {@code log} is null while the table does not exist. */
    @Nullable
    Counter write(
            ChangeWriter writer, PositionColumn position, Op op, Message message, Changes<?> out, @Nullable Log log) {
        int partition = message.partition();
        if (partition >= places.length) {
            int known = places.length;
            places = Arrays.copyOf(places, partition + 1);
            Arrays.fill(places, known, places.length, UNKNOWN);
        }
        position.snapshotPlace = Math.max(places[partition], 0);
        Counter noted = writer.write(op, message, out);
        if (!position.cell.hasValue() || !position.fields.mayPrecedeSnapshot()) {
            return noted;
        }
        if (position.fields.isSnapshot()) {
            places[partition] = position.fields.place();
        } else if (places[partition] == UNKNOWN && (message.offset() == 0 || log == null)) {
            places[partition] = 0;
        } else if (places[partition] == UNKNOWN
                && log != null
                && misses < (op == Op.INSERT ? MISSES_OF_INSERTS : MISSES)) {
            places[partition] = lookUp(log, writer.layout(), message, out);
            if (places[partition] > position.fields.place()) {
                out.dropChanges();
                return write(writer, position, op, message, out, log);
            }
        }
        return noted;
    }

    /** The place of the snapshot that the stored row of the first change is from: 0 if it is from none. */
    private long lookUp(Log log, ChangeLayout layout, Message message, Changes<?> out) {
        Column order = layout.schema().orderBy().orElse(null);
        if (order == null || !PositionColumn.isPosition(order)) {
            return 0;
        }
        String topic = message.topic();
        int partition = message.partition();
        long offset = message.offset();
        byte[] change = out.count() == 0 ? new byte[0] : Arrays.copyOf(out.array(), out.length(0));
        // A message may be written in a draft of the schema, and again once the table has that schema.
        String name = "snapshot place " + log.cached().schema().id() + " " + layout.schema();
        long place = destination.fromStore(name, () -> {
            Snapshot table = log.latest();
            // If the message is being replayed, the stored row may be from a snapshot that came after it.
            boolean replayed = table.position(topic).offset(partition) > offset;
            return replayed ? 0 : storedPlace(log, table, layout, change);
        });
        if (place == NO_ROW) {
            misses++;
            return UNKNOWN;
        }
        return place;
    }

    private static long storedPlace(Log log, Snapshot table, ChangeLayout layout, byte[] change) {
        // A draft of the schema may be unlike any that the table's files can be read in.
        if (change.length == 0 || !table.schema().equals(layout.schema())) {
            return UNKNOWN;
        }
        try (KeyReader rows = new TableReader(log.storage(), table).lookup(table)) {
            Change row = rows.find(change, 0);
            if (row == null) {
                return NO_ROW;
            }
            String order = layout.schema().orderBy().orElseThrow().name();
            Object stored =
                    layout.readRow(new ByteSource().reset(row.bytes, row.start)).get(order);
            return stored instanceof String text ? PositionFields.snapshotPlaceOf(text) : 0;
        }
    }
}
