package io.varve.internal.copy;

import static java.util.Objects.requireNonNull;

import io.varve.error.VarveException;
import io.varve.internal.history.Consumers;
import io.varve.internal.history.Tags;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.iceberg.ViewExpiry;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One table's side of a {@link Copy}. Each round calls {@link #inspect}, {@link #begin} and {@link #finish}. */
final class TableCopy {
    private final String name;
    private final Log source;
    private final Storage target;
    private final CopyOptions options;
    private final Pin pin;
    private final Preserver preserver;
    private @Nullable Replica replica;
    private @Nullable Plan plan;

    /** The commit at which the last round left the replica, unless another has begun since. */
    private String finishedAt = "";

    private boolean following;

    TableCopy(String name, Log source, Storage target, CopyOptions options) {
        this.name = name;
        this.source = source;
        this.target = target;
        this.options = options;
        pin = new Pin(source, options.warnings());
        preserver = new Preserver(source.storage(), target, options.warnings());
    }

    Log source() {
        return source;
    }

    Pin pin() {
        return pin;
    }

    /** Refuses a target that is not this table's. Only reads. */
    void inspect() throws IOException {
        // A feature that only writers must know may keep files that this release would leave behind.
        source.requireWritable();
        replica = Replica.inspect(source, target);
        Snapshot head = replica.head();
        following = head != null && head.commitId().equals(finishedAt);
        finishedAt = "";
        plan = null;
    }

    CopyReport.Table dryRun(@Nullable String asOf) throws IOException {
        Replica found = requireNonNull(replica);
        ReplicaRoute route = ReplicaRoute.choose(
                source, found, asOf, version -> version >= source.cached().floor());
        Plan planned = Plan.of(source, found, route, false);
        Map<String, Snapshot> tags = new HashMap<>(planned.oldTags());
        tags.putAll(planned.newTags());
        long cut = found.head() == null ? route.wanted().floor() : cut(Log.open(target), route.wanted());
        Set<String> held = pathsOf(tags.values());
        return report(planned, Removal.plan(target, route, cut, held).dataFiles());
    }

    /** Pins the version, claims the target, and notes there what is about to be sent. */
    List<Transfer> begin(@Nullable String asOf) throws IOException {
        Replica found = requireNonNull(replica);
        ReplicaRoute route = ReplicaRoute.choose(
                source, found, asOf, version -> pin.hold(found.claim().replicaId(), version));
        Plan planned = Plan.of(source, found, route, following);
        plan = planned;
        ReplicaLedger ledger = found.ledger();
        if (!following) {
            ReplicaLedger.Claim claim = ledger.stake(found.claim());
            if (claim == null || !claim.tableId().equals(found.claim().tableId())) {
                throw Replica.refusal(target, "a copy of another table has just begun there");
            }
            ledger.dropParts();
            if (options.preserve()) {
                preserver.guardFolder();
            }
        }
        ledger.add(route.wanted().version(), lengths(planned.lacking()));
        return planned.lacking().stream()
                .map(file -> new Transfer(
                        source.storage().location(), target.location(), file.path(), file.bytes(), file.crc32c()))
                .toList();
    }

    /** The version that the target held when it was inspected, or -1. */
    long replicaVersion() {
        return requireNonNull(replica).version();
    }

    /** Whether the source has this tag and the finished round has not sent it, as when it is of a later version. */
    boolean lacksTag(String tag) {
        Plan sent = requireNonNull(plan);
        return new Tags(source)
                .find(tag)
                .filter(tagged -> !tagged.isSameCommit(
                        sent.newTags().getOrDefault(tag, sent.oldTags().get(tag))))
                .isPresent();
    }

    boolean isStale() {
        return plan != null && plan.isStale(source);
    }

    /** Writes the log and the tags, whose files must all have arrived, and then removes what has expired. */
    CopyReport.Table finish() throws IOException {
        Plan planned = requireNonNull(plan);
        Snapshot wanted = planned.route().wanted();
        SortedMap<String, Long> removed = new TreeMap<>();
        if (!following || !planned.isEmpty()) {
            writeReceipt(planned);
            new LogSender(source, target).send(planned.route());
            writeTags(planned);
            Lineage.writeReceipt(target, Lineage.ORIGIN, List.of(wanted.commitId()));
            removed = tidy(planned);
            if (options.preserve()) {
                preserver.apply(
                        pathsToPreserve(planned),
                        LogFiles.commitPath(source.cached().version()));
            }
        }
        finishedAt = wanted.commitId();
        return report(planned, removed);
    }

