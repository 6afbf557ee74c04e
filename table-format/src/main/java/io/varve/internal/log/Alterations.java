package io.varve.internal.log;

import io.varve.error.InvalidInputException;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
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
    private TableOptions options;

    /** Alterations, with the rules that the table is to have after them and the notices that they call for. */
    public record Revision(List<Alteration> alterations, TableRules rules, List<Notice> notices) {}

    private Alterations(Snapshot base, TableRules rules) {
        this.rules = rules;
        old = base.schema();
        ids = new ColumnIds(old.lastColumnId());
        columns = new ArrayList<>(old.columns());
        ignored = new HashSet<>(old.ignoredFeedNames());
        options = base.options();
    }

    public static Snapshot apply(Log log, List<Alteration> alterations) {
        return apply(log, base -> new Revision(alterations, base.rules(), List.of()))
                .snapshot();
    }

    /** Commits all that {@code decide} makes of the newest snapshot, or nothing. It is asked again after a lost race. */
    public static CommitOutcome apply(Log log, Function<Snapshot, Revision> decide) {
        return log.commit(base -> edit(base, decide.apply(base)));
    }

    /** The schema that the table would have after the alterations. */
    public static Schema draft(Snapshot base, List<Alteration> alterations) {
        Edit edit = edit(base, alterations);
        return (edit == null ? base : base.with(edit)).schema();
    }

    /** What the alterations would commit: null if they change nothing. */
    public static @Nullable Edit edit(Snapshot base, List<Alteration> alterations) {
        return edit(base, new Revision(alterations, base.rules(), List.of()));
    }

    private static @Nullable Edit edit(Snapshot base, Revision revision) {
        Alterations draft = new Alterations(base, revision.rules);
        revision.alterations.forEach(draft::alter);
        if (draft.options.copyOnWrite() != base.options().copyOnWrite()) {
            throw new InvalidInputException(
                    "The table-type is fixed when a table is made. Make a new table and load it from this one.");
        }
        boolean sameSchema = draft.schema(base.schema().id()).equals(base.schema());
        boolean sameRules = revision.rules.equals(base.rules());
        if (sameSchema && sameRules && draft.options.equals(base.options())) {
            return null;
        }
        Edit.Builder edit = Edit.of(Edit.Kind.ALTER).options(draft.options);
        revision.notices.forEach(edit::notice);
        if (!sameRules) {
            edit.rules(revision.rules);
        }
        return (sameSchema ? edit : edit.schema(draft.schema(base.schema().id() + 1))).build();
    }

    private Schema schema(int id) {
        return new Schema(id, columns, old.keyIds(), old.orderById(), ids.last(), ignored);
    }

    private int position(String name) {
        return columns.indexOf(schema(0).column(name));
    }

    private void alter(Alteration alteration) {
        if (alteration instanceof Alteration.Add add) {
            add(add.parent(), add.column());
        } else if (alteration instanceof Alteration.Widen widen) {
            retype(widen.path(), type -> widened(String.join(".", widen.path()), type, widen.type()));
        } else if (alteration instanceof Alteration.Rename rename) {
            int at = position(rename.column());
            columns.set(at, columns.get(at).withName(rename.newName()));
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
    }

    /** A column that is added under a renamed one's old name takes the feed's field over. */
    private Column releasing(Column column, String feedName) {
        if (column.origin() != Column.Origin.ROW || !column.feedName().equals(feedName)) {
            return column;
        }
        requireDispensable(column, "parted from the feed's field `" + feedName + "`");
        return new Column(column.id(), column.name(), column.type(), column.nullable(), column.name(), column.origin());
    }

    private void requireDispensable(Column column, String action) {
        if (old.keyIds().contains(column.id()) || Objects.equals(old.orderById(), column.id())) {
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

    private DataType widened(String name, DataType from, DataType to) {
        if (from.kind().isNested() ? from.kind() != to.kind() : !from.widensTo(to)) {
            throw new InvalidInputException(
                    ("Column `%s` is %s and cannot become %s. Integers, floats and the precision of decimals and times can"
                                    + " widen; for anything else, rename the column and add a new one.")
                            .formatted(name, from, to));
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
                                .withType(widened(
                                        name + "." + field.name(),
                                        fields.get(at).type(),
                                        field.type())));
            }
        }
        return from.withChildren(fields);
    }
}
