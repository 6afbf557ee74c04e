package io.varve.internal.log;

import java.time.Duration;
import java.time.Instant;

/**
 * How often a long-running process rereads a table's log to find the commits of other processes. Most tables of a warehouse
 * are idle most of the time, and a remote store charges for each request, so an idle table is read less often.
 */
public final class IdlePolling {
    public static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    /** In a remote store, how late a change that comes with no commit may be noticed, such as a drop or a new tag. */
    public static final Duration REMOTE_TRUST = Duration.ofMinutes(10);

    private static final int IDLE_TIME_PER_PAUSE = 10;

    private IdlePolling() {}

    /** The time between two readings: a tenth of the time since the table's last commit, and at most {@code longest}. */
    public static Duration pause(Snapshot table, Instant now, Duration longest) {
        Duration pause = Duration.between(table.time(), now).dividedBy(IDLE_TIME_PER_PAUSE);
        return pause.compareTo(longest) < 0 ? pause : longest;
    }
}
