package io.varve.internal.transactions;

import static java.util.Objects.requireNonNull;

import io.varve.internal.encoding.Json;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A {@link Cut}'s track of each partition, and which of those partitions hold the changes of each source table. */
final class PartitionTracks {
    private final Map<KafkaPartition, PartitionTrack> tracks = new LinkedHashMap<>();

    /** The topics in which each source table has been seen. A table that the job filters out has an empty set. */
    private final Map<String, Set<String>> topicsOfTables = new TreeMap<>();

    /** The source tables that END events count, but that the job does not read. */
    private final Set<String> leftOut = new TreeSet<>();

    /** A cache of {@link #ofTable}. */
    private final Map<String, List<PartitionTrack>> tracksOfTables = new HashMap<>();

    Collection<PartitionTrack> all() {
        return tracks.values();
    }

    PartitionTrack of(KafkaPartition partition) {
        return requireNonNull(tracks.get(partition));
    }

    /** Starts a track at offset 0, unless the partition has one. Returns whether it did. */
    boolean add(KafkaPartition partition) {
        if (tracks.containsKey(partition)) {
            return false;
        }
        tracks.put(partition, new PartitionTrack(partition, 0));
        tracksOfTables.clear();
        return true;
    }

    /** Forgets the partitions that are not among these, and returns whether there were any. */
    boolean retain(Collection<KafkaPartition> partitions) {
        boolean changed = tracks.keySet().retainAll(partitions);
        if (changed) {
            tracksOfTables.clear();
        }
        return changed;
    }

    /** Learns from a message that its table is in this topic, or that the job filters its table out. */
    void noteTable(Stamp stamp, String topic) {
        String table = stamp.table();
        if (stamp.kind() == Stamp.Kind.OTHER) {
            if (topicsOfTables.putIfAbsent(table, new TreeSet<>()) == null) {
                tracksOfTables.remove(table);
                leftOut.add(table);
            }
        } else if (topicsOfTables
                .computeIfAbsent(table, unseen -> new TreeSet<>())
                .add(topic)) {
            tracksOfTables.remove(table);
            leftOut.remove(table);
        }
    }

    /** The partitions of the topics in which a table has been seen, and of those that are named after it. */
    List<PartitionTrack> ofTable(String table) {
        return tracksOfTables.computeIfAbsent(table, this::find);
    }

    private List<PartitionTrack> find(String table) {
        Set<String> seenIn = topicsOfTables.getOrDefault(table, Set.of());
        boolean filteredOut = seenIn.isEmpty() && topicsOfTables.containsKey(table);
        String suffix = "." + table.replaceAll("[^A-Za-z0-9._-]", "_");
        return all().stream()
                .filter(track -> seenIn.contains(track.partition.topic())
                        || (!filteredOut && track.partition.topic().endsWith(suffix)))
                .toList();
    }

    boolean isLeftOut(String table) {
        return leftOut.contains(table);
    }

    /** Records that no topic of the job carries these tables, so that later transactions do not wait for them. */
    void leaveOut(Collection<String> tables) {
        leftOut.addAll(tables);
    }

    /** Adds its fields to the JSON of the cut. */
    Json addTo(Json cut) {
        return cut.put("partitions", all().stream().map(PartitionTrack::toJson).toList())
                .put("tables", topicsOfTables)
                .put("leftOut", leftOut);
    }

    static PartitionTracks fromJson(Json cut) {
        PartitionTracks read = new PartitionTracks();
        cut.objects("partitions", PartitionTrack::fromJson).forEach(track -> read.tracks.put(track.partition, track));
        read.topicsOfTables.putAll(cut.map("tables", (tables, name) -> new TreeSet<>(tables.list(name, String.class))));
        read.leftOut.addAll(cut.list("leftOut", String.class));
        return read;
    }
}
