package io.varve.connectors.internal.source;

import io.varve.connectors.internal.rowdata.FlinkTypes;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.schema.Column;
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

/** A snapshot and then each commit, as a changelog. The enumerator deals out {@link Lane}s, and readers poll the log. */
public final class FollowSource implements Source<RowData, Lane, FollowEnumerator.State>, ResultTypeQueryable<RowData> {
    private final Following following;
    private final List<Column> columns;

    public FollowSource(Following following, List<Column> columns) {
        this.following = following;
        this.columns = List.copyOf(columns);
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SplitEnumerator<Lane, FollowEnumerator.State> createEnumerator(SplitEnumeratorContext<Lane> context) {
        return TaskFailures.guard(() -> new FollowEnumerator(context, following, null));
    }

    @Override
    public SplitEnumerator<Lane, FollowEnumerator.State> restoreEnumerator(
            SplitEnumeratorContext<Lane> context, FollowEnumerator.State state) {
        return TaskFailures.guard(() -> new FollowEnumerator(context, following, state));
    }

    @Override
    public SourceReader<RowData, Lane> createReader(SourceReaderContext context) {
        return TaskFailures.guard(() -> new FollowReader(context, following, columns));
    }

    @Override
    public SimpleVersionedSerializer<Lane> getSplitSerializer() {
        return new StateSerializer<>(Lane::toJson, Lane::fromJson);
    }

    @Override
    public SimpleVersionedSerializer<FollowEnumerator.State> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(FollowEnumerator.State::toJson, FollowEnumerator.State::fromJson);
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        return InternalTypeInfo.of(FlinkTypes.rowType(columns));
    }
}
