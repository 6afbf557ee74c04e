package io.varve.connectors.internal.decode.value;

import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;

/**
 * Nanoseconds since 1970 fit a long only from 1677 to 2262, and Debezium lets the count of any other time overflow. SQL
 * Server's tables are full of such times: a temporal table's rows end on 9999-12-31, and .NET's unset date is 0001-01-01.
 */
final class NanoCounts {
    private static final long PER_DAY = 86_400_000_000_000L;
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    /** The days that 2^64 nanoseconds make, rounded down, and the nanoseconds that are left. */
    private static final long WRAP_DAYS = Long.divideUnsigned(-1, PER_DAY);

    private static final long WRAP_REST = Long.remainderUnsigned(-1, PER_DAY) + 1;

    /** How often the counts of the years 1 and 9999 wrap around. */
    private static final int FIRST_WRAP = -3;

    private static final int LAST_WRAP = 14;

    private NanoCounts() {}

    /** Whether a count may have overflowed. It then has digits below SQL Server's 100 ns. */
    static boolean mayHaveOverflowed(long count) {
        return count % 100 != 0;
    }

    /**
     * The time that a count stands for. An overflowed count is recognised if it was a midnight, or a time on
     * 9999-12-31. A source with true nanoseconds is very unlikely to send one of those counts by chance.
     */
    static Instant timeOf(long count) {
        long onLastDay = count - LAST_DAY * PER_DAY;
        if (onLastDay >= 0 && onLastDay < PER_DAY && onLastDay % 100 == 0) {
            return Instant.EPOCH.plus(LAST_DAY, ChronoUnit.DAYS).plusNanos(onLastDay);
        }
        for (int wraps = FIRST_WRAP; wraps <= LAST_WRAP; wraps++) {
            long rest = Math.floorMod(count, PER_DAY) + wraps * WRAP_REST;
            if (rest % PER_DAY == 0) {
                long day = Math.floorDiv(count, PER_DAY) + wraps * WRAP_DAYS + rest / PER_DAY;
                return Instant.EPOCH.plus(day, ChronoUnit.DAYS);
            }
        }
        return Instant.EPOCH.plusNanos(count);
    }
}
