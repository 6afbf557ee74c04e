package io.varve.jobs.ingest;

import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.jobs.console.Amounts;
import io.varve.jobs.console.ProgressLine;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;

/** The line that shows how an ingest job is doing. Each call measures the rate since the one before. */
final class IngestProgress implements Consumer<ProgressLine> {
    private final LiveJob job;
    private long lastRead;
    private long lastNanos = System.nanoTime();

    IngestProgress(LiveJob job) {
        this.job = job;
    }

    @Override
    public void accept(ProgressLine line) {
        long read = job.read();
        long nanos = System.nanoTime();
        long rate = Math.round((read - lastRead) * 1e9 / Math.max(1, nanos - lastNanos));
        lastRead = read;
        lastNanos = nanos;
        Instant commit = job.lastCommit();
        line.show("%s, %s a second, lag %s, %s%s%s"
                .formatted(
                        Amounts.count(read, "message"),
                        Amounts.number(rate),
                        Amounts.number(job.lag()),
                        commit == null
                                ? "no commit yet"
                                : "last commit " + Amounts.roughly(Duration.between(commit, Instant.now())) + " ago",
                        job.rejected() == 0 ? "" : ", " + Amounts.count(job.rejected(), "reject"),
                        job.restarts() == 0 ? "" : ", " + Amounts.count(job.restarts(), "restart")));
    }
}