    /** Before the log, so that wherever a kill leaves the replica, the source will know it for its own. */
    private void writeReceipt(Plan planned) throws IOException {
        try {
            Lineage.writeReceipt(
                    source.storage(),
                    planned.replica().claim().replicaId(),
                    planned.route().commitIds());
        } catch (IOException failure) {
            if (!Pin.isRefusal(failure)) {
                throw failure;
            }
        }
    }

    private void writeTags(Plan planned) throws IOException {
        for (Map.Entry<String, Snapshot> tag : planned.newTags().entrySet()) {
            Snapshot replaced = planned.oldTags().get(tag.getKey());
            if (replaced != null) {
                options.warnings()
                        .accept("Tag %s of %s moves from version %s to %s, as in the source."
                                .formatted(
                                        tag.getKey(),
                                        target.location(),
                                        replaced.version(),
                                        tag.getValue().version()));
            }
            target.put(Tags.path(tag.getKey()), LogFiles.encodeState(tag.getValue()));
        }
    }

    private SortedMap<String, Long> tidy(Plan planned) throws IOException {
        ReplicaRoute route = planned.route();
        ReplicaLedger ledger = planned.replica().ledger();
        Map<String, Long> unnamed = new HashMap<>(ledger.files(route.wanted().version()));
        // What the log names, the log answers for.
        if (planned.replica().version() < route.wanted().version()) {
            route.files().forEach(file -> unnamed.remove(file.path()));
            ledger.set(route.wanted().version(), unnamed);
        }
        Log copy = Log.open(target);
        Snapshot head = copy.cached();
        try {
            IcebergView.publish(copy);
        } catch (VarveException failure) {
            options.warnings().accept("The copy is whole, but its Iceberg view is behind. " + failure.getMessage());
        }
        // The floor is in the log by now, so a consumer or a tag that comes later than this look is refused.
        Set<String> held = new Tags(copy).pinnedPaths();
        held.addAll(ViewExpiry.pinnedPaths(target));
        Removal removal = Removal.plan(target, ReplicaRoute.jump(head, head), cut(copy, head), held);
        removal.run();
        ViewExpiry.delete(
                target, ViewExpiry.unneeded(copy, copy.oldestVersion()).keySet());
        return removal.dataFiles();
    }

    /** The lowest version that a replica keeps: the floor that it has received, unless its own consumers lag. */
    private static long cut(Log copy, Snapshot head) {
        return Math.min(head.floor(), new Consumers(copy).oldestHeld());
    }

    private Set<String> pathsToPreserve(Plan planned) throws IOException {
        ReplicaRoute route = planned.route();
        Set<String> paths = new HashSet<>(lengths(planned.lacking()).keySet());
        planned.newTags().keySet().forEach(tag -> paths.add(Tags.path(tag)));
        List<String> folders =
                new ArrayList<>(List.of(LogFiles.OLDEST, ReplicaLedger.FOLDER, Lineage.FOLDER, IcebergView.FOLDER));
        if (following) {
            List<Long> versions = new ArrayList<>(
                    List.of(new LogFiles(target).oldest(), route.wanted().version()));
            route.commits().forEach(commit -> versions.add(commit.version()));
            versions.forEach(
                    version -> paths.addAll(List.of(LogFiles.commitPath(version), LogFiles.statePath(version))));
            paths.add(LogFiles.HINT);
        } else {
            paths.addAll(lengths(route.files()).keySet());
            folders.add(LogFiles.FOLDER);
        }
        for (String folder : folders) {
            target.list(folder).stream()
                    .filter(entry -> !entry.folder())
                    .forEach(entry -> paths.add(folder + "/" + entry.name()));
        }
        return paths;
    }

    private CopyReport.Table report(Plan planned, SortedMap<String, Long> removed) {
        return new CopyReport.Table(
                name,
                planned.replica().version(),
                planned.route().wanted().version(),
                lengths(planned.lacking()),
                removed);
    }

    private static Set<String> pathsOf(Collection<Snapshot> snapshots) {
        Set<String> paths = new HashSet<>();
        snapshots.forEach(snapshot -> snapshot.files().forEach(file -> paths.add(file.path())));
        return paths;
    }

    private static SortedMap<String, Long> lengths(Collection<DataFile> files) {
        SortedMap<String, Long> lengths = new TreeMap<>();
        files.forEach(file -> lengths.put(file.path(), file.bytes()));
        return lengths;
    }
}
