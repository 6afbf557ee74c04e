package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.AlterTable;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.value.Defaults;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.error.InvalidInputException;
import io.varve.internal.change.Migration;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.CommitOutcome;
import io.varve.internal.log.FeedFacts;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableRules;
import io.varve.internal.log.TypeSource;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Renames and fills a table's columns as the source's ALTER TABLE did.
 *
 * <p>The statement comes in one partition, so rows in the new shape may have come before it, and it may come again after a
 * restart. The commit that follows it therefore notes it among the table's streams, as it does each column that the source
 * dropped. Such a column stays in the table with its values, and gives up its name when another column takes that.
 */
final class DdlFollower {
    private static final String STATEMENT_STREAM = "varve-ddl-";
    private static final String DROPPED_STREAM = "varve-dropped-column-";

    private final Snapshot base;
    private final Context context;
    private final TableRules rules;
    private final ColumnNotices notices;
    private final List<Alteration> alterations = new ArrayList<>();
    private final Map<String, TypeSource> sources = new HashMap<>();
    private final Set<String> streams = new LinkedHashSet<>();
    private final List<Integer> labelled = new ArrayList<>();

    private DdlFollower(Snapshot base, Context context, String location) {
        this.base = base;
        this.context = context;
        rules = base.rules();
        notices = new ColumnNotices(base, location);
    }

    /** {@code context} is under the table's rules. Its buffer is not used, since this may run on another thread. */
    static CommitOutcome follow(Log log, AlterTable statement, Context context) {
        String location = log.storage().location();
        String stream = STATEMENT_STREAM + statement.identity();
        return Alterations.apply(log, base -> {
            if (base.streams().containsKey(stream)) {
                return Alterations.Revision.none(base);
            }
            DdlFollower follower = new DdlFollower(base, context, location);
            follower.streams.add(stream);
            try {
                follower.plan(statement.clauses());
            } catch (InvalidInputException obstacle) {
                follower.alterations.clear();
                follower.labelled.clear();
                follower.notices.notFollowed(String.valueOf(obstacle.getMessage()));
            }
            return follower.revision();
        });
    }

    private Alterations.Revision revision() {
        return new Alterations.Revision(
                alterations,
                rules.with(rules.findings().withLabelled(labelled)),
                notices.all(),
                new FeedFacts(sources, Map.of(), streams));
    }

    /** Drops and renames name the columns as they were before the statement, so two can swap their names. */
    private void plan(List<AlterTable.Clause> clauses) {
        Map<String, String> moves = new LinkedHashMap<>();
        for (AlterTable.Clause clause : clauses) {
            if (clause instanceof AlterTable.Dropped dropped) {
                find(dropped.name()).ifPresent(column -> streams.add(DROPPED_STREAM + column.id()));
            } else if (clause instanceof AlterTable.Renamed renamed) {
                Column column = find(renamed.from()).orElse(null);
                if (column != null && rules.admits(renamed.to())) {
                    String parked = unusedName(column.name() + "_renamed");
                    alterations.add(new Alteration.Rename(column.name(), parked));
                    moves.put(parked, renamed.to());
                } else if (!rules.admits(renamed.from())
                        && rules.admits(renamed.to())
                        && find(renamed.to()).isEmpty()) {
                    // The field of a dropped column is ignored, so the excluded values stay out under their new name.
                    alterations.add(new Alteration.Add(Column.of(renamed.to(), DataType.STRING)));
                    alterations.add(new Alteration.Drop(renamed.to()));
                }
            }
        }
        moves.forEach(this::rename);
        for (AlterTable.Clause clause : clauses) {
            if (clause instanceof AlterTable.Added added && rules.admits(added.name())) {
                add(added);
            }
        }
        // This throws if the alterations do not apply.
        schema();
    }

    private void rename(String from, String to) {
        Column column = schema().column(from);
        Column holder = find(to).orElse(null);
        if (holder != null && !wasDropped(holder) && cameAfter(holder, column)) {
            alterations.add(new Alteration.Join(from, holder.name()));
            return;
        }
        vacate(to, column.id());
        alterations.add(new Alteration.Rename(from, to));
    }

