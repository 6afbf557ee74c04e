package io.varve.schema;

import io.varve.error.InvalidInputException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change to a table's columns or options. None rewrites a file. A {@code path} is a column's name, followed by the
 * names of nested fields ({@code element}, {@code key} and {@code value} in arrays and maps).
 */
public sealed interface Alteration {
    /** Adds a nullable column; or, with a {@code parent} path, a field to a ROW. */
    record Add(List<String> parent, Column column) implements Alteration {
        public Add {
            parent = List.copyOf(parent);
        }

        /** Adds a column to the table itself. */
        public Add(Column column) {
            this(List.of(), column);
        }
    }

    /** Widens a type. For a nested type, {@code type} gives every field that it has, and may add some. */
    record Widen(List<String> path, DataType type) implements Alteration {
        public Widen {
            path = List.copyOf(path);
            if (path.isEmpty()) {
                throw new InvalidInputException("Name the column that is to become " + type + ".");
            }
        }

        /** Widens a column of the table itself. */
        public Widen(String column, DataType type) {
            this(List.of(column), type);
        }
    }

    /** Renames a column. The feed goes on filling it under its old name. */
    record Rename(String column, String newName) implements Alteration {}

    /** Drops a column. The feed's field of that name is ignored until a column is added or renamed to it. */
    record Drop(String column) implements Alteration {}

    /** Sets an option; a null value puts back its default. */
    record SetOption(String name, @Nullable String value) implements Alteration {}
}
