package io.varve.internal.warehouse;

import io.varve.error.VarveException;
import io.varve.internal.history.WarehouseCut;
import io.varve.internal.history.WarehouseLog;
import io.varve.internal.history.WarehouseSnapshot;
import io.varve.internal.history.WarehouseSnapshot.Entry;
import io.varve.internal.history.WarehouseSnapshot.Group;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.transactions.Flaw;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records the warehouse snapshots of one job. Thread-safe.
 *
 * <p>The job marks each of its writes, and readers hide a marked write until a snapshot covers it. The job adds a table
 * to a snapshot before its first write to that table. So a marked write in a table that no snapshot names must have
 * been copied from another warehouse, and is not hidden.
 *
 * <p>The job keeps no state of its own. When it starts it {@linkplain #adopt adopts} its tables, and so records
 * whatever an earlier run had committed before it crashed.
 */
public final class JobSnapshots {
    private static final Logger LOG = LoggerFactory.getLogger(JobSnapshots.class);
    private static final Duration EXPIRY_PERIOD = Duration.ofMinutes(10);
    private static final String NEW = "The job has yet to record its first changes to a table.";
    private static final String STRAY = "The warehouse's quarantine has messages that could not be given to a table.";

    /** The notices which say that a table's rows may stay wrong, however many whole transactions follow. */
    private static final Set<String> LASTING_FLAWS = Set.of(Flaw.Kind.MISSING.notice, Flaw.Kind.PARTLY_REPEATED.notice);

    private final Warehouse warehouse;
    private final WarehouseLog snapshots;
    private final boolean transactions;
    private final Map<String, Log> tables = new HashMap<>();
    private final Set<String> droppedIds = new HashSet<>();
    private @Nullable WarehouseSnapshot known;
    private @Nullable Log quarantine;
    private Consistency consistency;
    private @Nullable Instant firstCommit;
    private boolean committing;
    private boolean adopted;
    private Instant expiredAt = Instant.EPOCH;

    /** @param transactions whether the job follows the source's transactions; if not, no snapshot ever waits */
    public JobSnapshots(Warehouse warehouse, boolean transactions) {
        this.warehouse = warehouse;
        this.transactions = transactions;
        snapshots = new WarehouseLog(warehouse.storage());
        consistency = transactions ? Consistency.PENDING : Consistency.UNKNOWN;
    }

    /** Takes on those of the warehouse's tables that the job {@code feeds}, and notes which have been dropped. */
    public synchronized void adopt(Collection<Log> all, Predicate<Snapshot> feeds) {
        Set<String> ids = new HashSet<>();
        for (Log log : all) {
            ids.add(log.cached().tableId());
            if (!Warehouse.isHidden(log.cached()) && feeds.test(log.cached())) {
                tables.putIfAbsent(log.storage().name(), log);
            } else if (quarantine == null
                    && log.storage().location().equals(warehouse.quarantine().location())) {
                quarantine = log;
            }
        }
        known().tables().forEach((name, entry) -> {
            if (!ids.contains(entry.tableId())
                    && !Log.exists(warehouse.storage().child(name))) {
                droppedIds.add(entry.tableId());
            }
        });
        adopted = true;
    }

    /** Must be called before a checkpoint's commits. It adds the tables that no snapshot has yet. */
    public synchronized void beforeCommits(Collection<Log> written) {
        committing = true;
        firstCommit = null;
        written.forEach(log -> tables.put(log.storage().name(), log));
        known = snapshots.append(known(), Instant.now(), base -> {
            Map<String, Entry> lacking = new TreeMap<>();
            for (Log log : written) {
                if (base.entry(log.storage().name(), log.cached().tableId()) == null) {
                    lacking.put(log.storage().name(), Entry.of(log.cached(), null));
                }
            }
            return lacking.isEmpty() ? null : replacing(base, new Group(transactions, NEW, retention(), lacking));
        });
    }

    /** Must be called after each of those commits. The snapshot gets the time of the earliest. */
    public void committed(Log log) {
        Snapshot table = log.cached();
        long version = WarehouseCut.lastMarked(table);
        Instant time =
                version == table.version() ? table.time() : log.read(version).time();
        synchronized (this) {
            firstCommit = firstCommit == null || time.isBefore(firstCommit) ? time : firstCommit;
        }
    }

    /**
     * Must be called after a commit of rejects that belong to no table. Any of the tables may lack a change because of
     * them.
     */
    public synchronized void quarantined(Log log) {
        quarantine = log;
    }

    /**
     * Must be called after all the commits of a checkpoint, even if it had none. It makes no request if nothing has
     * changed.
     */
    public synchronized void afterCommits(Consistency reached) {
        committing = false;
        consistency = transactions ? reached : consistency;
        record();
    }

    /**
     * Records a snapshot that had to wait for {@link #adopt} or for a truncate to be applied. Now and then it also
     * expires old snapshots.
     */
    public void catchUp() {
        Instant now = Instant.now();
        synchronized (this) {
            record();
            if (now.isBefore(expiredAt.plus(EXPIRY_PERIOD))) {
                return;
            }
            expiredAt = now;
        }
        try {
            snapshots.expire(now, null);
        } catch (VarveException failure) {
            LOG.warn("The warehouse's old snapshots stay until the next try. {}", failure.getMessage());
        }
    }

    private void record() {
        if (committing || consistency.kind() == Consistency.Kind.PENDING || (transactions && !adopted)) {
            return;
        }
        Instant time = Objects.requireNonNullElse(firstCommit, Instant.now());
        firstCommit = null;
        reread(log -> log.cached().awaitsTruncate());
        if (transactions && tables.values().stream().anyMatch(log -> holdsUp(log.cached()))) {
            return;
        }
        known = snapshots.append(known(), time, base -> {
            // A twin job may have recorded a later version, and a snapshot must not take a table back.
            reread(log -> {
                Entry entry = base.entry(log.storage().name(), log.cached().tableId());
                return entry != null && entry.version() > log.cached().version();
            });
            Group own = group();
            return isRecordedIn(base, own) ? null : replacing(base, own);
        });
    }

    private void reread(Predicate<Log> stale) {
        for (Log log : tables.values().stream().filter(stale).toList()) {
            try {
                log.latest();
            } catch (VarveException failure) {
                if (!Log.isGone(failure)) {
                    throw failure;
                }
                tables.remove(log.storage().name());
            }
        }
    }

    /**
     * Whether the snapshot must wait for the commit that applies a truncate to this table. It does not wait for a table
     * that is stopped, since that commit might never come.
     */
    private static boolean holdsUp(Snapshot table) {
        return table.awaitsTruncate() && table.alerts().stops().isEmpty();
    }

    private Group group() {
        Map<String, Entry> entries = new TreeMap<>();
        tables.forEach((name, log) -> {
            entries.put(name, Entry.of(log.cached(), doubt(log)));
        });
        boolean whole = consistency.kind() == Consistency.Kind.WHOLE;
        return new Group(transactions, whole ? doubtOfAll() : consistency.reason(), retention(), entries);
    }

    /**
     * Why none of the job's tables can be called consistent, or null. The quarantine is read again as long as it has
     * rejects, since another process may have removed them.
     */
    private @Nullable String doubtOfAll() {
        Log stray = quarantine;
        return stray == null
                        || stray.cached().rejects().isEmpty()
                        || !Log.exists(stray.storage())
                        || stray.latest().rejects().isEmpty()
                ? null
                : STRAY;
    }

    private @Nullable String doubt(Log log) {
        String apart = consistency.apart().get(log.storage().location());
        if (apart != null) {
            return apart;
        }
        if (log.cached().awaitsTruncate()) {
            return "It still has rows that a truncate removed.";
        }
        for (Notice notice : log.cached().alerts().notices()) {
            if (transactions && LASTING_FLAWS.contains(notice.kind())) {
                return "It has the notice `%s`, so its rows may differ from the source's.".formatted(notice.kind());
            }
        }
        return log.cached().rejects().isEmpty() ? null : "Some of its messages are in quarantine.";
    }

    private Duration retention() {
        return tables.values().stream()
                .map(log -> log.cached().options().retention())
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
    }

    /**
     * Whether {@code base} says all that {@code own} would. Compactions and other writers raise a table's version too,
     * but only the job's own writes call for a new snapshot.
     */
    private boolean isRecordedIn(WarehouseSnapshot base, Group own) {
        Group shared = null;
        for (Map.Entry<String, Log> table : tables.entrySet()) {
            Entry wanted = Objects.requireNonNull(own.tables().get(table.getKey()));
            Group group = base.groupOf(table.getKey(), wanted.tableId());
            Entry entry = base.entry(table.getKey(), wanted.tableId());
            if (group == null
                    || entry == null
                    || (shared != null && !shared.tables().containsKey(table.getKey()))
                    || group.transactions() != own.transactions()
                    || !Objects.equals(group.doubt(), own.doubt())
                    || !Objects.equals(entry.doubt(), wanted.doubt())
                    || entry.version() > wanted.version()
                    || entry.version()
                            < WarehouseCut.lastMarked(table.getValue().cached())) {
                return false;
            }
            shared = group;
        }
        return base.tables().values().stream().noneMatch(entry -> droppedIds.contains(entry.tableId()));
    }

    private List<Group> replacing(WarehouseSnapshot base, Group own) {
        List<Group> groups = new ArrayList<>(
                base.without((name, entry) -> own.tables().containsKey(name) || droppedIds.contains(entry.tableId()))
                        .groups());
        groups.add(own);
        return groups;
    }

    private WarehouseSnapshot known() {
        known = known == null ? snapshots.newestToBuildOn() : known;
        return known;
    }
}
