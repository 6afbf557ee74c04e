package io.varve.jobs.ingest;

import io.varve.connectors.internal.supervision.LiveJob;
import io.varve.jobs.console.Amounts;
import io.varve.jobs.console.ProgressLine;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The line that shows how an ingest job is doing. Each call measures the rate since the one before. */
final class IngestProgress implements Consumer<ProgressLine> {
    private static final int NAMED_TABLES = 3;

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
        line.show("%s, %s a second, lag %s, %s%s%s%s%s"
                .formatted(
                        Amounts.count(read, "message"),
                        Amounts.number(rate),
                        Amounts.number(job.lag()),
                        commit == null
                                ? "no commit yet"
                                : "last commit " + Amounts.roughly(Duration.between(commit, Instant.now())) + " ago",
                        job.rejected() == 0 ? "" : ", " + Amounts.count(job.rejected(), "reject"),
                        named("rejects in", job.rejecting()),
                        named("PAUSED:", job.paused()),
                        job.restarts() == 0 ? "" : ", " + Amounts.count(job.restarts(), "restart")));
    }

    /** Names the first few tables of a set, so that a lag of 0 is not read as "all is well". */
    private static String named(String label, Set<String> locations) {
        String names = locations.stream()
                .map(location -> location.substring(location.lastIndexOf('/') + 1))
                .sorted()
                .limit(NAMED_TABLES)
                .collect(Collectors.joining(" "));
        int more = locations.size() - NAMED_TABLES;
        return locations.isEmpty() ? "" : ", %s %s%s".formatted(label, names, more > 0 ? " and " + more + " more" : "");
    }
}
