package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.value.Constraint;
import io.varve.connectors.internal.decode.value.Defaults;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.FeedFacts;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableRules;
import io.varve.internal.log.TypeSource;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the message that has just been read says about the columns that are added or changed for it. */
final class NewColumns {
    /** The connectors that state no default where it is a function, apart from the current time. */
    private static final Set<String> PLAIN_DEFAULTS = Set.of("mysql", "mariadb", "sqlserver", "oracle");

    private final Event event;
    private final Op op;
    private final Context context;

    NewColumns(Event event, Op op, Context context) {
        this.event = event;
        this.op = op;
        this.context = context;
    }

    /** For a table that is being made. Slower partitions may still hold messages from before a column with a default. */
    FeedFacts ofTable(Schema draft) {
        Map<String, TypeSource> sources = new HashMap<>();
        Map<String, Object> defaults = new HashMap<>();
        for (Column column : draft.columns()) {
            sources.put(column.name(), typeSource(column));
            boolean fillable =
                    fills(column) && !draft.key().contains(column) && !Objects.equals(draft.orderById(), column.id());
            Object value = fillable ? olderValue(column) : null;
            if (value != null) {
                defaults.put(column.name(), value);
            }
        }
        return new FeedFacts(sources, defaults, Set.of());
    }

    /**
     * The planned alterations, with the defaults that fill the older rows and the notices about those that are in doubt.
     *
     * @param earlierFields the fields that an earlier row had, even as nulls, and which are therefore not new in the source
     */
    Alterations.Revision revision(Snapshot base, List<Alteration> planned, String location, Set<String> earlierFields) {
        Schema old = base.schema();
        Schema draft = Alterations.draft(base, planned);
        List<Alteration> all = new ArrayList<>(planned);
        Map<String, TypeSource> sources = new HashMap<>();
        ColumnNotices notices = new ColumnNotices(base, location);
        PossibleRenames renames = new PossibleRenames(old, sentFields(), base.rules(), notices);
        for (Column column : draft.columns()) {
            boolean isNew = column.id() > old.lastColumnId();
            boolean declared = !isNew && TypeSource.of(old, column) == TypeSource.DECLARED;
            sources.put(column.name(), declared ? TypeSource.DECLARED : typeSource(column));
            if (!isNew && mayReadOtherwise(old.column(column.id()).type(), column)) {
                notices.convertedToText(column.name(), old.column(column.id()).type());
            }
            if (!isNew || column.origin() != Column.Origin.ROW) {
                continue;
            }
            renames.noteAppeared(column);
            Object value = fills(column) ? olderValue(column) : null;
            Constraint constraint = feedOf(column).constraint();
            if (value != null) {
                all.add(new Alteration.Fill(column.name(), value));
            } else if (fills(column) && !constraint.equals(Constraint.NONE)) {
                noteUnfilled(column.name(), constraint, notices);
            } else if (fills(column) && hidesDefaults() && !earlierFields.contains(column.feedName())) {
                notices.defaultUnknown(column.name());
            }
        }
        List<Notice> found = new ArrayList<>(ColumnWarnings.possibleRenames(base.rules(), planned));
        found.addAll(notices.all());
        return new Alterations.Revision(all, base.rules(), found, new FeedFacts(sources, Map.of(), Set.of()));
    }

    /** Whether the source has made a column text, and may not have written its values as PostgreSQL does in UTC. */
    private boolean mayReadOtherwise(DataType before, Column column) {
        DataType.Kind kind = before.kind();
        boolean hasManyForms =
                kind.isFloat() || kind == DataType.Kind.BOOLEAN || (kind.isTime() && before.precision() > 0);
        return column.type().equals(DataType.STRING)
                && feedOf(column).isKnown()
                && feedOf(column).type().equals(DataType.STRING)
                && (kind == DataType.Kind.TIMESTAMP_LTZ
                        || (hasManyForms && !event.connector().equals("postgresql")));
    }

    /** Whether the rows are those of a database's table, with no schema that would state their defaults. */
    private boolean hidesDefaults() {
        return !context.format.isFlat()
                && !event.isDocument()
                && !(context.format.isDebezium() && event.rowType().isKnown());
    }

    private static void noteUnfilled(String column, Constraint constraint, ColumnNotices notices) {
        if (constraint.defaultText() == null) {
            notices.unfilled(column, "it is NOT NULL, but the feed states no default");
        } else if (constraint.notNull()) {
            notices.defaultInDoubt(column);
        } else {
            notices.unfilled(column, "it may hold nulls, so its default may be newer than those rows");
        }
    }

    private FeedType feedOf(Column column) {
        return event.rowType().child(column.feedName());
    }

    private TypeSource typeSource(Column column) {
        TableRules rules = context.rules.table();
        if (column.origin() != Column.Origin.ROW
                || rules.declares(column.feedName())
                || rules.hashes(column.feedName())) {
            return TypeSource.DECLARED;
        }
        return feedOf(column).isKnown() || event.rowType().child(column.name()).isKnown()
                ? TypeSource.FEED
                : TypeSource.INFERRED;
    }

    /** A log's rows are changes as they were, and no later column has a value in them. */
    private boolean fills(Column column) {
        return column.origin() == Column.Origin.ROW && context.rules.table().mode() != TableRules.Mode.LOG;
    }

    /** What the older rows of the source hold in a new column, or null if that is not known. */
    @Nullable
    Object olderValue(Column column) {
        FeedType feed = feedOf(column);
        if (feed.constraint().defaultText() == null) {
            return null;
        }
        Cell sample = hasRow() ? event.after().fields().find(column.feedName()) : null;
        return Defaults.ofOlderRows(
                column, feed, sample, !PLAIN_DEFAULTS.contains(event.connector()), context.input, context.rules);
    }

    private boolean hasRow() {
        return op == Op.INSERT || op == Op.UPDATE;
    }

    /** The message's fields in their order, if it shows all that the source has. A document never does. */
    private List<String> sentFields() {
        if (event.isDocument()) {
            return List.of();
        }
        boolean untyped = event.rowType().children().isEmpty();
        return untyped && hasRow() && !(op == Op.UPDATE && event.updatesArePartial())
                ? event.after().fields().present().stream().map(Cell::name).toList()
                : List.copyOf(event.rowType().children().keySet());
    }
}
