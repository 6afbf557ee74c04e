package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.sink.Parcel;
import io.varve.connectors.internal.source.StatelessSource;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;

/** Kafka as parcels. It keeps no position in Flink's state: each start and each failover reads it from the tables. */
final class FeedSource extends StatelessSource<Parcel> {
    private final Ingestion ingestion;

    FeedSource(Ingestion ingestion) {
        this.ingestion = ingestion;
    }

    @Override
    public Boundedness getBoundedness() {
        return ingestion.untilCaughtUp() ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<Parcel, SourceSplit> createReader(SourceReaderContext context) {
        return new FeedReader(ingestion, context);
    }
}
