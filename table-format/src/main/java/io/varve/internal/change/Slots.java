package io.varve.internal.change;

/** Shares buckets out among subtasks. */
public final class Slots {
    private Slots() {}

    /** A partition's buckets go round the subtasks, so they spread evenly; tables and partitions start apart. */
    public static int of(String table, Bucket bucket, int subtasks) {
        return Math.floorMod((long) table.hashCode() + bucket.partition().hashCode() + bucket.index(), subtasks);
    }

    /** The subtask for what is done once for a whole table. */
    public static int of(String table, int subtasks) {
        return Math.floorMod(table.hashCode(), subtasks);
    }
}
