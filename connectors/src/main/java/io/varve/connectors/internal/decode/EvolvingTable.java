package io.varve.connectors.internal.decode;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.DecoderSettings.SchemaChanges;
import io.varve.connectors.internal.decode.format.AlterTable;
import io.varve.connectors.internal.decode.format.Doubt;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Outgrown;
import io.varve.error.InvalidInputException;
import io.varve.error.TableExistsException;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.FeedFacts;
import io.varve.internal.log.Findings;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.TableRules;
import io.varve.internal.storage.Storage;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The table that a source's changes are written for. It makes the table, and evolves its schema, when a message needs
 * that. The message is first written in full against a draft of the schema, so that a bad one commits nothing.
 */
final class EvolvingTable {
    private static final Logger LOG = LoggerFactory.getLogger(EvolvingTable.class);

    private final SourceTable source;
    private final Storage storage;
    private final Destination destination;
    private final OpenLogs logs;
    private final Event event;
    private final Context job;
    private final TableSettings given;
    private final Shards shards;
    private final DoubtedDefaults defaults;
    private final RoundingWatch rounding;
    private final MissingValues missingValues;

    /** The fields of the first row that this reader saw. */
    private final Set<String> firstFields = new HashSet<>();

    private final SnapshotPlaces snapshots;

    /** The kinds of doubt that this reader has left a notice of. */
    private final Set<String> doubts = new HashSet<>();

    /** The schema changes that have been committed, perhaps on another thread, and are not in the job's counts yet. */
    private final AtomicInteger uncounted = new AtomicInteger();

    /** The job's context under the table's rules. */
    private Context context;

    private @Nullable Log log;
    private @Nullable ChangeWriter writer;
    private @Nullable KeyChanges keyChanges;

    /** What is to be counted of the message that has just been written, once nothing more can make it wait. */
    private @Nullable Counter noted;

    private boolean settingsApplied;

    private int refreshes = -1;

    EvolvingTable(SourceTable source, Destination destination, Event event, Context context) {
        this.source = source;
        storage = destination.storage();
        this.destination = destination;
        logs = destination.logs();
        this.event = event;
        job = context;
        defaults = new DoubtedDefaults(event);
        rounding = new RoundingWatch(event);
        snapshots = new SnapshotPlaces(destination);
        missingValues = new MissingValues(source);
        shards = new Shards(event, context.format.namesTables() ? "table " + source : "", destination);
        given = job.settings.of(source, storage);
        TableSettings other =
                given.equals(TableSettings.NONE) ? null : job.given.putIfAbsent(storage.location(), given);
        if (other != null && !other.equals(given)) {
            throw new InvalidInputException(
                    "Both `%s` and `%s` under `tables` are for sources that go to %s. Give that table one entry."
                            .formatted(other.name(), given.name(), storage.location()));
        }
        Snapshot found = exists() ? requireNonNull(log).cached() : null;
        this.context = job.under(given.over(
                found == null ? TableRules.NONE : found.rules(),
                found == null ? List.of() : found.schemas(),
                SettingsCheck.secretCheck(job.settings)));
        if (found != null) {
            writer = new ChangeWriter(found.schema(), event, this.context, this.context.rules.after(found.schemas()));
        }
    }

    DecoderSettings settings() {
        return context.settings;
    }

    TableRules rules() {
        return context.rules.table();
    }

    /** Only once the table {@link #exists}. */
    Log log() {
        return requireNonNull(log);
    }

    /** Changes the stored findings about the feed, and returns the newest. The notices are left only if the findings change. */
    Findings learn(UnaryOperator<Findings> change, List<Notice> notices) {
        Findings known = log().cached().rules().findings();
        Findings wanted = change.apply(known);
        if (job.readOnly || wanted.equals(known)) {
            return wanted;
        }
        return revise(
                        "findings " + wanted,
                        base -> new Alterations.Revision(
                                List.of(),
                                base.rules().with(change.apply(base.rules().findings())),
                                notices))
                .rules()
                .findings();
    }

    /** Commits what {@code decide} makes of the newest snapshot. It may run on another thread, as in {@link #fromStore}. */
    Snapshot revise(String name, Function<Snapshot, Alterations.Revision> decide) {
        Log table = log();
        return fromStore(name, () -> Alterations.apply(table, decide)).snapshot();
    }

    /** As {@link Destination#fromStore}. */
    <T> T fromStore(String name, Supplier<T> work) {
        return destination.fromStore(name, work);
    }

    void note(Notice notice) {
        if (!job.readOnly) {
            destination.note(log(), notice);
        }
    }

    boolean isPrivate() {
        return context.rules.table().isPrivate();
    }

    boolean isLog() {
        if (writer == null && exists()) {
            adopt(requireNonNull(log).cached());
        }
        return context.rules.table().mode() == TableRules.Mode.LOG;
    }

    /** Follows the rules that the table has stored, which another reader or job may have changed. */
    private void adopt(Snapshot base) {
        boolean sameRules = base.rules().equals(context.rules.table());
        context = sameRules ? context : job.under(base.rules());
        if (!sameRules
                || writer == null
                || writer.layout().schema().id() != base.schema().id()) {
            writer = new ChangeWriter(base.schema(), event, context, context.rules.after(base.schemas()));
        }
    }

