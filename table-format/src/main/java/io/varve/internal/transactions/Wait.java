package io.varve.internal.transactions;

/** What a {@link Cut} lacks to go further. */
public sealed interface Wait {
    /** Changes that an END event counts. */
    record ForChanges(String transaction, String table, long found, long counted) implements Wait {}

    /** The END event of the change that is next in a partition. */
    record ForEnd(KafkaPartition partition, long offset) implements Wait {}

    /** The rest of the changes that the connector has begun to send again. */
    record ForRepeats(KafkaPartition partition) implements Wait {}
}
