package io.varve.connectors.internal.housekeeping;

import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.RejectMerge;
import io.varve.internal.expiry.RoutineExpiry;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.log.Log;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Audits and expires tables, each when it is due. Thread-safe. */
final class ExpiryChore {
    private static final Duration LONGEST_EXPIRY_PERIOD = Duration.ofMinutes(10);

    /** An audit reads the key pages of the bases once, however many commits it covers. */
    private static final Duration LONGEST_AUDIT_PERIOD = Duration.ofMinutes(1);

    private final Map<String, RoutineExpiry> expiries = new ConcurrentHashMap<>();
    private final Map<String, Instant> expiredAt = new ConcurrentHashMap<>();
    private final Map<String, Instant> auditedAt = new ConcurrentHashMap<>();
    private final RecordedVersions recorded;
    private final Consumer<String> onCommit;

    /** @param onCommit is given the location of each table that has had a commit */
    ExpiryChore(RecordedVersions recorded, Consumer<String> onCommit) {
        this.recorded = recorded;
        this.onCommit = onCommit;
    }

    void audit(String table, Log log) {
        Instant now = Instant.now();
        Instant last = auditedAt.getOrDefault(table, Instant.EPOCH);
        if (Audit.isDue(log.cached()) && now.isAfter(last.plus(period(log, LONGEST_AUDIT_PERIOD)))) {
            Audit.run(log);
            auditedAt.put(table, now);
            onCommit.accept(table);
        }
    }

    void expire(String table, Log log) {
        Instant last = expiredAt.computeIfAbsent(table, unused -> Instant.now());
        if (!Instant.now().isAfter(last.plus(period(log, LONGEST_EXPIRY_PERIOD)))) {
            return;
        }
        long before = log.cached().version();
        if (!expiries.computeIfAbsent(table, unused -> new RoutineExpiry(recorded))
                .run(log)) {
            expiredAt.put(table, Instant.now());
        }
        if (RejectMerge.isDue(log.cached())) {
            RejectMerge.run(log);
        }
        if (log.cached().version() != before) {
            onCommit.accept(table);
        }
    }

    /** History is dropped in steps of a tenth of what is kept. */
    private static Duration period(Log log, Duration longest) {
        return Collections.min(List.of(log.cached().options().retention().dividedBy(10), longest));
    }

    /** Drops what it knows of a table's files, since another table may have taken its place. */
    void forget(String table) {
        expiries.remove(table);
        expiredAt.remove(table);
        auditedAt.remove(table);
    }
}
