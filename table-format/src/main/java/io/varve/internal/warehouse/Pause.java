package io.varve.internal.warehouse;

import io.varve.error.ConflictException;
import io.varve.error.DamagedFileException;
import io.varve.error.TableNotFoundException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableOptions;
import io.varve.internal.storage.Storage;
import org.jspecify.annotations.Nullable;

/**
 * A table that is paused in one partition. It remembers what the table was like then, and so notices when someone has
 * altered the table and the message is worth another try.
 */
final class Pause {
    private static final int MISSING = -1;
    private static final int UNREADABLE = -2;

    final Ledger.Need need;
    private final Storage table;
    private final Stops.Kept kept;
    private final Shape tried;
    private @Nullable Log log;

    /**
     * The things about a table that may make a refused message acceptable when they change.
     *
     * @param committed whether the changes before the message have been committed. An update that changes a key and
     *     lacks some values can be applied only then
     */
    private record Shape(int schemaId, @Nullable TableOptions options, boolean committed) {}

    /** {@code schemaId} is the schema that refused the message. The table may have been altered since. */
    Pause(Ledger.Need need, Storage table, Stops.Kept kept, @Nullable Integer schemaId) {
        this.need = need;
        this.table = table;
        this.kept = kept;
        Shape now = shape();
        tried = schemaId == null || schemaId < 0 ? now : new Shape(schemaId, now.options, now.committed);
    }

    /**
     * Whether the message is to be tried again.
     *
     * @throws ConflictException if the table's position may have changed, so that the reader's accounts are stale
     */
    boolean isOver() {
        boolean stands = kept.stands();
        if (stands && shape().equals(tried)) {
            return false;
        }
        if (!stands || !kept.stop().atMessage()) {
            throw new ConflictException("The paused table %s has been reset or changed.".formatted(table.location()));
        }
        kept.release();
        return true;
    }

    String describe() {
        String what = Warehouse.isMark(Warehouse.around(table).nameOf(table))
                ? "every table of topic " + need.topic()
                : table.name();
        return "Paused: %s. %s".formatted(what, kept.stop().reason());
    }

    private Shape shape() {
        try {
            log = log == null ? Log.open(table) : log;
            Snapshot snapshot = log.poll(Log.WRITERS_TRUST);
            log.requireWritable();
            return new Shape(
                    snapshot.schema().id(),
                    snapshot.options(),
                    kept.stop().atMessage()
                            && snapshot.position(need.topic()).offset(need.partition()) >= need.offset());
        } catch (TableNotFoundException | DamagedFileException | UnsupportedFeatureException unusable) {
            log = null;
            return new Shape(unusable instanceof TableNotFoundException ? MISSING : UNREADABLE, null, false);
        }
    }
}
