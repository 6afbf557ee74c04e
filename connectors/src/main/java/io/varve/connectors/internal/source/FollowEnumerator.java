package io.varve.connectors.internal.source;

import io.varve.connectors.internal.supervision.TaskFailures;
import io.varve.error.VarveException;
import io.varve.internal.encoding.Json;
import io.varve.internal.history.Consumers;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.jspecify.annotations.Nullable;

/** Deals the lanes out once, and moves the consumer. After that Flink moves lanes between readers with their state. */
final class FollowEnumerator implements SplitEnumerator<Lane, FollowEnumerator.State> {
    /** The lanes that no reader has yet. */
    record State(List<Lane> unassigned) {
        Json toJson() {
            return new Json()
                    .put("unassigned", unassigned.stream().map(Lane::toJson).toList());
        }

        static State fromJson(Json json) {
            return new State(json.objects("unassigned", Lane::fromJson));
        }
    }

    /** Where a reader's lanes stand in a checkpoint. It is sent before the reader acknowledges that checkpoint. */
    record Reached(long checkpointId, List<Lane> lanes) implements SourceEvent {}

    private final SplitEnumeratorContext<Lane> context;
    private final Consumers consumers;
    private final @Nullable String consumer;
    private final List<Lane> unassigned;
    private final NavigableMap<Long, Map<Integer, Lane>> reached = new TreeMap<>();

    FollowEnumerator(SplitEnumeratorContext<Lane> context, Following following, @Nullable State restored) {
        this.context = context;
        Log log = Log.open(Storages.open(following.location()));
        consumers = new Consumers(log);
        consumer = following.consumer();
        unassigned = new ArrayList<>(
                restored != null
                        ? restored.unassigned
                        : Lanes.start(log, consumer, following.fromVersion(), Lanes.count(log.cached())));
    }

    @Override
    public void start() {}

    @Override
    public void addReader(int subtask) {
        List<Lane> lanes = unassigned.stream()
                .filter(lane -> lane.index() % context.currentParallelism() == subtask)
                .toList();
        if (!lanes.isEmpty()) {
            unassigned.removeAll(lanes);
            context.assignSplits(new SplitsAssignment<>(Map.of(subtask, new ArrayList<>(lanes))));
        }
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {}

    @Override
    public void addSplitsBack(List<Lane> lanes, int subtask) {
        unassigned.addAll(lanes);
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof Reached report) {
            Map<Integer, Lane> lanes = reached.computeIfAbsent(report.checkpointId, id -> new HashMap<>());
            report.lanes.forEach(lane -> lanes.put(lane.index(), lane));
        }
    }

    @Override
    public State snapshotState(long checkpointId) {
        return new State(List.copyOf(unassigned));
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        Collection<Lane> lanes = reached.getOrDefault(checkpointId, Map.of()).values();
        reached.headMap(checkpointId, true).clear();
        if (consumer != null
                && !lanes.isEmpty()
                && lanes.size() == lanes.iterator().next().count()) {
            try {
                Lanes.moveConsumer(consumers, consumer, lanes);
            } catch (VarveException failure) {
                throw TaskFailures.classifyQuietly(failure);
            }
        }
    }

    @Override
    public void notifyCheckpointAborted(long checkpointId) {
        reached.remove(checkpointId);
    }

    @Override
    public void close() {}
}
