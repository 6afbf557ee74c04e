package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.DecoderSettings.SchemaChanges;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Limits;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Outgrown;
import io.varve.error.TableExistsException;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import io.varve.schema.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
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
    private final Event event;
    private final Context context;
    private @Nullable Log log;
    private @Nullable ChangeWriter writer;
    private @Nullable KeyChanges keyChanges;
    private int refreshes = -1;
    private long unavailableValues;

    EvolvingTable(SourceTable source, Storage storage, Event event, Context context) {
        this.source = source;
        this.storage = storage;
        this.event = event;
        this.context = context;
        if (exists()) {
            writer = new ChangeWriter(
                    Objects.requireNonNull(log).cached().schema(),
                    event,
                    context,
                    context.rules.after(log.cached().schemas()));
        }
    }

    boolean exists() {
        if (log == null && Log.exists(storage)) {
            log = Log.open(storage);
        }
        return log != null;
    }

    @Nullable
    ChangeLayout layout() {
        return writer == null ? null : writer.layout();
    }

    void write(Op op, Message message, Changes<?> out) {
        if (writer != null && refreshes == context.refreshes) {
            try {
                note(writeWith(writer, op, message, out), message);
                return;
            } catch (Outgrown | Unreadable obstacle) {
                // Either may only mean that the table has changed since it was read.
                LOG.trace("Rereading the schema of {}", source, obstacle);
            }
        }
        if (exists() || (!context.readOnly && create(op, message, out))) {
            writeAfresh(Objects.requireNonNull(log), op, message, out);
            refreshes = context.refreshes;
        }
    }

    /** Returns whether there is a table now. */
    private boolean create(Op op, Message message, Changes<?> out) {
        TableDefinition definition = NewTable.define(source, op, event, context);
        if (definition == null) {
            return false;
        }
        Schema draft = NewTable.draft(source, definition);
        requireWithinLimits(draft);
        attempt(new ChangeWriter(draft, event, context, context.rules.frozen()), op, message, out);
        try {
            log = Log.create(storage, definition);
            context.count(Counter.SCHEMA_CHANGES);
            LOG.info("Made the table {} for {}: {}", storage.location(), source, definition.columns());
        } catch (TableExistsException lostRace) {
            log = Log.open(storage);
        }
        return true;
    }

    private void writeAfresh(Log table, Op op, Message message, Changes<?> out) {
        Snapshot base = table.latest();
        List<Alteration> planned = missingMetadata(base.schema());
        while (true) {
            if (writer == null || writer.layout().schema().id() != base.schema().id()) {
                writer = new ChangeWriter(base.schema(), event, context, context.rules.after(base.schemas()));
            }
            Counter noted;
            try {
                noted = attempt(planned.isEmpty() ? writer : draft(base, planned), op, message, out);
            } catch (Outgrown outgrown) {
                if (context.settings.schemaChanges() == SchemaChanges.FAIL) {
                    throw refusal(outgrown.alterations().get(0), base.schema());
                }
                planned.addAll(outgrown.alterations());
                continue;
            }
            if (planned.isEmpty()) {
                note(noted, message);
                return;
            }
            base = commit(table, base.schema().id(), planned);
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
        Counter noted = with.write(op, message, out);
        // An update lacks values only if it changes the key. It has then become one delete and one upsert.
        boolean completed = noted == Counter.UNAVAILABLE_VALUES
                && op == Op.UPDATE
                && log != null
                && keyChanges().complete(log, with.layout(), message, out);
        return completed ? null : noted;
    }

    private KeyChanges keyChanges() {
        if (keyChanges == null) {
            keyChanges = context.keyChanges.computeIfAbsent(storage.location(), unused -> new KeyChanges());
        }
        return keyChanges;
    }

    private ChangeWriter draft(Snapshot base, List<Alteration> planned) {
        Schema schema = Alterations.draft(base, planned);
        requireWithinLimits(schema);
        return new ChangeWriter(schema, event, context, context.rules.after(base.schemas()));
    }

    /** If another schema has won meanwhile, commits nothing: the message is then tried against that one. */
    private Snapshot commit(Log table, int schemaId, List<Alteration> planned) {
        CommitOutcome outcome =
                Alterations.apply(table, newest -> newest.schema().id() == schemaId ? planned : List.of());
        Snapshot result = outcome.snapshot();
        if (outcome instanceof CommitOutcome.Landed) {
            context.count(Counter.SCHEMA_CHANGES);
            LOG.info(
                    "The table {} follows {}, and now has: {}",
                    storage.location(),
                    source,
                    result.schema().columns());
        }
        return result;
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

    private static Unreadable refusal(Alteration needed, Schema schema) {
        String way = " Change the table with `varve alter`, or use --schema-changes evolve or ignore.";
        if (needed instanceof Alteration.Widen widen) {
            Column column = schema.column(widen.path().get(0));
            return new Unreadable("Column `%s` is %s, but the feed now needs %s for `%s`.%s"
                    .formatted(column.name(), column.type(), widen.type(), String.join(".", widen.path()), way));
        }
        Column added = ((Alteration.Add) needed).column();
        return new Unreadable(
                "The feed has the new field `%s`, of type %s.%s".formatted(added.feedName(), added.type(), way));
    }

    private static void requireWithinLimits(Schema schema) {
        if (schema.columns().size() > Limits.COLUMNS || fieldCount(schema.columns()) > Limits.FIELDS) {
            throw new Unreadable("With this message the table would have more than %s columns, or %s nested fields."
                    .formatted(Limits.COLUMNS, Limits.FIELDS));
        }
    }

    private static int fieldCount(List<Column> columns) {
        return columns.stream()
                .mapToInt(column -> 1 + fieldCount(column.type().children()))
                .sum();
    }

    private void note(@Nullable Counter counter, Message message) {
        keyChanges().noteDecoded(message);
        if (counter != null) {
            context.count(counter);
        }
        if (counter == Counter.UNAVAILABLE_VALUES && Long.bitCount(++unavailableValues) == 1) {
            LOG.warn(
                    "A new key of {} came without a value that the source left unchanged, so that column is null"
                            + " (topic {}, partition {}, offset {}; {} so far). To prevent this, have the source"
                            + " log every column of an update (REPLICA IDENTITY FULL in PostgreSQL).",
                    source,
                    message.topic(),
                    message.partition(),
                    message.offset(),
                    unavailableValues);
        }
    }
}
