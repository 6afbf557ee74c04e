package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.housekeeping.HousekeepingOperator;
import io.varve.connectors.internal.housekeeping.Scope;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.internal.log.OpenLogs;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.connector.sink2.SupportsPostCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** The sink: a shuffle by slot, the writers, one aggregator, the committer, and housekeeping behind it. */
public final class ParcelSink
        implements Sink<Parcel>,
                SupportsCommitter<Layer>,
                SupportsPreCommitTopology<Layer, Layer>,
                SupportsPostCommitTopology<Layer> {
    /** A larger buffer saves no work worth having, and its flush holds the stream up for longer. */
    private static final long MAX_BUFFER_BYTES = 256L << 20;

    private final String jobId;
    private final Contract contract;
    private final @Nullable Scope housekeeping;
    private final @Nullable String uid;
    private boolean streaming;

    ParcelSink(String jobId, Contract contract, @Nullable Scope housekeeping, @Nullable String uid) {
        this.jobId = jobId;
        this.contract = contract;
        this.housekeeping = housekeeping;
        this.uid = uid;
    }

    /** Ends a stream of rows and receipts that were read from Kafka. */
    public static void attachToKafka(
            DataStream<Parcel> parcels, OffsetContract contract, String jobId, @Nullable Scope housekeeping) {
        new ParcelSink(jobId, contract, housekeeping, "varve-sink").attach(parcels);
    }

    DataStreamSink<Parcel> attach(DataStream<Parcel> parcels) {
        ReadableConfig config = parcels.getExecutionEnvironment().getConfiguration();
        streaming = config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.STREAMING;
        DataStreamSink<Parcel> sink =
                parcels.partitionCustom(new BySlot(), Parcel::slot).sinkTo(this).name("Varve");
        return uid == null ? sink : sink.uid(uid);
    }

    @Override
    public SinkWriter<Parcel> createWriter(WriterInitContext context) {
        return new ParcelWriter(MAX_BUFFER_BYTES, OpenLogs.sharedBy(jobId), contract::explain)
                .shrinkingOn(context.getMailboxExecutor());
    }

    @Override
    public DataStream<CommittableMessage<Layer>> addPreCommitTopology(DataStream<CommittableMessage<Layer>> parts) {
        return named(
                        parts.global()
                                .transform(
                                        "Aggregate", CommittableMessageTypeInfo.of(LayerCodec::new), new Aggregator())
                                .setParallelism(1)
                                .setMaxParallelism(1),
                        "aggregate")
                .global();
    }

    @Override
    public Committer<Layer> createCommitter(CommitterInitContext context) {
        return new LayerCommitter(contract, LiveJob.of(jobId), housekeeping, context);
    }

    @Override
    public void addPostCommitTopology(DataStream<CommittableMessage<Layer>> committed) {
        if (contract instanceof OffsetContract) {
            named(committed.transform("Guard last commit", Types.VOID, new LastCheckpointGuard()), "last-commit");
        }
        if (housekeeping != null && streaming) {
            DataStream<String> tables = named(committed.flatMap(ParcelSink::tablesOf, Types.STRING), "changed-tables")
                    .name("Changed tables");
            named(HousekeepingOperator.attach(tables, jobId, housekeeping), "housekeeping");
        }
    }

    private static void tablesOf(CommittableMessage<Layer> message, Collector<String> out) {
        if (message instanceof CommittableWithLineage<Layer> layer
                && !layer.getCommittable().last()) {
            layer.getCommittable().writes().forEach(write -> out.collect(write.table()));
        }
    }

    private <T> SingleOutputStreamOperator<T> named(SingleOutputStreamOperator<T> operator, String name) {
        return uid == null ? operator : operator.uid(name);
    }

    @Override
    public SimpleVersionedSerializer<Layer> getWriteResultSerializer() {
        return new LayerCodec();
    }

    @Override
    public SimpleVersionedSerializer<Layer> getCommittableSerializer() {
        return contract.stateCodec();
    }

    private static final class BySlot implements Partitioner<Integer> {
        @Override
        public int partition(Integer slot, int writers) {
            return slot % writers;
        }
    }
}
