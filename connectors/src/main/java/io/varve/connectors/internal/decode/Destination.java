package io.varve.connectors.internal.decode;

import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.storage.Storage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where one source table's changes go. The pipeline implements it, and may hang its own state on it. */
public interface Destination {
    /** The table's folder. The decoder opens the table there, or makes it. */
    Storage storage();

    /** Where the decoder gets the table's log. Asked once. */
    default OpenLogs logs() {
        return new OpenLogs();
    }

    /**
     * Does work that waits for the store, and touches nothing of the decoder's. The destination may run it on another thread
     * and throw instead. It then has the same message decoded again, and gives the result when asked by the same name.
     */
    default <T> T fromStore(String name, Supplier<T> work) {
        return work.get();
    }

    /** Leaves a notice on the table, at the latest with the changes of the message that is being decoded. */
    default void note(Log log, Notice notice) {
        log.note(notice);
    }

    /** Called once a message has become changes of the table. After this, nothing calls {@link #fromStore} for it. */
    default void accept(Log log, Message message, Changes.@Nullable Notable notable) {}

    /** Whether the table has this message already, so that it is to be skipped. Asked for every message. */
    default boolean holds(Message message) {
        return false;
    }

    /**
     * Hears of each table that a Debezium message says it is from. It may refuse it by throwing.
     *
     * @param keyedByShard whether the message keys tell that table's rows from those of the other shards
     */
    default void noteOrigin(String table, boolean keyedByShard) {}

    /** Where the table's first rows came from, in any run. It is {@code origin} if that is not known. The table exists. */
    default String firstOrigin(String origin) {
        return origin;
    }
}
