package io.varve.internal.transactions;

/**
 * Identifies a transaction of the source, and gives its place in commit order.
 *
 * @param log the source log that it is from, since ranks compare only within one log. It is a MySQL server's id or its
 *     binlog's name, and empty for PostgreSQL
 * @param id tells the transaction from the others of its log
 * @param rank grows in commit order. A change's message may give only a lower bound of its transaction's rank, but that
 *     bound is still above the rank of every earlier transaction
 */
public record Transaction(String log, long id, long rank) {
    boolean isSame(Transaction other) {
        return id == other.id && log.equals(other.log);
    }

    boolean ranksAbove(Transaction other) {
        return rank > other.rank && log.equals(other.log);
    }
}
