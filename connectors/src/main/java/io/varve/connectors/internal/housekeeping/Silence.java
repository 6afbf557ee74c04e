package io.varve.connectors.internal.housekeeping;

import io.varve.connectors.internal.decode.format.Reader;
import io.varve.connectors.internal.source.StatelessSource;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;

/** Emits nothing, and so keeps a job alive until it is cancelled. */
final class Silence extends StatelessSource<String> {
    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<String, SourceSplit> createReader(SourceReaderContext context) {
        return new Reader<>() {
            private final CompletableFuture<Void> never = new CompletableFuture<>();

            @Override
            public void start() {}

            @Override
            public InputStatus pollNext(ReaderOutput<String> output) {
                return InputStatus.NOTHING_AVAILABLE;
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return never;
            }

            @Override
            public void close() {}
        };
    }
}
