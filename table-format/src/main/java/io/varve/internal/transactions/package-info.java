/**
 * Finds the Kafka offsets at which a job can commit without splitting a transaction of the source database. Debezium
 * writes an END event for each transaction, which counts its changes by table, and {@link
 * io.varve.internal.transactions.Cut} matches those counts with the messages in the tables' topics. The package does no
 * I/O, and reads no clock.
 */
@NullMarked
package io.varve.internal.transactions;

import org.jspecify.annotations.NullMarked;
