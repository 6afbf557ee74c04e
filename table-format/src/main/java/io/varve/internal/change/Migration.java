package io.varve.internal.change;

import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Provenance;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The way from one of a table's schemas to a later one. A value goes through each type that its column has had, in order.
 * So it reads the same whether or not a compaction has stored it in one of the schemas in between.
 *
 * @param schemas every schema from the first to the last, by ascending id
 */
public record Migration(List<Schema> schemas) {
    /** {@code history} holds the table's schemas by id, at least up to the one before {@code to}. */
    public static Migration of(List<Schema> history, int fromId, Schema to) {
        if (fromId > to.id()) {
            return new Migration(List.of(history.get(fromId), to));
        }
        List<Schema> schemas = new ArrayList<>(history.subList(fromId, to.id()));
        schemas.add(to);
        return new Migration(schemas);
    }

    public Schema first() {
        return schemas.get(0);
    }

    public Schema last() {
        return schemas.get(schemas.size() - 1);
    }

    /** Whether a column is converted, filled or joined on the way. */
    public boolean changesRows() {
        return schemas.stream().skip(1).anyMatch(schema -> schema.provenance().changesRows());
    }

    /** The ids of the columns that are converted on the way. */
    public Set<Integer> converted() {
        return schemas.stream()
                .skip(1)
                .flatMap(schema -> schema.provenance().converted().stream())
                .collect(Collectors.toSet());
    }

    /** Whether a conversion on the way holds only some values of the old type. */
    public boolean mayLoseValues() {
        return anyConversion((old, before, after) -> !Conversions.isLossless(before.type(), after.type()));
    }

    /**
     * Whether the keys' bytes or the order of changes differ between the first schema and the last. The files of the
     * first can then not be read in the last.
     */
    public boolean reorders() {
        return anyConversion((old, before, after) -> reorders(old, before, after.type()));
    }

    /** Whether giving a column this type needs the table to be written anew. */
    public static boolean reorders(Schema schema, Column column, DataType type) {
        return schema.keyIds().contains(column.id())
                ? !column.type().widensTo(type)
                : schema.orderColumns().contains(column) && !Conversions.keepsOrder(column.type(), type);
    }

    private interface ConversionTest {
        boolean holds(Schema old, Column before, Column after);
    }

    private boolean anyConversion(ConversionTest test) {
        for (int i = 1; i < schemas.size(); i++) {
            Schema old = schemas.get(i - 1);
            for (int id : schemas.get(i).provenance().converted()) {
                if (test.holds(old, old.column(id), schemas.get(i).column(id))) {
                    return true;
                }
            }
        }
        return false;
    }

    /**
     * By id, how to compute those columns of the last schema that need more than a widening of the stored value. A
     * value that a conversion would lose reads as null. No live row holds such a value, but an old change that a later
     * one has replaced may.
     */
    public Map<Integer, Derivation> derivations() {
        if (reorders()) {
            throw new InvalidInputException(
                    "The table was written anew when its key or its order-by column changed type, so"
                            + " its files from before that cannot be read along with later ones. Read the table whole, and go on from there.");
        }
        return derive(false);
    }

    /** The same, for key columns too, where a value that would be lost throws {@link LostValueException}. */
    Map<Integer, Derivation> strictDerivations() {
        return derive(true);
    }

    private Map<Integer, Derivation> derive(boolean strict) {
        Set<Integer> changed = new HashSet<>();
        for (Schema schema : schemas.subList(1, schemas.size())) {
            changed.addAll(schema.provenance().converted());
            changed.addAll(schema.provenance().defaults().keySet());
            changed.addAll(schema.provenance().joined().keySet());
        }
        Map<Integer, Derivation> derived = new HashMap<>();
        for (Column column : changed.isEmpty() ? List.<Column>of() : last().columns()) {
            if (changed.contains(column.id())) {
                derived.put(column.id(), derive(column.id(), schemas.size() - 1, strict ? column.name() : null));
            }
        }
        return derived;
    }

    /** The column's value in the schema at index {@code last}. */
    private Derivation derive(int id, int last, @Nullable String strictName) {
        Derivation value = Derivation.stored(id);
        DataType before = typeIn(first(), id);
        for (int i = 1; i <= last; i++) {
            DataType type = typeIn(schemas.get(i), id);
            if (type == null) {
                continue;
            }
            if (before != null && !before.equals(type)) {
                value = value.converted(before, type, strictName);
            }
            before = type;
            Provenance step = schemas.get(i).provenance();
            Integer other = step.joined().get(id);
            if (other != null) {
                Derivation successor = derive(other, i - 1, strictName)
                        .converted(schemas.get(i - 1).column(other).type(), type, strictName);
                value = value.joined(successor, decoded(step.defaults().get(other)));
            }
            byte[] constant = decoded(step.defaults().get(id));
            if (constant != null) {
                value = value.orElse(constant);
            }
        }
        return value;
    }

    /** The newest default that a column was given, in the column's last type; null if it has none. */
    public byte @Nullable [] defaultOf(int columnId) {
        for (int i = schemas.size() - 1; i >= 0; i--) {
            byte[] constant = decoded(schemas.get(i).provenance().defaults().get(columnId));
            if (constant != null) {
                ByteSink out = new ByteSink();
                try {
                    throughTypes(columnId, i).rewrite(new ByteSource().reset(constant, 0), out);
                    return out.toArray();
                } catch (LostValueException lost) {
                    return null;
                }
            }
        }
        return null;
    }

    /** Takes a value from a type that a column once had through each later one. Null if it never had that type. */
    public Transcoder.@Nullable Rewrite fromFormerType(int columnId, DataType former) {
        for (int i = schemas.size() - 1; i >= 0; i--) {
            if (former.equals(typeIn(schemas.get(i), columnId))) {
                return throughTypes(columnId, i);
            }
        }
        return null;
    }

    private Transcoder.Rewrite throughTypes(int columnId, int start) {
        DataType type = schemas.get(start).column(columnId).type();
        Transcoder.Rewrite all = Transcoder.values(type, type);
        for (Schema schema : schemas.subList(start + 1, schemas.size())) {
            DataType next = schema.column(columnId).type();
            if (!next.equals(type)) {
                all = all.andThen(Transcoder.values(type, next));
                type = next;
            }
        }
        return all;
    }

    private static byte @Nullable [] decoded(@Nullable String base64) {
        return base64 == null ? null : Base64.getDecoder().decode(base64);
    }

    private static @Nullable DataType typeIn(Schema schema, int columnId) {
        for (Column column : schema.columns()) {
            if (column.id() == columnId) {
                return column.type();
            }
        }
        return null;
    }
}
