package io.varve.internal.log;

import io.varve.error.InvalidInputException;
import io.varve.internal.change.Conversions;
import io.varve.internal.change.Migration;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.EarlierOrder;
import io.varve.schema.Provenance;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Commits changes to a table's columns and options. Fields keep their order, and new ones come last. */
public final class Alterations {
    private final Schema old;
    private final ColumnIds ids;
    private final List<Column> columns;
    private final Set<String> ignored;
    private final TableRules rules;
    private final FeedFacts feed;
    private final ProvenanceDraft provenance;
    private final long version;
    private TableOptions options;
    private @Nullable Integer orderById;

    /** Alterations, with the rules that the table is to have after them and the notices that they call for. */
    public record Revision(List<Alteration> alterations, TableRules rules, List<Notice> notices, FeedFacts feed) {
        /** One that a user asked for. */
        public Revision(List<Alteration> alterations, TableRules rules, List<Notice> notices) {
            this(alterations, rules, notices, FeedFacts.NONE);
        }

        /** One that changes nothing, so that nothing is committed. */
        public static Revision none(Snapshot base) {
            return new Revision(List.of(), base.rules(), List.of());
        }
    }

    private Alterations(Snapshot base, Revision revision) {
        rules = revision.rules;
        feed = revision.feed;
        provenance = new ProvenanceDraft(base.schemas());
        old = base.schema();
        ids = new ColumnIds(old.lastColumnId());
        columns = new ArrayList<>(old.columns());
        ignored = new HashSet<>(old.ignoredFeedNames());
        options = base.options();
        orderById = old.orderById();
        version = base.version() + 1;
    }

    public static Snapshot apply(Log log, List<Alteration> alterations) {
        return apply(log, base -> new Revision(alterations, base.rules(), List.of()))
                .snapshot();
    }

    /** Commits all that {@code decide} makes of the newest snapshot, or nothing. It is asked again after a lost race. */
    public static CommitOutcome apply(Log log, Function<Snapshot, Revision> decide) {
        return log.commit(base -> {
            Edit edit = edit(base, decide.apply(base));
            Migration step = (edit == null ? base : base.with(edit))
                    .migrationFrom(base.schema().id());
            if (step.mayLoseValues() || step.reorders()) {
                throw new InvalidInputException(
                        "This change of type has to be checked against the rows of %s. Make it with `varve alter --retype`."
                                .formatted(log.storage().location()));
            }
            return edit;
        });
    }

    /** The schema that the table would have after the alterations. */
    public static Schema draft(Snapshot base, List<Alteration> alterations) {
        return draft(base, new Revision(alterations, base.rules(), List.of()));
    }

    /** The same, for a revision. */
    public static Schema draft(Snapshot base, Revision revision) {
        Edit edit = edit(base, revision);
        return (edit == null ? base : base.with(edit)).schema();
    }

    /** What the alterations would commit: null if they change nothing. */
    public static @Nullable Edit edit(Snapshot base, List<Alteration> alterations) {
        return edit(base, new Revision(alterations, base.rules(), List.of()));
    }

    private static @Nullable Edit edit(Snapshot base, Revision revision) {
        Alterations draft = new Alterations(base, revision);
        revision.alterations.forEach(draft::alter);
        if (draft.options.copyOnWrite() != base.options().copyOnWrite()) {
            throw new InvalidInputException(
                    "The table-type is fixed when a table is made. Make a new table and load it from this one.");
        }
        Schema next = draft.schema(base.schema().id() + 1).withProvenance(draft.provenance.build(draft.columns));
        boolean sameSchema = !next.provenance().changesRows()
                && draft.schema(base.schema().id())
                        .withProvenance(base.schema().provenance())
                        .equals(base.schema())
                && next.columns().stream()
                        .allMatch(column -> TypeSource.of(next, column) == TypeSource.of(base.schema(), column));
        boolean sameRules = revision.rules.equals(base.rules());
        if (sameSchema
                && sameRules
                && draft.options.equals(base.options())
                && revision.feed.streams().isEmpty()) {
            return null;
        }
        Edit.Builder edit = Edit.of(Edit.Kind.ALTER).options(draft.options);
        revision.notices.forEach(edit::notice);
        if (!sameRules) {
            edit.rules(revision.rules);
        }
        revision.feed.streams().forEach(stream -> edit.stream(stream, 0));
        // Filling or joining stored columns does not commute with folding partial changes, so it voids running
        // compactions.
        if (!next.provenance().joined().isEmpty()
                || next.provenance().defaults().keySet().stream()
                        .anyMatch(id -> id <= base.schema().lastColumnId())) {
            edit.replacingRowsOf(base);
        }
        return (sameSchema ? edit : edit.schema(next)).build();
    }

