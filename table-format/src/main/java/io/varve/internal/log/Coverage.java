package io.varve.internal.log;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a topic's mark knows of the messages below its offsets.
 *
 * @param whole whether it has seen them all; if not, a source may have had messages that its trails do not show
 * @param trails for each source table, by partition
 */
public record Coverage(boolean whole, Map<SourceTable, Map<Integer, Trail>> trails) implements Serializable {
    public @Nullable Trail trail(SourceTable source, int partition) {
        return trails.getOrDefault(source, Map.of()).get(partition);
    }

    /** Combines each trail with the one that {@code later} has for the same source and partition. */
    public Coverage merge(Coverage later, BinaryOperator<Trail> combine) {
        Map<SourceTable, Map<Integer, Trail>> merged = new HashMap<>(trails);
        later.trails.forEach((source, changed) -> {
            Map<Integer, Trail> own = new HashMap<>(merged.getOrDefault(source, Map.of()));
            changed.forEach((partition, trail) -> own.merge(partition, trail, combine));
            merged.put(source, own);
        });
        return new Coverage(whole && later.whole, merged);
    }
}