    boolean exists() {
        if (log == null && (logs.all().containsKey(storage.location()) || fromStore("open", this::open))) {
            log = logs.get(storage.location());
        }
        return log != null;
    }

    private boolean open() {
        boolean found = Log.exists(storage);
        if (found) {
            logs.get(storage.location());
        }
        return found;
    }

    Snapshot reread() {
        fromStore("read", log()::latest);
        // If the reading was made on another thread, the table may have moved on since.
        return log().cached();
    }

    @Nullable
    ChangeLayout layout() {
        return writer == null ? null : writer.layout();
    }

    /** Whether the message that has just been read is from one of several shards, whose rows have different keys. */
    boolean tellsShardsApart() {
        return event.key().hasFields()
                ? shards.keyHasFieldOutsideRow()
                : exists() && reread().rules().findings().hasManyShards();
    }

    /** The message may still have to wait and be decoded again, so it is counted only in {@link #finish}. */
    void write(Op op, Message message, Changes<?> out) {
        noted = null;
        writeChanges(op, message, out);
        if (writer != null) {
            shards.check(op, message.topic(), writer.shardField(), this);
            defaults.check(op, writer.layout().schema(), this, context);
            rounding.check(log());
            Doubt doubt = event.takeDoubt();
            if (doubt != null && doubts.add(doubt.kind())) {
                String place = " The message is at topic %s, partition %s, offset %s."
                        .formatted(message.topic(), message.partition(), message.offset());
                note(Notice.of(doubt.kind(), 1, Instant.now(), doubt.reason() + place, doubt.advice()));
            }
        }
    }

    private void writeChanges(Op op, Message message, Changes<?> out) {
        if (writer != null && (refreshes == job.refreshes || isStillCurrent(writer))) {
            try {
                noted = writeWith(writer, op, message, out);
                return;
            } catch (Outgrown | Unreadable obstacle) {
                // Either may only mean that the table has changed since it was read.
                LOG.trace("Rereading the schema of {}", source);
            }
        }
        boolean found = exists();
        if (found || (!context.readOnly && create(op, message, out))) {
            writeAfresh(found, op, message, out);
            refreshes = job.refreshes;
            if (firstFields.isEmpty() && (op == Op.INSERT || op == Op.UPDATE)) {
                event.after().fields().present().forEach(cell -> firstFields.add(cell.name()));
                ColumnWarnings.warnOfUnsafeOrder(requireNonNull(log).cached().schema(), storage.location());
                ColumnWarnings.warnOfAbsent(
                        given, source, event, requireNonNull(log).cached().schemas());
            }
        }
    }

    /** After a refresh, finds out with one request at most whether the table has kept its schema and its rules. */
    private boolean isStillCurrent(ChangeWriter known) {
        if (refreshes < 0) {
            return false;
        }
        Log table = log();
        if (!table.wasReadSince(job.refreshedNanos)) {
            fromStore("poll", () -> table.poll(Log.WRITERS_TRUST));
        }
        Snapshot newest = table.cached();
        boolean current = newest.schema().id() == known.layout().schema().id()
                && newest.rules().equals(context.rules.table());
        refreshes = current ? job.refreshes : refreshes;
        return current;
    }

    /** Returns whether there is a table now. */
    private boolean create(Op op, Message message, Changes<?> out) {
        NewTable table = NewTable.define(source, op, event, context, given);
        if (table == null) {
            return false;
        }
        Schema draft = table.draft(source);
        SchemaRefusals.requireWithinLimits(draft);
        Context planned = job.under(table.rules());
        attempt(new ChangeWriter(draft, event, planned, planned.rules.frozen()), op, message, out);
        FeedFacts facts = new NewColumns(event, op, planned).ofTable(draft);
        log = logs.adopt(fromStore("create", () -> createOrOpen(table, facts)));
        return true;
    }

    private Log createOrOpen(NewTable table, FeedFacts facts) {
        try {
            Log made = Log.create(storage, table.definition(), table.rules(), table.notices(), facts);
            uncounted.incrementAndGet();
            table.warnIfSchemaless(source);
            LOG.info(
                    "Made the table {} for {}: {}",
                    storage.location(),
                    source,
                    table.definition().columns());
            return made;
        } catch (TableExistsException lostRace) {
            return logs.reread(storage);
        }
    }