    private Schema schema(int id) {
        List<EarlierOrder> earlier = new ArrayList<>(old.earlierOrders());
        if (!Objects.equals(orderById, old.orderById())) {
            earlier.add(new EarlierOrder(old.orderById(), version));
        }
        return new Schema(id, columns, old.keyIds(), orderById, ids.last(), ignored, Provenance.NONE, earlier);
    }

    private int position(String name) {
        return columns.indexOf(schema(0).column(name));
    }

    private void alter(Alteration alteration) {
        if (alteration instanceof Alteration.Add add) {
            add(add.parent(), add.column());
        } else if (alteration instanceof Alteration.Widen widen) {
            List<Column> before = List.copyOf(columns);
            retype(
                    widen.path(),
                    type -> changed(String.join(".", widen.path()), type, widen.type(), DataType::widensTo));
            if (!columns.equals(before)) {
                noteTypeSource(widen.path().get(0));
            }
        } else if (alteration instanceof Alteration.Retype retype) {
            requirePlain(retype.path().get(0), "converted");
            retype(
                    retype.path(),
                    type -> changed(String.join(".", retype.path()), type, retype.type(), Conversions::isPossible));
            noteTypeSource(retype.path().get(0));
        } else if (alteration instanceof Alteration.Fill fill) {
            fill(fill);
        } else if (alteration instanceof Alteration.Join join) {
            join(schema(0).column(join.column()), schema(0).column(join.successor()));
        } else if (alteration instanceof Alteration.Rename rename) {
            int at = position(rename.column());
            columns.set(at, columns.get(at).withName(rename.newName()));
            if (!feed.streams().isEmpty()) {
                // The source has given the name to this column, so the field of that name is no other column's.
                columns.replaceAll(
                        other -> other.name().equals(rename.newName()) ? other : releasing(other, rename.newName()));
            }
        } else if (alteration instanceof Alteration.Drop drop) {
            Column dropped = columns.remove(position(drop.column()));
            requireDispensable(dropped, "dropped");
            if (dropped.origin() == Column.Origin.METADATA && dropped.feedName().startsWith(TableRules.MODE_METADATA)) {
                throw new InvalidInputException(
                        "Column `%s` cannot be dropped: the mode %s needs it.".formatted(dropped.name(), rules.mode()));
            }
            // A field that the rules keep out comes back when they let it in.
            if (dropped.origin() == Column.Origin.ROW && rules.admits(dropped.feedName())) {
                ignored.add(dropped.feedName());
            }
        } else if (alteration instanceof Alteration.OrderBy order) {
            if (rules.mode() == TableRules.Mode.LOG) {
                throw new InvalidInputException("A log keeps every change, so it takes no order.");
            }
            Column column = schema(0).column(order.column());
            Creation.requireOrderable(column, old.keyIds());
            requirePlain(column.name(), "the table's order");
            orderById = column.id();
        } else if (alteration instanceof Alteration.SetOption option) {
            options = options.with(option.name(), option.value());
        }
    }

    private void add(List<String> parent, Column column) {
        if (!column.nullable()) {
            throw new InvalidInputException("Column `" + column.name()
                    + "` cannot be added as NOT NULL: the rows that exist have no value for it.");
        }
        if (!parent.isEmpty()) {
            retype(parent, type -> {
                if (type.kind() != DataType.Kind.ROW) {
                    throw new InvalidInputException(
                            "`%s` is %s, and only a ROW takes new fields.".formatted(String.join(".", parent), type));
                }
                return type.withChildren(Stream.concat(type.children().stream(), ids.issue(List.of(column)).stream())
                        .toList());
            });
            return;
        }
        if (schema(0).find(column.name()).isPresent()) {
            throw new InvalidInputException("There is already a column `" + column.name() + "`.");
        }
        if (column.origin() == Column.Origin.ROW) {
            ignored.remove(column.feedName());
            columns.replaceAll(other -> releasing(other, column.feedName()));
        }
        columns.addAll(ids.issue(List.of(column)));
        noteTypeSource(column.name());
    }

    private void noteTypeSource(String name) {
        Column column = schema(0).column(name);
        provenance.typed(column, feed.sourceOf(column));
    }

    private void fill(Alteration.Fill fill) {
        Column column = schema(0).column(fill.column());
        requireDispensable(column, "filled");
        if (feed.equals(FeedFacts.NONE)) {
            requirePlain(column.name(), "filled by hand");
        }
        provenance.fill(column, fill.value());
    }

