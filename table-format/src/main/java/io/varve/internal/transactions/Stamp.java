package io.varve.internal.transactions;

/**
 * What a {@link Cut} needs to know of one message in a table's topic.
 *
 * @param table the source table as END events name it; empty if the message names none
 * @param millis when the source made the change; 0 if unknown
 * @param step the change's place in the source's log. A few changes may share one, as the two halves of a key change do
 * @param order the change's number in its transaction. A connector that resumes in mid-transaction starts again at 1
 */
public record Stamp(Kind kind, long offset, String table, long millis, Transaction transaction, long step, long order) {
    private static final Transaction NONE = new Transaction("", -1, -1);

    /** What a message is. */
    public enum Kind {
        /** A change that its transaction's END event counts. */
        COUNTED,
        /** A change without a transaction that more may follow: a snapshot's row, or one sent without metadata. */
        LOOSE,
        /** The first row of a snapshot. If its table has no other row, nothing marks it as the table's last. */
        FIRST_OF_SNAPSHOT,
        /** The first of several rows of a later table in a snapshot. */
        FIRST_OF_TABLE,
        /** The last row of a table in a snapshot that goes on with other tables. */
        LAST_OF_TABLE,
        /** The last row of a snapshot. */
        LAST_LOOSE,
        /** A row of an incremental snapshot. Any of them may be the last. */
        INCREMENTAL,
        /** A truncate without a transaction, as MySQL's are. It is complete in itself. */
        TRUNCATE,
        /** A message that cannot be read, and so may have been a counted change. */
        UNREADABLE,
        /**
         * A message that needs no counting, and stays on the same side of the cut as the one before it, as a tombstone
         * does. If it names a table, the job filters that table out.
         */
        OTHER
    }

    /** The stamp of a message that belongs to no transaction. */
    public static Stamp of(Kind kind, long offset, String table, long millis) {
        return new Stamp(kind, offset, table, millis, NONE, 0, 0);
    }

    boolean isLoose() {
        return kind != Kind.COUNTED && kind != Kind.UNREADABLE && kind != Kind.OTHER;
    }
}
