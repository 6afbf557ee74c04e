package io.varve.internal.warehouse;

import static java.util.Objects.requireNonNull;

import io.varve.error.InvalidInputException;
import io.varve.internal.delta.Reject;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ledger of a topic whose messages all go to one table. The table's own offsets say where to read. */
final class OwnTopicLedger extends Ledger {
    /** The rejects that may wait in memory for their table to be made. */
    private static final long MAX_WAITING_BYTES = 1 << 20;

    private final Storage table;
    private final @Nullable Warehouse warehouse;
    private @Nullable Account account;

    /**
     * Whether the topic is known to feed the table. A heartbeat topic can end in the name of a table that another topic
     * feeds, so nothing is committed for a topic before it has carried a change.
     */
    private boolean feedsTable;

    private boolean foundTable;

    OwnTopicLedger(Placement placement, KafkaTopic topic) {
        super(placement, topic);
        table = placement.tableOf(SourceTable.of(topic.name()));
        warehouse = placement.warehouse();
    }

    @Override
    public void open(int partition, long first) {
        if (warehouse != null) {
            Stops.release(warehouse, stop -> stop.topic().equals(topic.name()) && stop.partition() == partition);
        }
        guard(null, partition, () -> {
            account = account == null ? load() : account;
            if (first > 0 && account.next(partition) == Trail.NONE) {
                account.note(LostPosition.missingStart(topic.name()));
            }
            account.open(partition, first);
        });
    }

    private Account load() {
        Account loaded = new Account(placement, table, TableWrite.Turn.TABLE, topic, placement.settings());
        boolean hasRead = !loaded.stored().offsets().isEmpty();
        feedsTable = hasRead || warehouse == null;
        if (warehouse != null && !hasRead && !topic.isWhole()) {
            Log log = loaded.log();
            String filled = warehouse.claims().filledTable(warehouse.nameOf(table), topic.name());
            if (filled != null && (log == null || !filled.equals(log.cached().tableId()))) {
                throw LostPosition.cannotRefill(table, warehouse, topic.name());
            }
        }
        if (hasRead && placement.filtersOtherwise(loaded.stored().settings())) {
            loaded.note(Notice.of(
                    "changed-filter",
                    1,
                    Instant.now(),
                    "--include-tables or --exclude-tables changed after the table had begun to read topic %s."
                            .formatted(topic.name()),
                    "A source table that is newly included lacks its earlier changes. To read them, stop the job and run"
                            + " `varve offsets` with --reset earliest."));
        }
        return loaded;
    }

    @Override
    public List<Need> needs(int partition) {
        return account == null || isPaused(null, partition)
                ? List.of()
                : List.of(need(null, partition, account.next(partition), account.bookmark(partition)));
    }

    @Override
    Need need(@Nullable SourceTable source, int partition, long offset, Bookmark bookmark) {
        return new Need(null, table.location(), table.location(), topic.name(), partition, offset, bookmark);
    }

    @Override
    Storage tableOf(Need need) {
        return table;
    }

    @Override
    boolean ownsTable(Need need) {
        return feedsTable;
    }

    /** There is nothing to do, since the table's account has stayed at the message that paused it. */
    @Override
    void resume(Need need) {}

    @Override
    public boolean skips(@Nullable SourceTable source, int partition, long offset) {
        return false;
    }

    @Override
    public boolean holds(SourceTable source, int partition, long offset) {
        return false;
    }

    @Override
    public void book(
            @Nullable SourceTable source, boolean hasTable, int partition, long offset, @Nullable Reject reject) {
        feedsTable |= hasTable;
        requireNonNull(account).count(reject);
    }

    @Override
    public void note(SourceEvent event) {
        requireNonNull(account).note(event);
    }

    @Override
    Account accountOf(SourceTable source) {
        return requireNonNull(account);
    }

    @Override
    boolean followsOwnMessage(Account own, SourceEvent message) {
        return message.offset() > topic.firsts().getOrDefault(message.partition(), 0L);
    }

    @Override
    public boolean awaitsTable() {
        return account != null && account.hasEvents() && topic.firsts().size() > 1 && account.log() == null;
    }

    @Override
    public void advance(int partition, long next, Bookmark bookmark) {
        requireNonNull(account).advance(partition, next);
        account.note(partition, bookmark);
    }

    @Override
    public boolean lacksTable() {
        return account != null && feedsTable && !foundTable;
    }

    @Override
    public void findTable() {
        Log log = lacksTable() ? requireNonNull(account).log() : null;
        if (log != null) {
            noteTable(SourceTable.of(topic.name()), log);
        }
    }

    @Override
    public void noteTable(SourceTable source, Log log) {
        super.noteTable(source, log);
        if (!foundTable && warehouse != null) {
            String tableId = log.cached().tableId();
            placement.fromStore("filled", () -> {
                warehouse.claims().noteFilled(warehouse.nameOf(table), topic.name(), tableId);
                return tableId;
            });
        }
        feedsTable = true;
        foundTable = true;
    }

    @Override
    void giveReceipts(boolean last, Consumer<Receipt> out) {
        if (account == null) {
            return;
        }
        findTable();
        if (!foundTable) {
            if (account.rejectBytes() > (last ? 0 : MAX_WAITING_BYTES)) {
                account.takeRejects().forEach(this::setAside);
            }
            return;
        }
        account.giveReceipt(null, out);
    }

    /**
     * Moves a reject to the warehouse's quarantine, since its table has not been made and it cannot wait any longer.
     */
    private void setAside(Reject reject) {
        if (warehouse == null) {
            throw new InvalidInputException(reject.describe()
                    + "\nIt cannot be quarantined, since no message so far gives a table to keep it in. Check --format,"
                    + " or make the table with `varve create`.");
        }
        if (reject.offset() >= quarantine(warehouse).next(reject.partition())) {
            take(quarantine(warehouse), reject.partition(), reject.offset(), reject);
        }
    }
}