    private void join(Column column, Column successor) {
        requireDispensable(column, "joined");
        requireDispensable(successor, "joined");
        DataType type = Conversions.common(column.type(), successor.type());
        if (column.equals(successor)
                || column.origin() != Column.Origin.ROW
                || successor.origin() != Column.Origin.ROW
                || rules.hashes(column.feedName()) != rules.hashes(successor.feedName())) {
            throw new InvalidInputException(
                    "`%s` and `%s` cannot be joined. That takes two columns of the source, of which both or neither are hashed."
                            .formatted(column.name(), successor.name()));
        }
        if (type == null && !column.type().toString().equals(successor.type().toString())) {
            throw new InvalidInputException(
                    "`%s` is %s and `%s` is %s. Give them one type with --retype first, and then join them."
                            .formatted(column.name(), column.type(), successor.name(), successor.type()));
        }
        columns.remove(successor);
        ignored.add(successor.feedName());
        columns.set(
                columns.indexOf(column),
                column.withName(successor.name()).withType(type == null ? column.type() : type));
        provenance.join(column, successor);
    }

    /** The values of a hashed column are not the source's, and a mode writes its own columns in fixed types. */
    private void requirePlain(String name, String action) {
        Column column = schema(0).column(name);
        if (column.origin() == Column.Origin.ROW
                ? rules.hashes(column.feedName())
                : column.feedName().startsWith(TableRules.MODE_METADATA)) {
            throw new InvalidInputException(
                    "Column `%s` cannot be %s: it holds hashes, or the table's mode fills it.".formatted(name, action));
        }
    }

    /** A column that is added under a renamed one's old name takes the feed's field over. */
    private Column releasing(Column column, String feedName) {
        if (column.origin() != Column.Origin.ROW || !column.feedName().equals(feedName)) {
            return column;
        }
        if (feed.streams().isEmpty()) {
            requireDispensable(column, "parted from the feed's field `" + feedName + "`");
        }
        return new Column(column.id(), column.name(), column.type(), column.nullable(), column.name(), column.origin());
    }

    private void requireDispensable(Column column, String action) {
        if (old.earlierOrders().stream().anyMatch(order -> Objects.equals(order.columnId(), column.id()))) {
            throw new InvalidInputException("Column `%s` cannot be %s: it orders the table's earlier changes."
                    .formatted(column.name(), action));
        }
        if (old.keyIds().contains(column.id())
                || Objects.equals(old.orderById(), column.id())
                || Objects.equals(orderById, column.id())) {
            throw new InvalidInputException("Column `%s` cannot be %s: it is part of the key, or orders the changes."
                    .formatted(column.name(), action));
        }
    }

    private void retype(List<String> path, UnaryOperator<DataType> change) {
        int at = position(path.get(0));
        columns.set(at, retyped(columns.get(at), path.subList(1, path.size()), change));
    }

    private static Column retyped(Column column, List<String> rest, UnaryOperator<DataType> change) {
        if (rest.isEmpty()) {
            return column.withType(change.apply(column.type()));
        }
        List<Column> fields = new ArrayList<>(column.type().children());
        int at = fields.stream().map(Column::name).toList().indexOf(rest.get(0));
        if (at < 0) {
            throw new InvalidInputException(
                    "`%s` is %s, which has no field `%s`.".formatted(column.name(), column.type(), rest.get(0)));
        }
        fields.set(at, retyped(fields.get(at), rest.subList(1, rest.size()), change));
        return column.withType(column.type().withChildren(fields));
    }

    private DataType changed(String name, DataType from, DataType to, BiPredicate<DataType, DataType> allowed) {
        if (from.kind().isNested() ? from.kind() != to.kind() : !allowed.test(from, to)) {
            String way = Conversions.isPossible(from, to)
                    ? "That is no widening. Convert its values with `varve alter --retype`."
                    : "No conversion leads there. To keep its values, rename the column and add a new one.";
            throw new InvalidInputException(
                    "Column `%s` is %s and cannot become %s. %s".formatted(name, from, to, way));
        }
        if (!from.kind().isNested()) {
            return to;
        }
        List<Column> fields = new ArrayList<>(from.children());
        List<String> names = fields.stream().map(Column::name).toList();
        for (Column field : to.children()) {
            int at = names.indexOf(field.name());
            if (at < 0) {
                fields.addAll(ids.issue(List.of(Column.of(field.name(), field.type()))));
            } else {
                fields.set(
                        at,
                        fields.get(at)
                                .withType(changed(
                                        name + "." + field.name(),
                                        fields.get(at).type(),
                                        field.type(),
                                        allowed)));
            }
        }
        return from.withChildren(fields);
    }
}
