package io.varve.connectors.internal.sink;

import io.varve.internal.delta.Reject;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.TableWrite;
import java.util.List;
import java.util.function.Consumer;

/** What travels to the writers. A parcel is never changed once it is sent. */
public sealed interface Parcel {
    /** Parcels with one slot reach one writer, in order. */
    int slot();

    /** The bytes of changes that it holds. */
    default int size() {
        return this instanceof Rows rows
                ? rows.length()
                : this instanceof Spooled large ? large.file().size() : 0;
    }

    /** Gives it to Flink. Call this once. */
    default void send(Consumer<Parcel> out) {
        out.accept(this);
    }

    /** Changes of one table. The first {@code length} bytes hold, for each, its schema id, its length and itself. */
    record Rows(int slot, String table, byte[] bytes, int length) implements Parcel {}

    /** A change that is too large for one parcel, and waits outside the heap. It is sent as pieces. */
    record Spooled(int slot, String table, long sender, int schemaId, RowFile file) implements Parcel {
        @Override
        public void send(Consumer<Parcel> out) {
            try (file) {
                for (int at = 0; at < file.size(); at += RowFile.PIECE_BYTES) {
                    byte[] piece = file.read(at, Math.min(RowFile.PIECE_BYTES, file.size() - at));
                    out.accept(new Piece(slot, table, sender, schemaId, file.size(), piece));
                }
            }
        }
    }

    /**
     * Part of a {@link Spooled} change, which is not sent whole because Flink keeps, for each sender, a buffer as large as its
     * largest record. The pieces of one sender's change follow each other, with no barrier between them.
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Piece(int slot, String table, long sender, int schemaId, int changeBytes, byte[] bytes) implements Parcel {}

    /** What a reader has consumed for one table. It passes the same barriers as the rows that came of it. */
    record Receipt(int slot, TableWrite write, List<Reject> rejects) implements Parcel {}

    /** Says how all that came before it stands to the source's transactions. It ends each round of a job that follows them. */
    record Reached(int slot, Consistency consistency) implements Parcel {}

    /** Fails the job for good, once all that came before is committed. */
    record Halt(int slot, String reason) implements Parcel {}

    /** Says that a bounded reader has left a table paused. The job fails once all its readers have ended and committed. */
    record Paused(int slot, String reason) implements Parcel {}
}
