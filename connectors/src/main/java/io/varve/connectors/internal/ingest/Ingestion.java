package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.decode.OnError;
import io.varve.connectors.internal.housekeeping.Scope;
import io.varve.connectors.internal.housekeeping.Service;
import io.varve.connectors.internal.kafka.Brokers;
import io.varve.connectors.internal.kafka.GroupOffsets;
import io.varve.connectors.internal.kafka.KafkaAccess;
import io.varve.connectors.internal.kafka.Subscription;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.connectors.internal.sink.OffsetContract;
import io.varve.connectors.internal.sink.Parcel;
import io.varve.connectors.internal.sink.ParcelSink;
import io.varve.connectors.internal.sink.ParcelType;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.CutNote;
import io.varve.internal.warehouse.JobSnapshots;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Warehouse;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.CheckpointConfig;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One ingest job.
 *
 * @param jobId from {@link LiveJob#newId}
 * @param untilCaughtUp whether it ends where the topics ended at its start
 * @param transactions Debezium's transaction topic, if only whole transactions are to be committed
 * @param quietInterval how long the changes of a table that gets few may wait; zero for no longer than any others
 */
public record Ingestion(
        String jobId,
        KafkaAccess kafka,
        Subscription subscription,
        Target target,
        DecoderSettings decoder,
        OnError onError,
        boolean untilCaughtUp,
        boolean housekeeping,
        @Nullable String transactions,
        Duration quietInterval)
        implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(Ingestion.class);

    public Ingestion {
        if (transactions != null && !quietInterval.isZero()) {
            throw new InvalidInputException("--quiet-commit-interval cannot go with --transactions, which commits all"
                    + " the tables of a transaction together. Give a longer --checkpoint-interval instead.");
        }
        if (transactions != null && !(target instanceof Target.ManyTables)) {
            throw new InvalidInputException("--transactions needs --warehouse, where it keeps its place.");
        }
        if (transactions != null && !decoder.format().isDebezium()) {
            throw new InvalidInputException("--transactions needs --format debezium-json or debezium-avro, since only"
                    + " Debezium's whole envelopes name their transaction.");
        }
    }

    /** The decoder's part of the settings that a table keeps with a topic's offsets. */
    public static DecoderSettings storedDecoder(Map<String, String> stored) {
        Map<String, String> own = new HashMap<>(stored);
        own.keySet().removeAll(Set.of(Positions.BROKERS, Positions.SOURCE));
        return DecoderSettings.fromMap(own);
    }

    /** Refuses, before any Flink starts, what could only fail there. */
    public void check() {
        decoder.requireComplete();
        Storage place = target.storage();
        if (Log.exists(place)) {
            if (target instanceof Target.ManyTables) {
                throw new InvalidInputException(
                        "%s is a table, not a warehouse. Give it with --table.".formatted(place.location()));
            }
            Log.open(place).requireWritable();
        }
    }

    /** The same, for the brokers, the login and the topics. */
    public void checkTopics() {
        try (Brokers brokers = new Brokers(kafka)) {
            if (topics(brokers).isEmpty()) {
                String none = "No topic at %s matches %s; a pattern must match the whole name."
                        .formatted(kafka, subscription);
                if (untilCaughtUp) {
                    throw new InvalidInputException(none);
                }
                LOG.warn("{} The job waits for one.", none);
            }
            if (transactions != null && brokers.describe(List.of(transactions)).isEmpty()) {
                if (untilCaughtUp) {
                    throw new InvalidInputException(CutReasons.missingTopic(transactions));
                }
                LOG.warn("{} The job waits for it.", CutReasons.missingTopic(transactions));
            }
        }
    }

    /** The topics to read now, which leaves out those of excluded tables, and the transaction topic. */
    List<Topic> topics(Brokers brokers) {
        List<Topic> all = subscription.resolve(brokers).stream()
                .filter(topic -> !topic.name().equals(transactions))
                .toList();
        if (target instanceof Target.ManyTables many && !sharesTopics()) {
            List<Topic> included = all.stream()
                    .filter(topic -> decoder.includes(SourceTable.of(topic.name())))
                    .toList();
            many.requireRoomFor(included.size());
            return included;
        }
        return all;
    }

    /** Whether one topic may feed many tables, and so needs a mark. */
    boolean sharesTopics() {
        return target instanceof Target.ManyTables && decoder.namesTables();
    }

    /** Whether a table of the warehouse has been fed from a topic and a source that this job takes. */
    boolean feeds(Snapshot table) {
        return table.topics().entrySet().stream()
                .anyMatch(topic -> subscription.test(topic.getKey())
                        && decoder.includes(Positions.sourceOf(topic.getKey(), topic.getValue())));
    }

    /** What records the warehouse's snapshots. A job of one table has none. */
    Optional<JobSnapshots> snapshots() {
        return target instanceof Target.ManyTables
                ? Optional.of(new JobSnapshots(new Warehouse(target.storage()), transactions != null))
                : Optional.empty();
    }

    /** For a job without {@code --transactions}, which goes past whatever an earlier one with it was waiting for. */
    void supersedeCutNotes() {
        if (target instanceof Target.ManyTables) {
            CutNote.supersede(new Warehouse(target.storage()), null, subscription);
        }
    }

    /** What a reader is to throw for a failure. */
    RuntimeException refilling(VarveException failure) {
        return OffsetContract.afterDrop(failure, target instanceof Target.ManyTables);
    }

    /** Adds the whole pipeline to {@code env}. */
    public void addTo(StreamExecutionEnvironment env) {
        addTo(env, null);
    }

    /** The same, with a service for the housekeeping operator to run. */
    public void addTo(StreamExecutionEnvironment env, @Nullable Service service) {
        requireAlignedCheckpoints(env);
        // The sink takes a checkpoint that overtakes the last one as a sign that a notification was lost.
        if (env.getCheckpointConfig().getMaxConcurrentCheckpoints() != 1) {
            env.getCheckpointConfig().setMaxConcurrentCheckpoints(1);
        }
        SingleOutputStreamOperator<Parcel> parcels = env.fromSource(
                        new FeedSource(this, env.getParallelism()),
                        WatermarkStrategy.noWatermarks(),
                        "Kafka",
                        ParcelType.INSTANCE)
                .uid("varve-kafka");
        if (transactions != null) {
            // A barrier must find every partition at the same cut, so one reader has them all.
            parcels.setParallelism(1);
        }
        String location = target.location();
        String group = kafka.properties()
                .getOrDefault("group.id", "varve-" + location.substring(location.lastIndexOf('/') + 1));

        ParcelSink.attachToKafka(
                parcels,
                new OffsetContract(
                        jobId,
                        new GroupOffsets(kafka, group),
                        new EventThread(this),
                        target instanceof Target.ManyTables),
                jobId,
                housekeeping ? new Scope(location, subscription, service) : null);
    }

    private static void requireAlignedCheckpoints(StreamExecutionEnvironment env) {
        CheckpointConfig checkpoints = env.getCheckpointConfig();
        String wrong = null;
        if (env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.STREAMING) {
            wrong = "in batch mode. Set execution.runtime-mode=streaming, and use --until-caught-up";
        } else if (!checkpoints.isCheckpointingEnabled()) {
            wrong = "without checkpoints. Give --checkpoint-interval";
        } else if (checkpoints.isUnalignedCheckpointsEnabled()) {
            wrong = "with unaligned checkpoints. Set execution.checkpointing.unaligned.enabled=false";
        } else if (checkpoints.getCheckpointingConsistencyMode() != CheckpointingMode.EXACTLY_ONCE) {
            wrong = "with at-least-once checkpoints. Set execution.checkpointing.mode=EXACTLY_ONCE";
        } else if (!env.getConfiguration().get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
            wrong = "without a last checkpoint. Set execution.checkpointing.checkpoints-after-tasks-finish=true";
        }
        if (wrong != null) {
            throw new InvalidInputException(
                    "A commit's rows and offsets must be cut at one point, so ingest cannot run " + wrong + ".");
        }
    }
}
