package io.varve.connectors.internal.kafka;

import io.varve.connectors.internal.sink.OffsetListener;
import io.varve.error.VarveException;
import io.varve.internal.log.TopicProgress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies committed offsets to a consumer group, for lag dashboards. Nothing reads them back, so a failure only warns. */
public final class GroupOffsets implements OffsetListener {
    private static final Logger LOG = LoggerFactory.getLogger(GroupOffsets.class);
    private static final Duration LAST_WAIT = Duration.ofSeconds(2);

    private final KafkaAccess kafka;
    private final String group;
    private transient @Nullable Admin admin;
    private transient @Nullable Future<?> last;
    private transient volatile boolean warned;

    public GroupOffsets(KafkaAccess kafka, String group) {
        this.kafka = kafka;
        this.group = group;
    }

    /** Asks for the group at once: a cluster's first such request takes seconds, which the job's end should not pay. */
    @Override
    public void open() {
        try {
            admin = kafka.admin();
            admin.listConsumerGroupOffsets(group);
        } catch (VarveException failure) {
            warn(failure);
        }
    }

    @Override
    public void committed(List<TopicProgress> progress) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (TopicProgress topic : progress) {
            topic.to()
                    .forEach((partition, offset) ->
                            offsets.put(new TopicPartition(topic.topic(), partition), new OffsetAndMetadata(offset)));
        }
        if (admin != null) {
            last = admin.alterConsumerGroupOffsets(group, offsets).all().whenComplete((done, failure) -> warn(failure));
        }
    }

    private void warn(@Nullable Throwable failure) {
        if (failure != null && !warned) {
            LOG.warn(
                    "Consumer group {} does not show this job's offsets; the tables are not affected. {}",
                    group,
                    failure.getMessage());
        }
        warned = failure != null;
    }

    @Override
    public void close() {
        try {
            if (last != null) {
                last.get(LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (ExecutionException | TimeoutException unconfirmed) {
            LOG.debug("Consumer group {} may lack the last offsets.", group, unconfirmed);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        } finally {
            if (admin != null) {
                admin.close(Duration.ZERO);
            }
        }
    }
}
