package io.varve.connectors.internal.decode;

import io.varve.schema.Partition;
import io.varve.schema.TableDefinition;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The layout that a job gives the tables it makes, unless a table's own settings say otherwise. */
public record NewTableLayout(
        int buckets, List<Partition> partitions, @Nullable String orderBy, Map<String, String> options)
        implements Serializable {
    public static final NewTableLayout DEFAULT =
            new NewTableLayout(TableDefinition.DEFAULT_BUCKETS, List.of(), null, Map.of());

    public NewTableLayout {
        partitions = List.copyOf(partitions);
        options = Map.copyOf(options);
    }
}
