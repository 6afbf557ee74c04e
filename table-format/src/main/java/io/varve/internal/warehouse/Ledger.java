package io.varve.internal.warehouse;

import io.varve.error.DamagedFileException;
import io.varve.error.InvalidInputException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.error.VarveException;
import io.varve.internal.delta.Reject;
import io.varve.internal.history.Versions;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.Stop;
import io.varve.internal.log.Trail;
import io.varve.internal.storage.Storage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One reader's bookkeeping for one topic. It says where to start reading, which table each message belongs to, and
 * which offsets may be committed. Not thread-safe.
 *
 * <p>It makes sure that each message counts exactly once. A table's {@link Account} moves past an offset only when all
 * of that table's messages below the offset have been booked to it. The offsets leave as a {@link Receipt}, in the same
 * round as the rows of their messages.
 *
 * <p>In return, the reader must read each partition in order from the lowest of its {@link #needs}, call {@link #book}
 * or {@link #stopAt} for every message, and call {@link #advance} after each batch.
 *
 * <p>Wherever a source is null it stands for the topic as a whole, as it does for a message that names no table.
 */
public abstract sealed class Ledger permits OwnTopicLedger, SharedTopicLedger {
    private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);

    /**
     * An offset that must be read next, for one source or for the topic.
     *
     * @param table the location of what needs it
     * @param place the table or warehouse whose offsets a person would reset to give it up
     */
    public record Need(
            @Nullable SourceTable source,
            String table,
            String place,
            String topic,
            int partition,
            long offset,
            Bookmark bookmark) {
        /**
         * False if the offset is needed only to learn which tables the messages below a mark of release 0.1.0 belong
         * to.
         */
        public boolean isOfTable() {
            return !Marks.UNLISTED.equals(source);
        }

        public Need at(long other, Bookmark reached) {
            return new Need(source, table, place, topic, partition, other, reached);
        }
    }

    private record Place(@Nullable SourceTable source, int partition) {}

    final Placement placement;
    final KafkaTopic topic;
    private final Map<Place, Pause> pauses = new LinkedHashMap<>();
    private @Nullable Account quarantine;

    Ledger(Placement placement, KafkaTopic topic) {
        this.placement = placement;
        this.topic = topic;
    }

    /** For a topic whose messages all go to one table. */
    public static Ledger ofOwnTopic(Placement placement, KafkaTopic topic) {
        return new OwnTopicLedger(placement, topic);
    }

    /** For a topic whose messages go to many tables of a warehouse. */
    public static Ledger ofSharedTopic(Placement placement, KafkaTopic topic) {
        return new SharedTopicLedger(placement, topic);
    }

    /** Reads where the tables stand in a partition. {@code first} is the oldest offset that Kafka has there. */
    public abstract void open(int partition, long first);

    /** The included source tables that are known to share the topic. */
    public Collection<SourceTable> sources() {
        return List.of();
    }

    /** What must be read next in a partition. It is empty while the whole partition is paused. */
    public abstract List<Need> needs(int partition);

    /**
     * Whether a message can be passed over without decoding it, because its table is paused or has got past it already.
     */
    public abstract boolean skips(@Nullable SourceTable source, int partition, long offset);

    /** Whether the source's table has the message already. */
    public abstract boolean holds(SourceTable source, int partition, long offset);

    /**
     * Books one message, whose changes, if it had any, have been sent on.
     *
     * @param hasTable whether the source has shown itself to be a table, and has claimed its folder
     */
    public abstract void book(
            @Nullable SourceTable source, boolean hasTable, int partition, long offset, @Nullable Reject reject);

    /** Stores with the offsets that the message just booked is a truncate, or the first or last row of a snapshot. */
    public abstract void note(SourceEvent event);

    /** Stores a notice with the next offsets of a source's table. */
    public final void note(SourceTable source, Notice notice) {
        accountOf(source).note(notice);
    }

    /** Says that the message which is booked next has become changes of this table. */
    public void noteTable(SourceTable source, Log log) {
        accountOf(source).found(log);
    }

    /** Leaves a notice about the message that is booked next, if the table had changes from before that message. */
    public final void noteIfFilled(SourceEvent message, Notice notice) {
        Account account = accountOf(message.source());
        Log log = account.log();
        if (log != null
                && (followsOwnMessage(account, message)
                        || placement.fromStore(
                                "earlier rows",
                                () -> hadRows(log, message.stamp().kafkaMillis())))) {
            account.note(notice);
        }
    }

    private static boolean hadRows(Log log, long atMillis) {
        OptionalLong version = Versions.versionAt(log, Instant.ofEpochMilli(atMillis));
        return version.isPresent() ? !log.at(version.getAsLong()).files().isEmpty() : log.oldestVersion() > 0;
    }

    abstract Account accountOf(SourceTable source);

    /** Whether the table has had an earlier message in the same partition. */
    abstract boolean followsOwnMessage(Account account, SourceEvent message);

    /** Whether a truncate cannot be committed yet, since no reader has made its table. */
    public boolean awaitsTable() {
        return false;
    }

    /**
     * Whether the next receipts would have to ask the store for a table that this ledger has not seen yet. If so, the
     * reader calls {@link #findTable} first.
     */
    public boolean lacksTable() {
        return false;
    }

    /** Asks the store for that table. The reader may call this on several ledgers at once. */
    public void findTable() {}

    /** Says that every message below {@code next} has been booked. */
    public abstract void advance(int partition, long next, Bookmark bookmark);

    /**
     * Ends a round, and returns its receipts. Rejects may be waiting for their table to be made. {@code last} says that
     * no more messages will come, so they must not wait any longer.
     */
    public List<Receipt> receipts(boolean last) {
        List<Receipt> receipts = new ArrayList<>();
        giveReceipts(last, receipts::add);
        if (quarantine != null) {
            quarantine.giveReceipt(null, receipts::add);
        }
        return receipts;
    }

    abstract void giveReceipts(boolean last, Consumer<Receipt> out);

    /** The need that a source would have at an offset. */
    abstract Need need(@Nullable SourceTable source, int partition, long offset, Bookmark bookmark);

    /** The folder of the table that a need is for. */
    abstract Storage tableOf(Need need);

    /** Takes up reading for a paused need again. */
    abstract void resume(Need need);

    /**
     * Stores with the table that it cannot get past a message.
     *
     * @param schemaId the schema that the message was tried against; negative if the source has no table of its own
     * @return whether the table is now paused; if not, the job must fail
     */
    public boolean stopAt(
            @Nullable SourceTable source, int schemaId, int partition, long offset, Bookmark bookmark, String reason) {
        Need need = need(source, partition, offset, bookmark);
        return stop(need, placement.pauses(topic.name(), source), schemaId >= 0 || ownsTable(need), schemaId, reason);
    }

    /** Whether the table in a need's folder is known to be fed by that source, rather than by another of its name. */
    abstract boolean ownsTable(Need need);

    /** Stores with the table that a need cannot be met. It pauses the table, or else throws {@code loss}. */
    public void lose(Need need, VarveException loss) {
        if (!stopBefore(need, loss)) {
            throw loss;
        }
    }

    /** As {@link #lose}, but returns false instead of throwing. */
    public boolean stopBefore(Need need, VarveException loss) {
        return stop(need, placement.pauses(topic.name(), need.source()), true, null, String.valueOf(loss.getMessage()));
    }

    private boolean stop(Need need, boolean pause, boolean ownsTable, @Nullable Integer schemaId, String reason) {
        Storage table = tableOf(need);
        Stop stop = new Stop("", topic.name(), need.partition(), need.offset(), pause, schemaId != null, reason);
        try {
            Stops.Kept kept = Stops.store(placement, table, ownsTable, stop);
            if (kept == null || !pause) {
                return false;
            }
            pauses.put(new Place(need.source(), need.partition()), new Pause(need, table, kept, schemaId));
            LOG.warn("{} is paused, and the job goes on. {}", table.location(), reason);
            return true;
        } catch (VarveException unstored) {
            if (pause) {
                throw unstored;
            }
            LOG.debug("The reason for the job's failure could not be stored.", unstored);
            return false;
        }
    }

    /**
     * Runs {@code reading}, which reads a table's position. If that fails because of the table itself, as when it is
     * damaged, the table is paused or the job fails. A failure of the store is thrown as it is.
     */
    final void guard(@Nullable SourceTable source, int partition, Runnable reading) {
        try {
            reading.run();
        } catch (InvalidInputException | DamagedFileException | UnsupportedFeatureException fault) {
            if (Log.isGone(fault) && !placement.pauses(topic.name(), source)) {
                throw fault;
            }
            lose(need(source, partition, Trail.NONE, Bookmark.FRESH), fault);
        }
    }

    final boolean isPaused(@Nullable SourceTable source, int partition) {
        return !pauses.isEmpty() && pauses.containsKey(new Place(source, partition));
    }

    /** The locations of the paused tables. */
    public Stream<String> paused() {
        return pauses.values().stream().map(pause -> pause.need.table());
    }

    /** Says for each pause which table waits, and why. */
    public Stream<String> pauseReasons() {
        return pauses.values().stream().map(Pause::describe);
    }

    /**
     * Looks whether the paused tables have been altered, and returns the partitions whose needs have changed.
     *
     * @throws ConflictException if a table has changed so much that the job must read its position again
     */
    public Set<Integer> retry() {
        Set<Integer> partitions = new TreeSet<>();
        for (Pause pause : List.copyOf(pauses.values())) {
            if (placement.hasComeTrue(pause, pause::isOver)) {
                pauses.values().remove(pause);
                resume(pause.need);
                partitions.add(pause.need.partition());
            }
        }
        return partitions;
    }

    /** The account of the rejects that belong to no table. */
    final Account quarantine(Warehouse warehouse) {
        if (quarantine == null) {
            Storage table = Warehouse.openHidden(warehouse.quarantine()).storage();
            quarantine = new Account(placement, table, TableWrite.Turn.QUARANTINE, topic, placement.settings());
        }
        return quarantine;
    }

    static void take(Account account, int partition, long offset, @Nullable Reject reject) {
        account.open(partition, offset);
        account.advance(partition, offset + 1);
        account.count(reject);
    }
}
