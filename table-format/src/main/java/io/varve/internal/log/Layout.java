package io.varve.internal.log;

import io.varve.internal.change.PartitionField;
import java.util.List;

/**
 * What identifies a table and places its keys.
 *
 * @param writerFeatures what a program must know to change the table, beyond what it must know to read it
 */
public record Layout(
        String tableId,
        List<PartitionField> partitions,
        int bucketCount,
        List<String> readerFeatures,
        List<String> writerFeatures) {
    public Layout {
        partitions = List.copyOf(partitions);
        readerFeatures = List.copyOf(readerFeatures);
        writerFeatures = List.copyOf(writerFeatures);
    }
}
