package io.varve.connectors.internal.decode;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.SourceTable;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one message came to: its table, and its changes in order. The next message overwrites it. */
public final class Changes<D extends Destination> {
    final ByteSink bytes = new ByteSink();
    private int[] ends = new int[4];
    private int count;

    private @Nullable D destination;
    private @Nullable EvolvingTable table;
    private @Nullable ChangeLayout layout;

    @Nullable
    SourceTable source;

    @Nullable
    Notable notable;

    boolean changesKey;

    /** What a message means for the table as a whole, besides its changes. */
    public enum Notable {
        /** The source table was truncated or dropped, and the table is to follow. There are no changes. */
        TRUNCATE,
        /** It is the first or last row of a snapshot that is to replace the table's rows. */
        REPLACING_SNAPSHOT,
        /** It is the first row of a snapshot that leaves the table's other rows alone. */
        KEPT_SNAPSHOT
    }

    /** Null for nearly every message. */
    public @Nullable Notable notable() {
        return notable;
    }

    /**
     * The message's table, also after a {@link BadMessageException}. It is null if the table is excluded, if the
     * message is too broken to name it, or if its source has shown nothing but control messages.
     */
    public @Nullable D destination() {
        return destination;
    }

    /** Whether the message was an update that gave a row another key. */
    public boolean changesKey() {
        return changesKey;
    }

    /** The source table that the message is from, also after a failure. Null if the message names none. */
    public @Nullable SourceTable source() {
        return source;
    }

    /** Whether the destination is known to hold a table. It always does when there are changes. */
    public boolean tableExists() {
        return layout != null;
    }

    /** The layout of all the changes; only if the {@linkplain #tableExists table exists}. */
    public ChangeLayout layout() {
        return Objects.requireNonNull(layout);
    }

    public int schemaId() {
        return layout().schema().id();
    }

    public int count() {
        return count;
    }

    /** The array that holds the changes, one after another. */
    public byte[] array() {
        return bytes.array();
    }

    public int offset(int index) {
        return index == 0 ? 0 : ends[index - 1];
    }

    public int length(int index) {
        return ends[index] - offset(index);
    }

    /** Whether the message's table keeps some values out, so that the message must be neither stored nor quoted. */
    public boolean isPrivate() {
        return table != null && table.isPrivate();
    }

    void belongTo(@Nullable D place, @Nullable EvolvingTable evolving) {
        destination = place;
        table = evolving;
        layout = evolving == null ? null : evolving.layout();
    }

    /** Also lets go of the memory that a large change has taken. */
    public void dropChanges() {
        count = 0;
        bytes.clear();
    }

    /** Takes what was written to {@link #bytes} since the last change as one more. */
    void endChange() {
        if (count == ends.length) {
            ends = Arrays.copyOf(ends, 2 * count);
        }
        ends[count++] = bytes.size();
    }
}
