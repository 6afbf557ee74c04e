package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.Fold;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.read.KeyReader;
import io.varve.internal.read.TableReader;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/**
 * Completes one table's updates that change a row's key and leave out values, which only the old row then holds.
 *
 * <p>The old row may still be on its way to the table. The committed one is known to be current only if the table is
 * fed by one Kafka partition, and has committed every change that was decoded before this one. Otherwise the message is
 * refused. A job that stops at it commits what came before, so the next run can complete it.
 */
final class KeyChanges {
    private static final String BY_HAND =
            "Move the row to its new key with `varve sql`, and pass the message with --on-error quarantine.";

    private long lastOffset = -1;

    /** Must hear of every message that became changes of the table. */
    void noteDecoded(Message message) {
        lastOffset = Math.max(lastOffset, message.offset());
    }

    /**
     * Fills the unchanged columns of the upsert in {@code out} from the row that the delete before it removes.
     *
     * @return false if the delete removes no row, so that there are no values to keep
     */
    boolean complete(Destination destination, Log log, ChangeLayout layout, Message message, Changes<?> out) {
        Snapshot table = destination.fromStore("moved row's table", log::latest);
        Map<Integer, Long> offsets = table.position(message.topic()).offsets();
        if (offsets.size() > 1 || table.topics().size() > 1) {
            throw refusal("The table is fed by several Kafka partitions, so its row may be out of date. " + BY_HAND);
        }
        long committed = offsets.getOrDefault(message.partition(), 0L);
        if (committed > message.offset()) {
            throw refusal("The table has gone past this message, so the row may have changed since. Move the row to"
                    + " its new key with `varve sql`, and discard the message.");
        }
        if (committed <= lastOffset || table.schema().id() > layout.schema().id()) {
            throw refusal(
                    "The changes before it were not committed yet. If the job stopped here, run it again, or use --on-error pause: on a"
                            + " topic of one partition it then takes the values from the old row.");
        }
        byte[] delete = Arrays.copyOf(out.array(), out.length(0));
        byte[] partial = Arrays.copyOfRange(out.array(), out.offset(1), out.offset(1) + out.length(1));
        Optional<byte[]> whole = destination.fromStore(
                "moved row " + layout.schema(), () -> filled(log, table, layout, delete, partial));
        if (whole.isEmpty()) {
            return false;
        }
        if (!offsets.containsKey(message.partition())) {
            // The row was loaded in another way. A job that has read nothing commits no offsets, so a rerun cannot
            // help.
            throw refusal("The table has no offsets yet, so other partitions may change the row first. " + BY_HAND);
        }
        out.dropChanges();
        out.bytes.writeRaw(delete);
        out.endChange();
        out.bytes.writeRaw(whole.get());
        out.endChange();
        return true;
    }

    private static Optional<byte[]> filled(
            Log log, Snapshot table, ChangeLayout layout, byte[] delete, byte[] partial) {
        Change upsert = new Change();
        ByteSink bytes = new ByteSink();
        bytes.writeRaw(partial);
        ByteSource in = new ByteSource().reset(bytes.array(), 0);
        layout.skipKey(in);
        upsert.pointAt(bytes, in.position());
        Fold fold = new Fold(layout);
        ReadContext context = new ReadContext(file -> log.storage(), table.schemas(), layout);
        try (KeyReader rows = new TableReader(log.storage(), table.version(), context).lookup(table)) {
            Change old = rows.find(delete, 0);
            // Under order-by the delete has the upsert's value, so a row that beats the one beats the other.
            return old != null && fold.apply(old) && fold.apply(upsert)
                    ? Optional.of(Arrays.copyOf(fold.result().bytes, fold.result().end))
                    : Optional.empty();
        }
    }

    private static Unreadable refusal(String way) {
        return new Unreadable("The update changes the row's key and leaves out some of its values, which would be lost"
                + " with the old row. " + way + " To prevent this, have the source log every column of an update.");
    }
}
