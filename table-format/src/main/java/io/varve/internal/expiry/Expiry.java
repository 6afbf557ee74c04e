package io.varve.internal.expiry;

import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.encoding.Units;
import io.varve.internal.expiry.StoredFiles.Found;
import io.varve.internal.history.Consumers;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.history.Tags;
import io.varve.internal.history.Versions;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.iceberg.ViewExpiry;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Horizon;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.TemporaryNames;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One round of expiry. It first commits a floor and a fence, then rereads the consumers and tags, commits once more, marks the oldest
 * version, and only then deletes. So whoever pins a version or commits a file at the same time is either seen, or told.
 * A round that dies midway leaves orphans.
 *
 * <p>The expiring commits say which files they replaced. Only a round that searches, as it does by default, also lists the
 * table's folders for orphans.
 */
public final class Expiry {
    /** How long work that is under way has to commit its files, unless a person asks for less. */
    private static final Duration ORPHAN_AGE = Duration.ofDays(1);

    /**
     * What a round deleted, or would delete.
     *
     * @param oldestVersion the oldest version that can be read afterwards
     * @param files the bytes of each, by path
     * @param more whether the round's bounds left work for another
     */
    public record Round(long oldestVersion, Map<String, Long> files, boolean more) {}

    private final Log log;
    private final Storage storage;
    private final Duration retention;
    private final Duration orphanAge;
    private final Instant now;
    private final boolean keepsViewInterval;
    private RecordedVersions recorded = new RecordedVersions();
    private boolean makesRoom;
    private boolean searches = true;
    private @Nullable Instant waiting;
    private boolean keptOtherFiles;

    private Expiry(Log log, Duration retention, Duration orphanAge, boolean keepsViewInterval) {
        this.keepsViewInterval = keepsViewInterval;
        this.log = log;
        this.retention = retention;
        this.orphanAge = orphanAge;
        storage = log.storage();
        now = log.clock().instant();
    }

    /** By the table's own retention. However short that is, writes and compactions have a day to commit. */
    public static Expiry of(Log log) {
        Duration retention = log.latest().options().retention();
        return new Expiry(log, retention, retention.compareTo(ORPHAN_AGE) > 0 ? retention : ORPHAN_AGE, true);
    }

    /** Keeps only this much history. Uncommitted files that are older go too, and their writers start again. */
    public static Expiry retaining(Log log, Duration retention) {
        Units.requireInRange("The retention", retention);
        return new Expiry(log, retention, retention, false);
    }

    /**
     * Lets a round that finds the disk full take a {@link Loan}. That is for a person's request only: if the round is
     * killed then, or a writer takes the room, versions that were about to expire lack files until a later round.
     */
    public Expiry makingRoom() {
        makesRoom = true;
        return this;
    }

    /** Works from the log alone. It lists no data file, so it finds no orphan, and reports only the sizes that the log has. */
    public Expiry withoutSearch() {
        searches = false;
        return this;
    }

    /** Shares a reading of the warehouse's snapshots with the housekeeping of its other tables. */
    Expiry sharing(RecordedVersions shared) {
        recorded = shared;
        return this;
    }

    /** After a round: the time of the oldest change that it left in the history, or null if there is none. */
    @Nullable
    Instant waiting() {
        return waiting;
    }

    /** After a search: whether it met a file that is not live, and that a later search may be able to delete. */
    boolean keptOtherFiles() {
        return keptOtherFiles;
    }

    /** What all the rounds together would delete. It writes nothing. */
    public Round dryRun() {
        try {
            Snapshot latest = log.latest();
            long oldest = log.oldestVersion();
            Plan plan = plan(latest, oldest, expiring(latest, oldest, false), false);
            return new Round(plan.next(), sizes(doomed(plan, plan.next())), false);
        } catch (IOException failure) {
            throw storage.failure("list files", failure);
        }
    }

    public Round run() {
        log.requireWritable();
        while (true) {
            long oldest = log.oldestVersion();
            try {
                return round(oldest);
            } catch (IOException failure) {
                throw storage.failure("expire", failure);
            } catch (VersionExpiredException overtaken) {
                if (log.oldestVersion() == oldest) {
                    throw overtaken;
                }
            }
        }
    }

    /**
     * What a round has found, before it commits.
     *
     * @param next the version at which history is to start
     * @param leftovers the log's files before that version, and old temporary files
     */
    private record Plan(
            Snapshot latest, long oldest, long next, UnneededFiles unneeded, List<Found> leftovers, boolean more) {}

