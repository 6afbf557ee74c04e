package io.varve.internal.warehouse;

import io.varve.internal.encoding.Json;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.FileCodec;
import io.varve.internal.log.OffsetCodec;
import io.varve.internal.log.TopicProgress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What is to be committed to one table: its files in the order of their flushes, and the messages that they hold. */
public record TableWrite(String table, Turn turn, List<DataFile> files, long messages, List<TopicProgress> topics) {
    /** The order of a checkpoint's commits. A crash may fall between any two, and none may hide a later one's loss. */
    public enum Turn {
        /** A table's offsets may pass a message that was quarantined for want of that table. */
        QUARANTINE,
        TABLE,
        /** Reading resumes here, so it moves only once every table has what came before. */
        LOW_WATER
    }

    public TableWrite {
        files = List.copyOf(files);
        topics = List.copyOf(topics);
    }

    public static TableWrite of(String table, List<DataFile> files) {
        return new TableWrite(table, Turn.TABLE, files, 0, List.of());
    }

    /** Whether it does no more than note where some partitions start. */
    public boolean isIdle() {
        return files.isEmpty() && topics.stream().allMatch(topic -> topic.from().equals(topic.to()));
    }

    /** This write and then a later one. */
    public TableWrite plus(TableWrite later) {
        Map<String, TopicProgress> merged = new TreeMap<>();
        Stream.concat(topics.stream(), later.topics.stream())
                .forEach(topic -> merged.merge(topic.topic(), topic, TableWrite::span));
        return new TableWrite(
                table,
                topics.isEmpty() ? later.turn : turn,
                Stream.concat(files.stream(), later.files.stream()).toList(),
                messages + later.messages,
                List.copyOf(merged.values()));
    }

    public Json toJson() {
        return new Json()
                .put("table", table)
                .put("turn", turn.name())
                .put("files", FileCodec.toJson(files))
                .put("messages", messages)
                .put("topics", topics.stream().map(OffsetCodec::toJson).toList());
    }

    public static TableWrite fromJson(Json json) {
        return new TableWrite(
                json.text("table"),
                Turn.valueOf(json.text("turn")),
                json.objects("files", FileCodec::fromJson),
                json.number("messages"),
                json.objects("topics", OffsetCodec::progress));
    }

    private static TopicProgress span(TopicProgress earlier, TopicProgress later) {
        Map<Integer, Long> from = new HashMap<>(later.from());
        from.putAll(earlier.from());
        Map<Integer, Long> to = new HashMap<>(earlier.to());
        to.putAll(later.to());
        return new TopicProgress(later.topic(), later.topicId(), from, to, later.settings());
    }
}
