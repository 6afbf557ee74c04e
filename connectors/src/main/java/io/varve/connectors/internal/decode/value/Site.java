package io.varve.connectors.internal.decode.value;

import io.varve.connectors.internal.decode.scan.Input;
import io.varve.internal.log.TableRules;
import io.varve.schema.Alteration;
import java.util.ArrayList;
import java.util.List;

/**
 * A place in a table's schema for which converters are being made.
 *
 * @param growth collects, for the whole row, what the feed's schema has and the table's lacks
 */
record Site(Input input, Rules rules, List<String> path, List<Alteration> growth) {
    Site child(String name) {
        List<String> longer = new ArrayList<>(path);
        longer.add(name);
        return new Site(input, rules, List.copyOf(longer), growth);
    }

    /** The table's rules are about its own columns, and not about the fields inside them. */
    TableRules table() {
        return path.isEmpty() ? rules.table() : TableRules.NONE;
    }

    @Override
    public String toString() {
        return String.join(".", path);
    }
}
