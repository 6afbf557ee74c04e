package io.varve.internal.warehouse;

import static java.util.Objects.requireNonNull;

import io.varve.error.DamagedFileException;
import io.varve.error.InvalidInputException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.delta.Reject;
import io.varve.internal.delta.Rejects;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Coverage;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.storage.Storage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The ledger of a topic that carries many tables. Reading resumes at the topic's mark, unless the mark's trails show that
 * a table lacks earlier messages: it was excluded, paused, dropped, rewound or put back from a backup. Such a table
 * <em>lags</em>, and reading starts where it needs it to, while the other tables skip what they have.
 */
final class SharedTopicLedger extends Ledger {
    private final Warehouse warehouse;
    private final Map<SourceTable, Account> accounts = new ConcurrentHashMap<>();

    /** By partition, the sources that must be read from another offset than the mark's, and are not paused. */
    private final Map<Integer, Map<SourceTable, Need>> lagging = new HashMap<>();

    /** The accounts that have moved since the last batch, and since the last receipts. */
    private final Set<Account> inBatch = new HashSet<>();

    private final Set<Account> inRound = new LinkedHashSet<>();

    /** The trails of the messages that have been read since the last receipts. */
    private Map<SourceTable, Map<Integer, Trail>> seen = new HashMap<>();

    private final Map<SourceTable, Boolean> included = new HashMap<>();
    private @Nullable Account mark;
    private @Nullable Set<List<Number>> quarantined;
    private volatile boolean whole = true;

    SharedTopicLedger(Placement placement, KafkaTopic topic) {
        super(placement, topic);
        warehouse = requireNonNull(placement.warehouse());
    }

    @Override
    public void open(int partition, long first) {
        lagging.put(partition, new HashMap<>());
        // The mark is read before the tables, or a table could seem to lack what it has just committed.
        guard(null, partition, () -> {
            if (mark == null) {
                Storage table = Marks.open(warehouse, topic, placement.settings());
                mark = new Account(placement, table, TableWrite.Turn.MARK, topic, placement.settings());
            }
        });
        if (mark == null) {
            return;
        }
        // A partition that the mark lacks was added later, so all of it is needed.
        mark.open(partition, 0);
        Coverage coverage = requireNonNull(mark.stored().coverage());
        whole &= coverage.whole();
        List<SourceTable> sources = coverage.trails().keySet().stream()
                .filter(source -> !source.equals(Marks.UNLISTED) && placement.includes(source))
                .toList();
        Set<String> folders = sources.stream()
                .map(source -> warehouse.nameOf(placement.tableOf(source)))
                .collect(Collectors.toSet());
        Stops.release(
                warehouse,
                stop -> stop.topic().equals(topic.name())
                        && stop.partition() == partition
                        && (folders.contains(stop.table()) || Warehouse.isMark(stop.table())));
        SideBySide.forEach(sources, warehouse.storage().parallelism(), this::tryAccount);
        for (SourceTable source : sources) {
            guard(source, partition, () -> place(source, partition, coverage.trail(source, partition)));
        }
        Trail unlisted = coverage.trail(Marks.UNLISTED, partition);
        if (unlisted != null && unlisted.through() < unlisted.end()) {
            whole &= first <= unlisted.through();
            resume(need(Marks.UNLISTED, partition, Math.max(first, unlisted.through()), Bookmark.FRESH));
        }
    }

    private void tryAccount(SourceTable source) {
        try {
            accountOf(source);
        } catch (InvalidInputException | DamagedFileException | UnsupportedFeatureException fault) {
            // Placing the table meets the fault again, and stops the table.
        }
    }

    /**
     * Works out where a source's table resumes a partition, and notes it as lagging if that is not at the mark. The
     * table is opened even if the source has no message in this partition. Its account then has the table's id, so a
     * later commit notices if the table has been replaced.
     */
    private void place(SourceTable source, int partition, @Nullable Trail trail) {
        Account account = accountOf(source);
        if (trail == null) {
            return;
        }
        boolean ofAnother = trail.taken() == Trail.NONE && !Positions.isFedBy(account.stored(), source);
        long own = ofAnother ? Trail.NONE : account.next(partition);
        long offset = trail.resumeAt(own, mark().next(partition));
        Bookmark bookmark = account.bookmark(partition);
        if (offset != mark().next(partition)) {
            resume(need(
                    source,
                    partition,
                    offset,
                    offset == own ? bookmark : new Bookmark(Bookmark.NO_EPOCH, bookmark.sinceMillis())));
        }
    }