    /** @param mayBeStale false for a table that has just been made */
    private void writeAfresh(boolean mayBeStale, Op op, Message message, Changes<?> out) {
        Log table = log();
        if (!settingsApplied && !job.readOnly && !given.equals(TableSettings.NONE)) {
            fromStore("settings", () -> SettingsCheck.apply(table, given, job.settings));
        } else if (mayBeStale) {
            reread();
        }
        Snapshot base = table.cached();
        settingsApplied = true;
        adopt(base);
        List<Alteration> planned = missingMetadata(base.schema());
        while (true) {
            countSchemaChanges();
            SettingsCheck.requireSecret(base.rules(), job.settings, storage);
            try {
                noted = attempt(planned.isEmpty() ? requireNonNull(writer) : draft(base, planned), op, message, out);
            } catch (Outgrown outgrown) {
                if (context.settings.schemaChanges() == SchemaChanges.FAIL) {
                    throw SchemaRefusals.forbidden(outgrown.alterations().get(0), base.schema());
                }
                planned.addAll(outgrown.alterations());
                continue;
            }
            if (planned.isEmpty()) {
                return;
            }
            base = commit(table, base, planned, op);
            adopt(base);
            planned = missingMetadata(base.schema());
        }
    }

    private @Nullable Counter attempt(ChangeWriter with, Op op, Message message, Changes<?> out) {
        out.dropChanges();
        context.input.clear();
        event.reread(message.key, message.value);
        return writeWith(with, op, message, out);
    }

    private @Nullable Counter writeWith(ChangeWriter with, Op op, Message message, Changes<?> out) {
        PositionColumn position = with.position();
        Counter counter = position == null
                ? with.write(op, message, out)
                : snapshots.write(with, position, op, message, out, log);
        // An update lacks values only if it changes the key. It has then become one delete and one upsert.
        boolean completed = counter == Counter.UNAVAILABLE_VALUES
                && op == Op.UPDATE
                && log != null
                && keyChanges().complete(destination, log, with.layout(), message, out);
        return completed ? null : counter;
    }

    private KeyChanges keyChanges() {
        if (keyChanges == null) {
            keyChanges = job.keyChanges.computeIfAbsent(storage.location(), unused -> new KeyChanges());
        }
        return keyChanges;
    }

    private ChangeWriter draft(Snapshot base, List<Alteration> planned) {
        Schema schema = Alterations.draft(base, planned);
        SchemaRefusals.requireWithinLimits(schema);
        List<Schema> history = new ArrayList<>(base.schemas());
        history.add(schema);
        return new ChangeWriter(schema, event, context, context.rules.after(history));
    }

    /** If another schema has won meanwhile, commits nothing: the message is then tried against that one. */
    private Snapshot commit(Log table, Snapshot base, List<Alteration> planned, Op op) {
        Alterations.Revision revision =
                new NewColumns(event, op, context).revision(base, planned, storage.location(), firstFields);
        Function<Snapshot, Alterations.Revision> unlessOvertaken = newest -> {
            boolean same =
                    newest.schema().id() == base.schema().id() && newest.rules().equals(base.rules());
            return same ? revision : Alterations.Revision.none(newest);
        };
        fromStore(
                "alter " + base.schema().id() + " " + base.rules(),
                () -> noteFollowed(Alterations.apply(table, unlessOvertaken)));
        return table.cached();
    }

    /** Renames and fills columns as the source has done. A table that is not made yet needs none of that. */
    void follow(AlterTable statement) {
        if (!job.readOnly && exists()) {
            adopt(reread());
            if (context.settings.schemaChanges() == SchemaChanges.EVOLVE) {
                SettingsCheck.requireSecret(context.rules.table(), job.settings, storage);
                Log table = log();
                Context underRules = context;
                fromStore("statement", () -> noteFollowed(DdlFollower.follow(table, statement, underRules)));
                adopt(table.cached());
                countSchemaChanges();
            }
        }
    }

    private Snapshot noteFollowed(CommitOutcome outcome) {
        Snapshot result = outcome.snapshot();
        if (outcome instanceof CommitOutcome.Landed) {
            uncounted.incrementAndGet();
            LOG.info(
                    "The table {} follows {}, and now has: {}",
                    storage.location(),
                    source,
                    result.schema().columns());
        }
        return result;
    }

    private void countSchemaChanges() {
        for (int left = uncounted.getAndSet(0); left > 0; left--) {
            context.count(Counter.SCHEMA_CHANGES);
        }
    }

    private List<Alteration> missingMetadata(Schema schema) {
        List<Alteration> additions = new ArrayList<>();
        for (Column wanted : context.readOnly ? List.<Column>of() : context.metadataColumns()) {
            if (schema.columns().stream()
                    .noneMatch(column -> column.origin() == Column.Origin.METADATA
                            && column.feedName().equals(wanted.feedName()))) {
                if (schema.find(wanted.name()).isPresent()) {
                    throw NewTable.nameClash(source, wanted);
                }
                additions.add(new Alteration.Add(wanted));
            }
        }
        return additions;
    }

    /** Ends a message that has been {@linkplain #write written}, if there was a table for it. */
    void finish(Op op, Message message, Changes<?> out) {
        if (writer == null) {
            return;
        }
        destination.accept(log(), message, out.notable());
        keyChanges().noteDecoded(message);
        if (noted != null) {
            context.count(noted);
        }
        if (noted == Counter.UNAVAILABLE_VALUES) {
            boolean hiddenFromAudit = op == Op.INSERT && rules().mode() == TableRules.Mode.SOFT_DELETE;
            missingValues.report(message, hiddenFromAudit ? this : null);
        }
    }
}
