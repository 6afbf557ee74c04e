package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.warehouse.Consistency;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.WriteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.operators.MailboxExecutor;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.jspecify.annotations.Nullable;

/** Writes one subtask's parcels to delta and reject files, from one buffer for all its tables. */
final class ParcelWriter implements CommittingSinkWriter<Parcel, Layer> {
    private static final int MAX_REJECT_BYTES = 8 << 20;

    /** What a reject costs besides its reason, key and value. */
    private static final int REJECT_OVERHEAD_BYTES = 256;

    private final WriteBuffer buffer;
    private final UnaryOperator<Throwable> explain;
    private final OpenLogs logs;
    private final Map<String, TableWriter> writers = new HashMap<>();
    private final Map<String, List<Reject>> rejects = new HashMap<>();
    private final Map<String, TableWrite> writes = new HashMap<>();
    private final PiecedRows pieces = new PiecedRows();
    private final ByteSource in = new ByteSource();
    private final List<String> paused = new ArrayList<>();
    private long rejectBytes;
    private @Nullable String halt;
    private @Nullable Consistency reached;

    ParcelWriter(long bufferBytes, OpenLogs logs, UnaryOperator<Throwable> explain) {
        this.logs = logs;
        this.explain = explain;
        buffer = new WriteBuffer(bufferBytes);
    }

    /** Gives memory to a large row as soon as one asks, even if no parcel comes meanwhile. */
    ParcelWriter shrinkingOn(MailboxExecutor taskThread) {
        buffer.shrinkWith(() -> {
            CompletableFuture<Void> shrunk = new CompletableFuture<>();
            try {
                taskThread.execute(() -> shrink(shrunk), "Shrink the write buffer");
            } catch (RejectedExecutionException taskHasEnded) {
                shrunk.complete(null);
            }
            return shrunk;
        });
        return this;
    }

    private void shrink(CompletableFuture<Void> done) {
        try {
            buffer.shrink();
        } catch (RuntimeException | OutOfMemoryError | LinkageError failure) {
            throw TaskFailures.classify(explain.apply(failure));
        } finally {
            done.complete(null);
        }
    }

    @Override
    public void write(Parcel parcel, Context context) {
        try {
            if (parcel instanceof Parcel.Rows rows) {
                unpack(rows);
            } else if (parcel instanceof Parcel.Piece piece) {
                pieces.add(piece, change -> writer(piece.table()).write(piece.schemaId(), change, 0, change.length));
            } else if (parcel instanceof Parcel.Receipt receipt) {
                note(receipt.write());
                receipt.rejects().forEach(reject -> quarantine(receipt.write().table(), reject));
            } else if (parcel instanceof Parcel.Reached end) {
                reached = end.consistency();
            } else if (parcel instanceof Parcel.Paused pause) {
                paused.add(pause.reason());
            } else if (halt == null) {
                halt = ((Parcel.Halt) parcel).reason();
            }
        } catch (RuntimeException | OutOfMemoryError | LinkageError failure) {
            throw TaskFailures.classify(explain.apply(failure));
        }
    }

    private TableWriter writer(String table) {
        return writers.computeIfAbsent(table, unused -> buffer.open(logs.get(table)));
    }

    private void unpack(Parcel.Rows rows) {
        TableWriter writer = writer(rows.table());
        in.reset(rows.bytes(), 0);
        while (in.position() < rows.length()) {
            int schemaId = in.readInt();
            int length = in.readInt();
            writer.write(schemaId, rows.bytes(), in.position(), length);
            in.skip(length);
        }
    }

    private void quarantine(String table, Reject reject) {
        rejects.computeIfAbsent(table, unused -> new ArrayList<>()).add(reject);
        rejectBytes += REJECT_OVERHEAD_BYTES + reject.bytes();
        if (rejectBytes > MAX_REJECT_BYTES) {
            writeRejects();
        }
    }

    private void writeRejects() {
        SideBySide.map(
                        rejects.entrySet(),
                        SideBySide.REQUESTS,
                        held -> TableWrite.of(
                                held.getKey(), List.of(Rejects.write(logs.get(held.getKey()), held.getValue()))))
                .forEach(this::note);
        rejects.clear();
        rejectBytes = 0;
    }

    private void note(TableWrite write) {
        writes.merge(write.table(), write, TableWrite::plus);
    }

    @Override
    public void flush(boolean endOfInput) {
        try {
            writeRejects();
            buffer.writeAll();
            writers.forEach((table, writer) -> {
                List<DataFile> files = writer.flush();
                if (!files.isEmpty()) {
                    note(TableWrite.of(table, files));
                }
            });
        } catch (RuntimeException | OutOfMemoryError | LinkageError failure) {
            throw TaskFailures.classify(explain.apply(failure));
        }
    }

    @Override
    public Collection<Layer> prepareCommit() {
        List<Layer> parts = writes.isEmpty() && halt == null && paused.isEmpty() && reached == null
                ? List.of()
                : List.of(Layer.part(writes.values(), halt, paused, reached));
        reached = null;
        paused.clear();
        writes.clear();
        return parts;
    }

    /** Files that were written and never committed are orphans, for expiry to take. */
    @Override
    public void close() {
        buffer.close();
        pieces.close();
    }
}
