package io.varve.connectors.internal.sink;

import io.varve.connectors.internal.housekeeping.Scope;
import io.varve.connectors.internal.rowdata.ChangeEncoder;
import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.error.ConflictException;
import io.varve.error.InvalidInputException;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** Writes a stream that is not from Kafka to a table, with a commit at each checkpoint and at the end of input. */
public final class StreamWrite {
    /** Where only the scheduler will know the count of writers. Slots beyond that count go round again. */
    private static final int SLOTS_IF_UNKNOWN = 64;

    private final String table;
    private final int schemaId;
    private @Nullable Long readVersion;
    private boolean overwrite;
    private boolean housekeeping = true;
    private @Nullable Integer parallelism;
    private @Nullable String uid;

    /** {@code table} is the location that the table's storage gives, which is the same in every task. */
    public StreamWrite(String table, int schemaId) {
        this.table = table;
        this.schemaId = schemaId;
    }

    /** Fails the job with a {@link ConflictException} if a write after {@code version} touched the same keys. */
    public void readAt(long version) {
        readVersion = version;
    }

    /** Replaces all the table's rows. */
    public void overwrite() {
        overwrite = true;
    }

    public void skipHousekeeping() {
        housekeeping = false;
    }

    public void parallelism(int writers) {
        parallelism = writers;
    }

    public void uid(String prefix) {
        uid = prefix;
    }

    /** Encodes in the input's own subtasks, so the changes of a key keep their order if one subtask sends them all. */
    public <T> DataStreamSink<?> attach(DataStream<T> input, ChangeEncoder<T> encoder) {
        StreamExecutionEnvironment env = input.getExecutionEnvironment();
        if ((overwrite || readVersion != null)
                && env.getCheckpointConfig().isCheckpointingEnabled()
                && env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH) {
            throw new InvalidInputException("An overwrite, UPDATE or DELETE of " + table
                    + " is one commit, so it cannot run with checkpoints. Run it in batch mode.");
        }
        int writers = parallelism == null ? env.getParallelism() : parallelism;
        SingleOutputStreamOperator<Parcel> parcels = input.transform(
                "Encode",
                ParcelType.INSTANCE,
                new PackOperator<>(table, schemaId, encoder, writers > 0 ? writers : SLOTS_IF_UNKNOWN));
        parcels.getTransformation()
                .setParallelism(
                        input.getParallelism(), input.getTransformation().isParallelismConfigured());
        if (uid != null) {
            parcels.uid(uid + "-encode");
        }
        DataStreamSink<?> sink = new ParcelSink(
                        LiveJob.newId(),
                        new CheckpointContract(table, readVersion, overwrite),
                        housekeeping ? Scope.of(table) : null,
                        uid)
                .attach(parcels);
        return parallelism == null ? sink : sink.setParallelism(parallelism);
    }
}
