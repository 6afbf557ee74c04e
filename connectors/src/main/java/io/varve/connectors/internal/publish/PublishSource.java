package io.varve.connectors.internal.publish;

import io.varve.connectors.internal.source.StatelessSource;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** Runs a {@link Publisher} as a Flink task. It emits nothing and has no splits or state. Its parallelism must be 1. */
public final class PublishSource extends StatelessSource<Void> {
    private final Publication publication;

    private PublishSource(Publication publication) {
        this.publication = publication;
    }

    public static void attach(StreamExecutionEnvironment environment, Publication publication) {
        environment
                .fromSource(
                        new PublishSource(publication),
                        WatermarkStrategy.noWatermarks(),
                        "Publish to " + publication.topic(),
                        Types.VOID)
                .uid("varve-publish")
                .setParallelism(1)
                .setMaxParallelism(1)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(1);
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<Void, SourceSplit> createReader(SourceReaderContext context) {
        return new PublishReader(publication);
    }
}
