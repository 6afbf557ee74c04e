package io.varve.connectors.internal.publish;

import io.varve.connectors.internal.kafka.PublishedTopic;
import io.varve.connectors.internal.source.StatelessSource;
import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives the publisher from the task's thread, and tells the failures that a restart mends from the others. */
final class PublishReader extends StatelessSource.Reader<Void> {
    private static final Logger LOG = LoggerFactory.getLogger(PublishReader.class);

    private final Publication publication;
    private @Nullable Publisher publisher;
    private CompletableFuture<Void> available = CompletableFuture.completedFuture(null);

    PublishReader(Publication publication) {
        this.publication = publication;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Void> output) throws IOException {
        try {
            if (publisher == null) {
                publisher = new Publisher(publication);
            }
            if (publisher.isDone()) {
                return InputStatus.END_OF_INPUT;
            }
            if (publisher.advance()) {
                return InputStatus.MORE_AVAILABLE;
            }
        } catch (VarveException failure) {
            throw announced(TaskFailures.classifyQuietly(failure));
        } catch (KafkaException failure) {
            throw announced(classify(failure));
        }
        available = new CompletableFuture<Void>()
                .completeOnTimeout(null, publication.pollInterval().toMillis(), TimeUnit.MILLISECONDS);
        return InputStatus.NOTHING_AVAILABLE;
    }

    /** Flink restarts the job without a word to whoever runs it. A cancelled task is interrupted, and does not restart. */
    private RuntimeException announced(RuntimeException failure) {
        if (!(failure instanceof SuppressRestartsException)
                && !Thread.currentThread().isInterrupted()) {
            LOG.warn(
                    "Cannot publish to topic {} at {} for now, and will try again: {}",
                    publication.topic(),
                    publication.kafka(),
                    Objects.requireNonNullElse(failure.getCause(), failure).getMessage());
        }
        return failure;
    }

    private RuntimeException classify(KafkaException failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String advice = PublishedTopic.adviceFor(cause);
            if (advice != null) {
                return TaskFailures.forGood(new VarveException(
                        "Cannot publish %s to topic %s: %s %s"
                                .formatted(publication.location(), publication.topic(), cause.getMessage(), advice),
                        failure));
            }
        }
        return failure;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public void start() {}

    @Override
    public void close() {
        if (publisher != null) {
            publisher.close();
        }
    }
}
