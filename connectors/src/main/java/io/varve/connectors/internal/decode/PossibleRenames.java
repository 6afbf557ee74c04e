package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.value.Binding;
import io.varve.internal.change.Conversions;
import io.varve.internal.log.TableRules;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Guesses which columns the source has renamed. A feed without DDL shows a rename only as one field vanishing and
 * another appearing. A renamed column keeps its place among the others, which tells it from a column that the source
 * dropped long ago.
 */
final class PossibleRenames {
    private final TableRules rules;
    private final ColumnNotices notices;
    private final List<Column> vanished = new ArrayList<>();

    /** The place of a vanished column, or of a new field, is the id of the last column before it that is still sent. */
    private final Map<Column, Integer> oldPlaces = new HashMap<>();

    private final Map<String, Integer> newPlaces = new HashMap<>();

    /** {@code sent} names the message's fields in order. It is empty if they may not be all that the source has. */
    PossibleRenames(Schema schema, List<String> sent, TableRules rules, ColumnNotices notices) {
        this.rules = rules;
        this.notices = notices;
        List<Column> own = schema.columns().stream()
                .filter(column -> column.origin() == Column.Origin.ROW)
                .toList();
        int place = -1;
        for (Column column : sent.isEmpty() ? List.<Column>of() : own) {
            if (sent.stream().anyMatch(field -> Binding.isNamed(column, field))) {
                place = column.id();
            } else if (!schema.keyIds().contains(column.id()) && !notices.hasSuccessor(column.name())) {
                vanished.add(column);
                oldPlaces.put(column, place);
            }
        }
        place = -1;
        for (String field : vanished.isEmpty() ? List.<String>of() : sent) {
            newPlaces.put(field, place);
            place = own.stream()
                    .filter(column -> Binding.isNamed(column, field))
                    .findFirst()
                    .map(Column::id)
                    .orElse(place);
        }
    }

    /**
     * Leaves a notice if the new column can be joined with a vanished one. It prefers a column that had the same place,
     * and then one that had the same type.
     */
    void noteAppeared(Column appeared) {
        Predicate<Column> sameType =
                column -> column.type().toString().equals(appeared.type().toString());
        Predicate<Column> samePlace =
                column -> Objects.equals(oldPlaces.get(column), newPlaces.get(appeared.feedName()));
        vanished.stream()
                .filter(column -> rules.hashes(column.feedName()) == rules.hashes(appeared.feedName()))
                .filter(sameType.or(column -> Conversions.common(column.type(), appeared.type()) != null))
                .min(Comparator.comparing((Column column) -> !samePlace.test(column))
                        .thenComparing(column -> !sameType.test(column)))
                .ifPresent(column -> {
                    vanished.remove(column);
                    notices.possibleRename(column.name(), appeared.name());
                });
    }
}
