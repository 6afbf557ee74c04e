package io.varve.internal.warehouse;

import io.varve.internal.history.Restore;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.storage.Storage;
import java.util.HashMap;
import java.util.Map;

/** Says where tables go on from in their topics, and moves them there. */
public final class Positions {
    /** The stored setting that has a topic's brokers. */
    public static final String BROKERS = "brokers";

    /** The stored setting that says which of a topic's many tables this one is. */
    public static final String SOURCE = "source";

    private Positions() {}

    /** The marks of a table's shared topics. Read them before the table, since a mark moves after its tables. */
    public static Map<String, TopicPosition> marks(Log log) {
        Map<String, TopicPosition> marks = new HashMap<>();
        log.cached().topics().forEach((topic, position) -> {
            if (position.settings().containsKey(SOURCE)) {
                Storage mark = Warehouse.around(log.storage()).mark(topic);
                TopicPosition held =
                        Log.exists(mark) ? Log.open(mark).cached().topics().get(topic) : null;
                if (held != null && held.topicId().equals(position.topicId())) {
                    marks.put(topic, held);
                }
            }
        });
        return marks;
    }

    /** Restores a version with its offsets, and takes the marks back as far. The other tables drop what they have. */
    public static Snapshot rewind(Log log, Snapshot target) {
        Map<String, TopicPosition> marks = marks(log);
        Snapshot restored = Restore.to(log, target, Restore.Offsets.REWIND);
        Snapshot before = log.at(restored.version() - 1);
        marks.forEach((topic, held) -> {
            Map<Integer, Long> now =
                    restored.topics().getOrDefault(topic, TopicPosition.NONE).offsets();
            Map<Integer, Long> offsets = new HashMap<>(held.offsets());
            before.topics().getOrDefault(topic, TopicPosition.NONE).offsets().forEach((partition, offset) -> {
                long wanted = now.getOrDefault(partition, 0L);
                if (wanted < offset) {
                    offsets.computeIfPresent(partition, (same, own) -> Math.min(own, wanted));
                }
            });
            Log mark = Log.open(Warehouse.around(log.storage()).mark(topic));
            reset(mark, topic, new TopicPosition(held.topicId(), offsets, "", held.settings()));
        });
        return restored;
    }

    /** Replaces a table's position in a topic. */
    public static void reset(Log log, String topic, TopicPosition position) {
        log.commit(base -> Edit.of(Edit.Kind.OFFSETS).position(topic, position).build());
    }
}
