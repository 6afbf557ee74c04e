package io.varve.connectors.internal.copy;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.DamagedFileException;
import io.varve.internal.copy.Bandwidth;
import io.varve.internal.copy.FileSender;
import io.varve.internal.copy.Transfer;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.accumulators.LongMaximum;
import org.apache.flink.api.common.accumulators.LongMinimum;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/** Sends the files that its subtask takes from the queue, and tells the client through accumulators. */
final class Worker extends RichMapFunction<Transfer, String> {
    /** Each accumulator's name is one of these and the subtask's index. */
    static final String BYTES = "bytes-";

    static final String START = "start-";
    static final String END = "end-";

    private final Bandwidth bandwidth;
    private final LongCounter bytes = new LongCounter();
    private final LongMinimum startMillis = new LongMinimum();
    private final LongMaximum endMillis = new LongMaximum();
    private transient FileSender sender;

    Worker(Bandwidth bandwidth) {
        this.bandwidth = bandwidth;
    }

    @Override
    public void open(OpenContext context) {
        int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        getRuntimeContext().addAccumulator(BYTES + subtask, bytes);
        getRuntimeContext().addAccumulator(START + subtask, startMillis);
        getRuntimeContext().addAccumulator(END + subtask, endMillis);
        sender = new FileSender(bandwidth, this::pass);
    }

    @Override
    public String map(Transfer file) throws InterruptedException {
        startMillis.add(System.currentTimeMillis());
        Storage target = Storages.open(file.target());
        // The queue takes back all that a failed subtask was ever given, and gives it to anyone.
        if (FileSender.hasArrived(target, file)) {
            bytes.add(file.bytes());
        } else {
            try {
                sender.send(Storages.open(file.source()), target, file);
            } catch (DamagedFileException damaged) {
                throw TaskFailures.forGood(damaged);
            }
        }
        endMillis.add(System.currentTimeMillis());
        return file.path();
    }

    private void pass(int count) throws InterruptedException {
        if (bandwidth.isLimited()) {
            try {
                long waitNanos = ((StreamingRuntimeContext) getRuntimeContext())
                        .getGlobalAggregateManager()
                        .updateGlobalAggregate("varve-copy-bandwidth", count, new Booking(bandwidth));
                TimeUnit.NANOSECONDS.sleep(waitNanos);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        bytes.add((long) count);
    }

    /** Runs on the JobManager, which holds the one {@link Bandwidth} of the job and the clock that it goes by. */
    private record Booking(Bandwidth cap) implements AggregateFunction<Integer, Booking.State, Long> {
        private record State(Bandwidth shared, long lastWaitNanos) {}

        @Override
        public State createAccumulator() {
            return new State(cap, 0);
        }

        @Override
        public State add(Integer bytes, State state) {
            return new State(state.shared, state.shared.book(bytes, System.nanoTime()));
        }

        @Override
        public Long getResult(State state) {
            return state.lastWaitNanos;
        }

        @Override
        public State merge(State one, State other) {
            throw new UnsupportedOperationException("A job has one cap");
        }
    }
}