    private Account mark() {
        return requireNonNull(mark);
    }

    private Map<SourceTable, Need> lagging(int partition) {
        return requireNonNull(lagging.get(partition));
    }

    @Override
    Account accountOf(SourceTable source) {
        Account account = accounts.get(source);
        if (account == null) {
            account = load(source);
            accounts.put(source, account);
        }
        return account;
    }

    private Account load(SourceTable source) {
        Map<String, String> settings = new HashMap<>(placement.settings());
        settings.put(Positions.SOURCE, source.qualifiedName());
        Account account = new Account(placement, placement.tableOf(source), TableWrite.Turn.TABLE, topic, settings);
        if (!whole && account.stored().offsets().isEmpty()) {
            account.note(LostPosition.missingStart(topic.name()));
        }
        return account;
    }

    @Override
    public Collection<SourceTable> sources() {
        return accounts.keySet();
    }

    @Override
    public List<Need> needs(int partition) {
        List<Need> needs = new ArrayList<>();
        if (mark != null && !isPaused(null, partition)) {
            needs.add(need(null, partition, mark.next(partition), mark.bookmark(partition)));
            lagging(partition).forEach((source, need) -> {
                if (!isPaused(source, partition)) {
                    needs.add(need);
                }
            });
        }
        return needs;
    }

    @Override
    Need need(@Nullable SourceTable source, int partition, long offset, Bookmark bookmark) {
        String place = warehouse.storage().location();
        String table = isTopics(source)
                ? place
                : placement.tableOf(requireNonNull(source)).location();
        return new Need(source, table, place, topic.name(), partition, offset, bookmark);
    }

    private static boolean isTopics(@Nullable SourceTable source) {
        return source == null || source.equals(Marks.UNLISTED);
    }

    @Override
    Storage tableOf(Need need) {
        return isTopics(need.source())
                ? warehouse.mark(topic.name())
                : placement.tableOf(requireNonNull(need.source()));
    }

    @Override
    boolean ownsTable(Need need) {
        return need.source() == null;
    }

    @Override
    void resume(Need need) {
        if (need.source() != null) {
            lagging(need.partition()).put(need.source(), need);
        }
    }

    @Override
    public boolean stopAt(
            @Nullable SourceTable source, int schemaId, int partition, long offset, Bookmark bookmark, String reason) {
        boolean paused = super.stopAt(source, schemaId, partition, offset, bookmark, reason);
        if (source != null) {
            see(source, partition, new Trail(offset, Trail.NONE, offset, offset + 1));
            if (schemaId >= 0) {
                move(accountOf(source)).advance(partition, offset);
            }
        }
        return paused;
    }

    @Override
    public boolean skips(@Nullable SourceTable source, int partition, long offset) {
        if (source != null && isPaused(source, partition)) {
            return true;
        }
        return offset < mark().next(partition)
                && (source == null || !(wants(source, partition, offset) || wants(Marks.UNLISTED, partition, offset)));
    }

    private boolean wants(SourceTable source, int partition, long offset) {
        Need need = lagging(partition).get(source);
        return need != null && offset >= need.offset();
    }

    @Override
    public boolean holds(SourceTable source, int partition, long offset) {
        Account account = accounts.get(source);
        if (account == null) {
            // Nothing has been booked to the source yet, so its position is still good if it was read a moment ago.
            account = placement.fromStore("account of " + source, () -> load(source));
            accounts.put(source, account);
        }
        return offset < account.next(partition);
    }

