package io.varve.connectors.internal.sink;

import io.varve.internal.memory.Budget;
import io.varve.internal.memory.LargeRows;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Puts large changes together from their pieces. Every reader may be sending one at the same time, so the pieces wait in
 * temporary files, and only whole changes come into the heap, in their turn.
 */
final class PiecedRows implements AutoCloseable {
    private final Map<Long, RowFile> bySender = new HashMap<>();

    /** If the piece is its change's last, gives the change to {@code writer}. */
    void add(Parcel.Piece piece, Consumer<byte[]> writer) {
        RowFile file = bySender.computeIfAbsent(piece.sender(), unused -> new RowFile());
        file.append(piece.bytes(), 0, piece.bytes().length);
        if (file.size() == piece.changeBytes()) {
            bySender.remove(piece.sender());
            try (file;
                    Budget.Lease unused = LargeRows.toWrite(file.size())) {
                writer.accept(file.read(0, file.size()));
            }
        }
    }

    @Override
    public void close() {
        bySender.values().forEach(RowFile::close);
    }
}
