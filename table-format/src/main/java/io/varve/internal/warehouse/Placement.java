package io.varve.internal.warehouse;

import io.varve.internal.log.Log;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import java.util.Map;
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

    /** What a table keeps beside its offsets. */
    Map<String, String> settings();

    /** Whether a job with these stored settings may have passed over messages that this job would put into the table. */
    boolean filtersOtherwise(Map<String, String> stored);

    /** Whether a source's table waits when it is in trouble, while the job goes on. Null stands for the topic itself. */
    boolean pauses(String topic, @Nullable SourceTable source);
}