    private Round round(long oldest) throws IOException {
        Snapshot latest = log.latest();
        ExpiringCommits expiring = expiring(latest, oldest, true);
        waiting = expiring.waiting();
        if (!searches && expiring.last() == oldest) {
            return new Round(oldest, Map.of(), false);
        }
        publishView();
        Plan plan = plan(latest, oldest, expiring, true);
        try {
            Round round = plan.next() == oldest && plan.unneeded().files().isEmpty()
                    ? delete(oldest, leftovers(plan, oldest), false)
                    : commitAndDelete(plan);
            if (searches) {
                EmptyBuckets.forget(log, round.oldestVersion());
            }
            return round;
        } catch (IOException | StorageException failure) {
            if (!makesRoom || !Loan.isNeededAfter(failure)) {
                throw failure;
            }
        }
        delete(oldest, leftovers(plan, oldest), false);
        // A failure to give the loan back matters more than what caused it, so it is the one that is thrown.
        Loan loan = new Loan(storage);
        try {
            loan.borrow(plan.unneeded().files(), LogFiles.encodeState(log.at(plan.next())).length);
            Round round = commitAndDelete(plan);
            loan.forgive(plan.unneeded().files());
            // Another round brings the view up to date.
            return new Round(round.oldestVersion(), round.files(), true);
        } finally {
            loan.giveBack();
        }
    }

    private Round commitAndDelete(Plan plan) throws IOException {
        UnneededFiles unneeded = plan.unneeded();
        long fence = unneeded.fence();
        log.commit(base -> Edit.of(Edit.Kind.EXPIRE)
                .horizon(new Horizon(
                        Math.max(base.floor(), plan.next()),
                        Math.max(base.horizon().fence(), fence),
                        base.horizon().replacedAt()))
                .build());
        long next = Math.max(plan.oldest(), Math.min(plan.next(), new Consumers(log).oldestHeld()));
        unneeded.sparePaths(pinnedPaths());
        // A restore may have read a tag that was made and dropped since the first look.
        // It lands before this commit, or reads again.
        Snapshot sealed = log.commit(base -> Edit.of(Edit.Kind.EXPIRE).build()).snapshot();
        unneeded.spareEarlier(next, plan.next());
        unneeded.spareAdded(plan.latest().version() + 1, sealed.version());
        if (next > plan.oldest()) {
            new LogFiles(storage).markOldest(EmptyBuckets.withoutForgotten(log.at(next), sealed));
        }
        publishView();
        return delete(next, doomed(plan, next), plan.more() && next == plan.next());
    }

    /**
     * Lets the view move past what is about to expire. A view that stays behind pins what it shows, so a failure costs
     * only room.
     */
    private void publishView() {
        try {
            Duration pause = keepsViewInterval ? log.cached().options().icebergViewInterval() : Duration.ZERO;
            IcebergView.State view = pause.isZero() ? null : IcebergView.state(log);
            if (view == null || !now.isBefore(view.published().plus(pause))) {
                IcebergView.publish(log);
            }
        } catch (VarveException failure) {
            LoggerFactory.getLogger(Expiry.class)
                    .warn("Expiry goes on, though the Iceberg view is behind. {}", failure.getMessage());
        }
    }

    /** The commits from before the retention that neither a consumer nor the warehouse's snapshot holds. */
    private ExpiringCommits expiring(Snapshot latest, long oldest, boolean bounded) throws IOException {
        long held = Math.min(new Consumers(log).oldestHeld(), recorded.held(log));
        Instant cutoff = retention.isZero() ? Instant.MAX : now.minus(retention);
        return ExpiringCommits.read(
                log,
                oldest,
                latest.version(),
                commit -> commit.version() <= held && !commit.time().isAfter(cutoff),
                bounded);
    }

    private Plan plan(Snapshot latest, long oldest, ExpiringCommits expiring, boolean bounded) throws IOException {
        UnneededFiles unneeded = new UnneededFiles(log, expiring, latest, pinnedPaths(), bounded);
        StoredFiles stored = new StoredFiles(storage, latest.partitions().size());
        List<Found> leftovers = new ArrayList<>();
        Consumer<Found> keepLeftover = file -> {
            if (file.kind() == StoredFiles.Kind.LOG
                    ? file.version() < expiring.last()
                    : isOlder(file, TemporaryNames.LIFE)) {
                leftovers.add(file);
            } else {
                keptOtherFiles |= file.kind() == StoredFiles.Kind.TEMPORARY;
            }
        };
        if (searches) {
            search(stored, latest, oldest, unneeded, keepLeftover);
        } else {
            expiring.replaced()
                    .forEach(file ->
                            unneeded.offer(new Found(StoredFiles.Kind.DATA, file.path(), 0, file.bytes(), 0), false));
            unneeded.spareKeptVersions();
            if (retention.compareTo(LogFiles.DELETED_IN_ORDER) < 0) {
                // Young commits go in order, beginning with those that an earlier round may have left.
                stored.visit(LogFiles.FOLDER, keepLeftover);
            } else {
                leftovers.addAll(logFiles(oldest, expiring.last()));
            }
        }
        leftovers.sort(Comparator.comparingLong(Found::version));
        return new Plan(latest, oldest, expiring.last(), unneeded, leftovers, expiring.more() || unneeded.isFull());
    }