    private void add(AlterTable.Added added) {
        Column column = find(added.name()).filter(found -> !wasDropped(found)).orElse(null);
        boolean fills = rules.mode() != TableRules.Mode.LOG && (added.computed() || added.constant() != null);
        boolean typed = context.format == Format.CANAL_JSON;
        FeedType feed = typed ? added.type() : FeedType.UNKNOWN;
        boolean cameEarly = column != null;
        if (column == null) {
            if (schema().ignoredFeedNames().contains(added.name())) {
                return;
            }
            vacate(added.name(), 0);
            column = Column.of(
                    added.name(),
                    rules.typeOf(
                            added.name(),
                            typed ? feed.type() : asMaxwellSends(added.type().type())));
            alterations.add(new Alteration.Add(column));
            if (!rules.declares(added.name())) {
                sources.put(added.name(), typed ? TypeSource.FEED : TypeSource.INFERRED);
            }
            if (typed && !rules.declares(added.name()) && added.declaration().matches("(?s)(enum|set)\\b.*")) {
                // The default is a label even if it looks like a number, so the rows that follow must be labels too.
                labelled.add(schema().column(added.name()).id());
            }
        }
        if (!fills || new Migration(base.schemas()).defaultOf(column.id()) != null) {
            notices.defaultKnown(column.name());
            return;
        }
        Object value = added.constant() == null || !(typed || maxwellSendsAsWritten(added, added.constant()))
                ? null
                : Defaults.read(column, feed, added.constant(), new Input(), context.rules.after(List.of()));
        if (value == null) {
            notices.unfilled(column.name(), "the statement gives no constant for them");
        } else if (cameEarly && !added.notNull()) {
            notices.unfilled(
                    column.name(), "rows that have it came before the statement, and their nulls may be meant");
        } else {
            alterations.add(new Alteration.Fill(column.name(), value));
            notices.defaultKnown(column.name());
        }
    }

    /** Maxwell sends bytes in base64, a SET as an array, and a time with all its fields and digits. */
    private static boolean maxwellSendsAsWritten(AlterTable.Added added, String constant) {
        DataType type = added.type().type();
        int fraction = type.precision() == 0 ? 0 : type.precision() + 1;
        return switch (type.kind()) {
            case BYTES -> false;
            case DATE -> constant.length() == "2024-02-29".length();
            case TIME -> constant.length() == "10:00:00".length() + fraction;
            case TIMESTAMP -> constant.length() == "2024-02-29 10:00:00".length() + fraction;
            default -> !added.declaration().startsWith("set(");
        };
    }

    /** Maxwell states no types, and sends all but numbers as text. */
    private static DataType asMaxwellSends(DataType type) {
        if (type.kind().isInteger()) {
            return DataType.BIGINT;
        }
        return type.kind().isFloat() ? DataType.DOUBLE : type.kind() == DataType.Kind.DECIMAL ? type : DataType.STRING;
    }

    /** Frees a name for the column with this id, if another column has it, in the table or in the feed. */
    private void vacate(String name, int columnId) {
        List<Column> others = schema().columns().stream()
                .filter(column -> column.id() != columnId && column.origin() == Column.Origin.ROW)
                .filter(column -> column.name().equalsIgnoreCase(name)
                        || column.feedName().equals(name))
                .toList();
        for (Column other : others) {
            if (other.name().equalsIgnoreCase(name)) {
                alterations.add(new Alteration.Rename(other.name(), unusedName(other.name() + "_dropped")));
            } else if (rules.hashes(name)) {
                throw new InvalidInputException("`%s` would no longer be hashed.".formatted(other.name()));
            }
            notices.nameReused(name);
        }
    }

    private boolean wasDropped(Column column) {
        String stream = DROPPED_STREAM + column.id();
        return streams.contains(stream) || base.streams().containsKey(stream);
    }

    /** Whether a column joined the table later than another, as it does when rows with a new name overtake the rename. */
    private boolean cameAfter(Column later, Column earlier) {
        return base.schemas().stream()
                .anyMatch(schema -> earlier.id() <= schema.lastColumnId() && schema.lastColumnId() < later.id());
    }

    /** MySQL's names of columns are the same in any letter case. */
    private Optional<Column> find(String name) {
        List<Column> columns = schema().columns().stream()
                .filter(column -> column.origin() == Column.Origin.ROW)
                .toList();
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .findFirst();
    }

    private String unusedName(String wanted) {
        String name = wanted;
        for (int suffix = 2; schema().find(name).isPresent(); suffix++) {
            name = wanted + "_" + suffix;
        }
        return name;
    }

    private Schema schema() {
        return Alterations.draft(base, revision());
    }
}
