package io.varve.internal.read;

import io.varve.internal.change.Change;
import java.io.Closeable;
import org.jspecify.annotations.Nullable;

/** The net changes of a split in key order, at most one for each key, the same each time. What it gives is valid until it moves. */
public interface PullCursor extends Closeable {
    /** Moves to the next change, if there is one. */
    boolean next();

    /** The earlier row. Null if there was none, or if before images were not asked for. */
    @Nullable
    Change before();

    /** The later row, or a delete, of which only the key counts. */
    Change after();

    /** The version that made the change; the range's last where that is not known. */
    long version();

    @Override
    void close();
}