    @Override
    public void book(
            @Nullable SourceTable source, boolean hasTable, int partition, long offset, @Nullable Reject reject) {
        boolean paused = source != null && isPaused(source, partition);
        if (!paused && skips(source, partition, offset)) {
            return;
        }
        if (source != null && hasTable && !paused && accountOf(source).log() != null) {
            if (!holds(source, partition, offset)) {
                noteIfFoundLate(source, partition, offset);
                take(move(accountOf(source)), partition, offset, reject);
            }
            see(source, partition, new Trail(offset, offset + 1, offset + 1, offset + 1));
            return;
        }
        if (reject != null) {
            setAside(reject, source);
        } else if (!paused && offset >= mark().next(partition)) {
            mark().count(null);
        }
        if (source != null) {
            boolean passedOver = paused || (!hasTable && !included.computeIfAbsent(source, placement::includes));
            see(source, partition, new Trail(offset, Trail.NONE, passedOver ? offset : offset + 1, offset + 1));
        }
    }

    /** If the source has no table yet, another partition may still make one, so the mark keeps the truncate for it. */
    @Override
    public void note(SourceEvent event) {
        Account account = accounts.get(event.source());
        if (account != null && account.next(event.partition()) == event.offset() + 1) {
            account.note(event);
        } else if (event.kind() == SourceEvent.Kind.TRUNCATE) {
            mark().note(event);
        }
    }

    @Override
    boolean followsOwnMessage(Account account, SourceEvent message) {
        return account.next(message.partition()) != Trail.NONE;
    }

    /**
     * Leaves a notice if a table turns out to lack a message below a mark of release 0.1.0. The table was excluded when
     * that message was first read, so it may also lack earlier ones, which Kafka no longer has.
     */
    private void noteIfFoundLate(SourceTable source, int partition, long offset) {
        Account account = accountOf(source);
        if (offset < mark().next(partition)
                && !wants(source, partition, offset)
                && !account.stored().offsets().isEmpty()
                && Math.max(0, account.next(partition)) < topic.firsts().getOrDefault(partition, 0L)) {
            account.note(LostPosition.missingStart(topic.name()));
        }
    }

    private Account move(Account account) {
        inBatch.add(account);
        return account;
    }

    private void see(SourceTable source, int partition, Trail trail) {
        seen.computeIfAbsent(source, unseen -> new HashMap<>()).merge(partition, trail, Trail::then);
    }

    /**
     * Puts a reject into the warehouse's quarantine, unless it is there already. For a message that names no table, the
     * quarantine's offsets tell. They do not for a source that an earlier job excluded, or that is being read again, so
     * then the stored rejects are searched.
     */
    private void setAside(Reject reject, @Nullable SourceTable source) {
        Account quarantine = quarantine(warehouse);
        if (reject.offset() >= quarantine.next(reject.partition())
                || (source != null && quarantined(quarantine).add(List.of(reject.partition(), reject.offset())))) {
            take(quarantine, reject.partition(), reject.offset(), reject);
        }
    }

    private Set<List<Number>> quarantined(Account quarantine) {
        if (quarantined == null) {
            Log log = requireNonNull(quarantine.log());
            quarantined = log.latest().rejects().stream()
                    .flatMap(file -> Rejects.read(log.storage(), file).stream())
                    .filter(reject -> reject.topic().equals(topic.name()))
                    .map(reject -> List.<Number>of(reject.partition(), reject.offset()))
                    .collect(Collectors.toCollection(HashSet::new));
        }
        return quarantined;
    }

    @Override
    public void advance(int partition, long next, Bookmark bookmark) {
        if (next >= mark().next(partition)) {
            mark().note(partition, bookmark);
        }
        mark().advance(partition, next);
        inBatch.forEach(account -> account.note(partition, bookmark));
        inRound.addAll(inBatch);
        inBatch.clear();
        Map<SourceTable, Need> sources = lagging(partition);
        Need unlisted = sources.get(Marks.UNLISTED);
        if (unlisted != null && next > unlisted.offset()) {
            see(Marks.UNLISTED, partition, new Trail(unlisted.offset(), Trail.NONE, next, next));
        }
        sources.replaceAll((source, need) -> need.offset() < next ? need.at(next, bookmark) : need);
        sources.values()
                .removeIf(need -> isPaused(need.source(), partition)
                        || (need.offset() == next && next == mark().next(partition)));
    }

    @Override
    void giveReceipts(boolean last, Consumer<Receipt> out) {
        inRound.forEach(account -> account.giveReceipt(null, out));
        inRound.clear();
        if (mark != null) {
            mark.giveReceipt(new Coverage(whole, seen), out);
            seen = new HashMap<>();
            included.clear();
        }
    }
}
