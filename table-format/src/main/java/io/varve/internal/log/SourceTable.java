package io.varve.internal.log;

import java.io.Serializable;
import java.util.regex.Pattern;

/**
 * A table of the source database.
 *
 * @param qualifier what precedes the name: the rest of the topic, or the database and schema; may be empty
 */
public record SourceTable(String qualifier, String name) implements Serializable {
    /**
     * How many sources a reader or a mark remembers. It is far more than a database has tables, and bounds their size if
     * garbled messages keep naming new ones.
     */
    public static final int MOST_REMEMBERED = 20_000;

    private static final Pattern SHARD_SUFFIX = Pattern.compile("_default|\\D*+\\d.*");

    /** The table that a topic such as {@code shop.public.orders}, or any other dotted name, stands for. */
    public static SourceTable of(String dottedName) {
        int dot = dottedName.lastIndexOf('.');
        return dot <= 0 || dot == dottedName.length() - 1
                ? new SourceTable("", dottedName)
                : new SourceTable(dottedName.substring(0, dot), dottedName.substring(dot + 1));
    }

    public String qualifiedName() {
        return qualifier.isEmpty() ? name : qualifier + "." + name;
    }

    /** Whether a table is named like a partition or shard of this one, as {@code orders_2026} is of {@code orders}. */
    public boolean hasShard(String table) {
        return table.startsWith(name)
                && SHARD_SUFFIX.matcher(table.substring(name.length())).matches();
    }

    /** Whether the whole name matches, bare or with any number of its qualifiers. */
    public boolean matches(Pattern pattern) {
        String whole = qualifiedName();
        int from = 0;
        while (!pattern.matcher(whole.substring(from)).matches()) {
            from = whole.indexOf('.', from) + 1;
            if (from == 0 || from > whole.length() - name.length()) {
                return false;
            }
        }
        return true;
    }

    @Override
    public String toString() {
        return qualifiedName();
    }
}
