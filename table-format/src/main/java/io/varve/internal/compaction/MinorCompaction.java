package io.varve.internal.compaction;

import io.varve.internal.change.KeyRange;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.delta.RunWriter;
import io.varve.internal.log.DataFile;
import io.varve.internal.merge.Runs;
import java.util.List;

/** Merges neighbouring delta runs into one, which takes their place in the order of writes. */
final class MinorCompaction {
    private MinorCompaction() {}

    static CompactionResult run(Compaction compaction, ReadContext context, NewFiles target) {
        List<DataFile> inputs = compaction.files().deltas();
        DataFile.Run first = inputs.get(0).run();
        DataFile.Run merged = new DataFile.Run(
                first.firstVersion(),
                first.ordinal(),
                inputs.get(inputs.size() - 1).run().lastVersion(),
                first.firstMillis());
        RunWriter writer = new RunWriter(target, DataFile.Kind.DELTA, compaction.bucket(), context.layout());
        try (Runs runs = new Runs(context, compaction.files(), KeyRange.ALL)) {
            runs.merge().writeTo(writer, context.layout(), KeyRange.ALL);
        }
        return new CompactionResult(
                compaction,
                writer.finish().stream().map(file -> file.inRun(merged)).toList(),
                List.of(),
                true);
    }
}
