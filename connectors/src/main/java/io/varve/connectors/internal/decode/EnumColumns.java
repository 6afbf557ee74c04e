package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.EnumField;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableRules;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import io.varve.table.Cursor;
import io.varve.table.Table;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether each ENUM and SET of one source is stored as labels or as numbers, so that no column gets both. A column
 * takes labels unless it holds numbers already. That is stored with the table, since a label may look like a number.
 */
final class EnumColumns {
    private final Event event;

    /** By field: whether its column takes labels. */
    private final Map<String, Boolean> decided = new HashMap<>();

    /** The fields whose numbers need no notice, or have had one. */
    private final Set<String> quiet = new HashSet<>();

    private List<EnumField> fields = List.of();
    private @Nullable ChangeLayout recorded;

    EnumColumns(Event event) {
        this.event = event;
    }

    /** Must be called before the event's rows are read. */
    @SuppressWarnings("ReferenceEquality") // An event gives one list for one schema.
    void decide(EvolvingTable table) {
        if (event.enums() != fields) {
            for (EnumField field : event.enums()) {
                if (!decided.computeIfAbsent(field.name(), name -> takesLabels(field, table))) {
                    field.keepNumbers();
                }
            }
            fields = event.enums();
            recorded = null;
        }
    }

    private boolean takesLabels(EnumField field, EvolvingTable table) {
        Snapshot stored = table.exists() ? table.reread() : null;
        Column column = stored == null ? null : columnOf(field, stored.schema());
        TableRules rules = table.rules();
        if (!rules.admits(field.name())
                || !rules.typeOf(field.name(), DataType.STRING).equals(DataType.STRING)) {
            quiet.add(field.name());
            return false;
        }
        if (stored == null || column == null) {
            return field.knowsLabels();
        }
        if (stored.rules().findings().labelled().contains(column.id())) {
            return true;
        }
        if (!field.knowsLabels()) {
            return false;
        }
        // A column that was text in the source before it became an ENUM has no mark, and yet holds labels.
        Log log = table.log();
        String sample = table.fromStore("first value " + column.id(), () -> firstValue(log, column))
                .orElse(null);
        return sample == null || !(rules.hashes(field.name()) || EnumField.isNumber(sample));
    }

    private static @Nullable Column columnOf(EnumField field, Schema schema) {
        return Stream.<Function<Column, String>>of(Column::feedName, Column::name)
                .flatMap(name -> schema.columns().stream()
                        .filter(column -> name.apply(column).equalsIgnoreCase(field.name())))
                .filter(column -> column.origin() == Column.Origin.ROW)
                .findFirst()
                .orElse(null);
    }

    private static Optional<String> firstValue(Log log, Column column) {
        try (Cursor<Row> rows = Table.open(log.storage().location()).latest().scan(List.of(column.name()))) {
            for (Row row : rows) {
                Object value = row.values().get(0);
                if (value != null) {
                    return Optional.of(value.toString());
                }
            }
        }
        return Optional.empty();
    }

    /** Stores what has been decided. It is called once a message has proved good, and before its changes are committed. */
    @SuppressWarnings("ReferenceEquality") // A table gives one layout for one schema.
    void record(EvolvingTable table) {
        ChangeLayout layout = table.layout();
        if (fields.isEmpty() || layout == null) {
            return;
        }
        if (layout != recorded) {
            List<Integer> ids = fields.stream()
                    .filter(field -> decided.getOrDefault(field.name(), false))
                    .flatMap(field -> Stream.ofNullable(columnOf(field, layout.schema())))
                    .map(Column::id)
                    .toList();
            table.learn(findings -> findings.withLabelled(ids), List.of());
            recorded = layout;
        }
        for (EnumField field : fields) {
            if (field.hasLeftNumber() && quiet.add(field.name())) {
                table.note(notice(field));
            }
        }
    }

    private static Notice notice(EnumField field) {
        return Notice.of(
                "enum-numbers",
                1,
                Instant.now(),
                "Column `%s` is an ENUM or a SET, and holds its numbers rather than its labels, since %s."
                        .formatted(
                                field.name(),
                                field.knowsLabels() ? "its earlier rows do" : "the feed does not name the labels"),
                (field.knowsLabels() ? "" : "In TiCDC, set content-compatible=true. ")
                        + "To get the labels, drop the table and fill it again from a whole snapshot.");
    }
}
