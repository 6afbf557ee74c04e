package io.varve.connectors.internal.source;

import io.varve.connectors.internal.rowdata.FlinkTypes;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.Log;
import io.varve.internal.read.Split;
import io.varve.internal.storage.Storages;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/** The rows of one version. */
public final class SnapshotSource
        implements Source<RowData, SnapshotSplit, List<SnapshotSplit>>, ResultTypeQueryable<RowData> {
    private final Scan scan;

    public SnapshotSource(Scan scan) {
        this.scan = scan;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SplitEnumerator<SnapshotSplit, List<SnapshotSplit>> createEnumerator(
            SplitEnumeratorContext<SnapshotSplit> context) {
        List<SnapshotSplit> splits = new ArrayList<>();
        for (Split range : TaskFailures.guard(() -> scan.plan(openLog()))) {
            splits.add(new SnapshotSplit("range-" + splits.size(), range, 0));
        }
        return restoreEnumerator(context, splits);
    }

    @Override
    public SplitEnumerator<SnapshotSplit, List<SnapshotSplit>> restoreEnumerator(
            SplitEnumeratorContext<SnapshotSplit> context, List<SnapshotSplit> pending) {
        return new SplitQueue<>(context, new ArrayDeque<>(pending));
    }

    @Override
    public SourceReader<RowData, SnapshotSplit> createReader(SourceReaderContext context) {
        return TaskFailures.guard(() -> new SnapshotReader(context, openLog(), scan));
    }

    private Log openLog() {
        return Log.open(Storages.open(scan.location()));
    }

    @Override
    public SimpleVersionedSerializer<SnapshotSplit> getSplitSerializer() {
        return new StateSerializer<>(SnapshotSplit::toJson, SnapshotSplit::fromJson);
    }

    @Override
    public SimpleVersionedSerializer<List<SnapshotSplit>> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(
                splits -> new Json()
                        .put(
                                "pending",
                                splits.stream().map(SnapshotSplit::toJson).toList()),
                json -> json.objects("pending", SnapshotSplit::fromJson));
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        return InternalTypeInfo.of(FlinkTypes.rowType(scan.columns()));
    }
}
