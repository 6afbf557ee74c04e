package io.varve.internal.compaction;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.change.Bucket;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.FileCodec;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.log.Log;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/**
 * A major compaction whose {@link Parts} other workers may take. The workers have no connection to each other, so they
 * meet in the bucket's folder:
 *
 * <ol>
 *   <li>The owner writes an offer, which gives the version and the key ranges.
 *   <li>Every worker, the owner too, claims a part with a put-if-absent, runs it, and goes on to the next.
 *   <li>A helper writes a report of the files that it made.
 *   <li>The owner runs whatever has no report, and it alone commits the results.
 * </ol>
 *
 * <p>These notes only save work. If one is lost, or a helper dies, a part is run twice and one result becomes orphans.
 * The notes have temporary names, so expiry deletes those that a crash leaves. An instance is the owner's, and is not
 * thread-safe.
 */
public final class SharedMajor {
    private record Offer(String id, long version, long rewriteBefore, List<byte[]> cuts) {
        Json toJson() {
            return new Json()
                    .put("id", id)
                    .put("version", version)
                    .put("rewriteBefore", rewriteBefore)
                    .put(
                            "cuts",
                            cuts.stream().map(cut -> new Json().put("key", cut)).toList());
        }

        static Offer of(Json json) {
            return new Offer(
                    json.text("id"),
                    json.number("version"),
                    json.number("rewriteBefore"),
                    json.objects("cuts", cut -> cut.bytes("key")));
        }
    }

    private final Log log;
    private final Offer offer;
    private final List<Compaction> parts;
    private final Map<Integer, CompactionResult> results = new TreeMap<>();

    private SharedMajor(Log log, Offer offer, List<Compaction> parts) {
        this.log = log;
        this.offer = offer;
        this.parts = parts;
    }

    /**
     * Offers the parts of one compaction, and runs those that no helper takes.
     *
     * @param pause called while reports are outstanding; it waits a little, or returns false to give up on them
     * @return a result for each part, for {@link Compactor#commit}
     */
    public static List<CompactionResult> run(Log log, List<Compaction> parts, BooleanSupplier pause) {
        Compaction first = parts.get(0);
        List<byte[]> cuts =
                parts.stream().skip(1).map(part -> part.range().lower()).toList();
        SharedMajor major = new SharedMajor(
                log, new Offer(log.newId().toString(), first.version(), first.rewriteBefore(), cuts), parts);
        try {
            major.lead(pause);
            return List.copyOf(major.results.values());
        } catch (IOException failure) {
            throw major.abandon(failure(log, first.bucket(), failure));
        } catch (RuntimeException failure) {
            throw major.abandon(failure);
        }
    }

    private void lead(BooleanSupplier pause) throws IOException {
        log.storage().put(offerPath(bucket()), offer.toJson().toBytes());
        for (int part = 0; part < parts.size(); part++) {
            if (part == 0 || claim(part)) {
                results.put(part, Compactor.run(log, parts.get(part)));
            }
        }
        boolean waiting = true;
        while (waiting) {
            waiting = !collectReports() && pause.getAsBoolean();
        }
        for (int part = 0; part < parts.size(); part++) {
            CompactionResult result = results.get(part);
            if (result == null || !result.finished()) {
                results.put(part, Compactor.run(log, parts.get(part)));
            }
        }
        withdraw();
    }

    /** Returns whether every part has a result. */
    private boolean collectReports() throws IOException {
        for (int part = 0; part < parts.size(); part++) {
            if (results.containsKey(part)) {
                continue;
            }
            Compaction work = parts.get(part);
            CompactionResult reported = JsonFiles.read(
                    log.storage(),
                    notePath("report", part),
                    json -> new CompactionResult(
                            work,
                            json.objects("written", FileCodec::fromJson),
                            json.objects("rewritten", FileCodec::fromJson),
                            json.flag("finished")));
            if (reported != null) {
                results.put(part, reported);
            }
        }
        return results.size() == parts.size();
    }

    /** Deletes the files of a compaction that failed, as far as they are known, or retries would fill the disk. */
    private RuntimeException abandon(RuntimeException failure) {
        try {
            collectReports();
            withdraw();
        } catch (IOException | VarveException alsoFailed) {
            failure.addSuppressed(alsoFailed);
        }
        Compactor.abandon(
                log,
                results.values().stream()
                        .flatMap(result -> result.written().stream())
                        .toList(),
                failure);
        return failure;
    }

    private void withdraw() throws IOException {
        if (isOpen()) {
            log.storage().delete(offerPath(bucket()));
        }
        for (int part = 1; part < parts.size(); part++) {
            log.storage().delete(notePath("claim", part));
            log.storage().delete(notePath("report", part));
        }
    }

    /**
     * Runs one part of the compaction that is on offer in a bucket, and reports it to the owner.
     *
     * @return false if there was none to take
     */
    public static boolean help(Log log, Bucket bucket) {
        try {
            Offer offer = JsonFiles.read(log.storage(), offerPath(bucket), Offer::of);
            if (offer == null || offer.version > log.latest().version()) {
                return false;
            }
            BucketFiles files = log.at(offer.version).files(bucket);
            Compaction whole = new Compaction(Compaction.Kind.MAJOR, bucket, offer.version, files, offer.rewriteBefore);
            return whole.appliesTo(log.cached()) && new SharedMajor(log, offer, Parts.at(whole, offer.cuts)).takePart();
        } catch (VersionExpiredException stale) {
            return false;
        } catch (IOException failure) {
            throw failure(log, bucket, failure);
        }
    }

    /** Helpers start from the last part, and the owner from the first. */
    private boolean takePart() throws IOException {
        for (int part = parts.size() - 1; part > 0; part--) {
            if (!claim(part)) {
                continue;
            }
            CompactionResult result = CompactionResult.unfinished(parts.get(part));
            try {
                if (isOpen()) {
                    result = Compactor.run(log, parts.get(part));
                }
            } finally {
                report(part, result);
            }
            return true;
        }
        return false;
    }

    private void report(int part, CompactionResult result) throws IOException {
        Json report = new Json()
                .put("written", FileCodec.toJson(result.written()))
                .put("rewritten", FileCodec.toJson(result.rewritten()))
                .put("finished", result.finished());
        log.storage().put(notePath("report", part), report.toBytes());
        // The part's data files are not deleted, since the owner may have read the report just before it withdrew the
        // offer.
        if (!isOpen()) {
            log.storage().delete(notePath("report", part));
            log.storage().delete(notePath("claim", part));
        }
    }

    private boolean isOpen() throws IOException {
        return offer.id.equals(JsonFiles.read(log.storage(), offerPath(bucket()), json -> json.text("id")));
    }

    private boolean claim(int part) throws IOException {
        return log.storage()
                .putIfAbsent(
                        notePath("claim", part),
                        new Json().put("id", log.newId().toString()).toBytes());
    }

    private Bucket bucket() {
        return parts.get(0).bucket();
    }

    private String notePath(String kind, int part) {
        return temporaryPath(bucket(), offer.id + " " + kind + " " + part);
    }

    private static String offerPath(Bucket bucket) {
        return temporaryPath(bucket, "offer");
    }

    /** Every worker derives the same path from the same purpose. */
    private static String temporaryPath(Bucket bucket, String purpose) {
        return bucket.folder() + "/.varve-" + UUID.nameUUIDFromBytes(purpose.getBytes(StandardCharsets.UTF_8)) + ".tmp";
    }

    private static StorageException failure(Log log, Bucket bucket, IOException cause) {
        return log.storage().failure("share the compaction of " + bucket.folder(), cause);
    }
}
