package io.varve.internal.warehouse;

import io.varve.internal.log.Log;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a {@link Ledger} must know of its job: which source tables it takes, and where it puts them. */
public interface Placement {

    /** Null if the job feeds a single table. */
    @Nullable
    Warehouse warehouse();

    boolean includes(SourceTable source);

    Storage tableOf(SourceTable source);

    /** The log of a table that exists, freshly read. */
    Log open(Storage table);

    /**
     * Does work that waits for the store, and changes nothing of the ledger's. While a message is being decoded, the job may
     * run it on another thread and throw instead. It gives the result when the same message asks by the same name again.
     */
    default <T> T fromStore(String name, Supplier<T> work) {
        return work.get();
    }

    /** Answers a question that is put to the store again and again. The job may say no while another thread finds out. */
    default boolean hasComeTrue(Object subject, BooleanSupplier question) {
        return question.getAsBoolean();
    }

    /** What a table keeps beside its offsets. */
    Map<String, String> settings();

    /** Whether a job with these stored settings may have passed over messages that this job would put into the table. */
    boolean filtersOtherwise(Map<String, String> stored);

    /** Whether a source's table waits when it is in trouble, while the job goes on. Null stands for the topic itself. */
    boolean pauses(String topic, @Nullable SourceTable source);
}