    /** Where the kept history does not reach back to the age of an orphan, the files' own times tell which are that old. */
    private void search(
            StoredFiles stored, Snapshot latest, long oldest, UnneededFiles unneeded, Consumer<Found> others)
            throws IOException {
        OptionalLong byHistory = versionAgo(orphanAge, latest);
        long fence = Math.max(latest.horizon().fence(), byHistory.orElse(0));
        long[] dataFiles = {0};
        stored.visit("", file -> {
            if (file.kind() == StoredFiles.Kind.DATA) {
                dataFiles[0]++;
                unneeded.offer(
                        file,
                        file.version() < fence
                                || (byHistory.isEmpty() && file.version() < oldest && isOlder(file, orphanAge)));
            } else {
                others.accept(file);
            }
        });
        unneeded.spareKeptVersions();
        keptOtherFiles |=
                dataFiles[0] > latest.files().size() + unneeded.files().size();
    }

    private boolean isOlder(Found file, Duration age) {
        return file.modifiedMillis() > 0
                && file.modifiedMillis() < now.minus(age).toEpochMilli();
    }

    /** The files that the log has from its oldest version to below {@code next}. */
    private static List<Found> logFiles(long oldest, long next) {
        List<Found> files = new ArrayList<>();
        files.add(new Found(StoredFiles.Kind.LOG, LogFiles.oldestPath(oldest), oldest, 0, 0));
        for (long version = oldest; version < next; version++) {
            files.add(new Found(StoredFiles.Kind.LOG, LogFiles.commitPath(version), version, 0, 0));
            if (version == oldest || version % LogFiles.STATE_INTERVAL == 0) {
                files.add(new Found(StoredFiles.Kind.LOG, LogFiles.statePath(version), version, 0, 0));
            }
        }
        return files;
    }

    private OptionalLong versionAgo(Duration age, Snapshot latest) {
        return age.isZero()
                ? OptionalLong.of(latest.version())
                : Versions.versionAt(log, now.minus(age)).stream()
                        .map(version -> Math.min(version, latest.version()))
                        .findFirst();
    }

    private Set<String> pinnedPaths() {
        Set<String> paths = new HashSet<>(ViewExpiry.pinnedPaths(storage));
        paths.addAll(new Tags(log).pinnedPaths());
        return paths;
    }

    private List<Found> doomed(Plan plan, long next) {
        return Stream.concat(plan.unneeded().files().stream(), leftovers(plan, next).stream())
                .toList();
    }

    private List<Found> leftovers(Plan plan, long oldest) {
        List<Found> leftovers = new ArrayList<>(plan.leftovers());
        leftovers.removeIf(file -> file.kind() == StoredFiles.Kind.LOG && file.version() >= oldest);
        (searches ? ViewExpiry.unneeded(log, oldest) : ViewExpiry.dropped(log, oldest))
                .forEach((path, bytes) -> leftovers.add(new Found(StoredFiles.Kind.DATA, path, 0, bytes, 0)));
        return leftovers;
    }

    private Round delete(long oldest, List<Found> doomed, boolean more) throws IOException {
        List<String> batch = new ArrayList<>();
        List<String> inOrder = new ArrayList<>();
        for (Found file : doomed) {
            boolean young = file.kind() == StoredFiles.Kind.LOG && LogFiles.isYoung(file.modifiedMillis(), now);
            (young ? inOrder : batch).add(file.path());
        }
        ViewExpiry.delete(storage, batch);
        for (String path : inOrder) {
            storage.delete(path);
        }
        return new Round(oldest, sizes(doomed), more);
    }

    private static Map<String, Long> sizes(List<Found> files) {
        Map<String, Long> sizes = new LinkedHashMap<>();
        files.forEach(file -> sizes.put(file.path(), file.bytes()));
        return sizes;
    }
}
