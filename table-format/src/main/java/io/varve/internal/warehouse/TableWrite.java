package io.varve.internal.warehouse;

import static java.util.Objects.requireNonNullElse;

import io.varve.internal.encoding.Json;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.FileCodec;
import io.varve.internal.log.Notice;
import io.varve.internal.log.OffsetCodec;
import io.varve.internal.log.TopicProgress;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What is to be committed to one table: its files in the order of their flushes, and the messages that they hold.
 *
 * @param tableId the id of the table whose offsets the reader went on from; empty if the write has no offsets
 */
public record TableWrite(
        String table,
        String tableId,
        Turn turn,
        List<DataFile> files,
        long messages,
        List<TopicProgress> topics,
        List<Notice> notices) {
    /**
     * The order of a checkpoint's commits. A crash may fall between any two, so no commit may claim messages that only
     * a later commit stores.
     */
    public enum Turn {
        /** First, because a table's offsets may pass a message that was quarantined before the table existed. */
        QUARANTINE,
        TABLE,
        /** Last, because a mark says that the tables have dealt with their messages. */
        MARK
    }

    public TableWrite {
        files = List.copyOf(files);
        topics = List.copyOf(topics);
        notices = List.copyOf(notices);
    }

    public static TableWrite of(String table, List<DataFile> files) {
        return new TableWrite(table, "", Turn.TABLE, files, 0, List.of(), List.of());
    }

    /** Whether it does no more than note where some partitions start. */
    public boolean isIdle() {
        return files.isEmpty() && topics.stream().allMatch(TopicProgress::isIdle);
    }

    /**
     * Joins this write and a later one. If the table was replaced between the two, the result has an id that no table
     * has, so its commit fails.
     */
    public TableWrite plus(TableWrite later) {
        boolean replaced = !tableId.isEmpty() && !later.tableId.isEmpty() && !tableId.equals(later.tableId);
        Map<String, TopicProgress> merged = new TreeMap<>();
        both(topics, later.topics).forEach(topic -> merged.merge(topic.topic(), topic, TopicProgress::plus));
        TableWrite withOffsets = topics.isEmpty() ? later : this;
        return new TableWrite(
                table,
                replaced ? tableId + "+" + later.tableId : withOffsets.tableId,
                withOffsets.turn,
                both(files, later.files),
                messages + later.messages,
                List.copyOf(merged.values()),
                both(notices, later.notices));
    }

    private static <T> List<T> both(List<T> earlier, List<T> later) {
        return Stream.concat(earlier.stream(), later.stream()).toList();
    }

    public Json toJson() {
        return new Json()
                .put("table", table)
                .put("tableId", tableId)
                .put("turn", turn.name())
                .put("files", FileCodec.toJson(files))
                .put("messages", messages)
                .put(
                        "topics",
                        topics.stream()
                                .map(topic -> OffsetCodec.toJson(topic).put("continued", topic.continued()))
                                .toList())
                .put("notices", notices.stream().map(Notice::toJson).toList());
    }

    public static TableWrite fromJson(Json json) {
        return new TableWrite(
                json.text("table"),
                requireNonNullElse(json.optionalText("tableId"), ""),
                Turn.valueOf(json.text("turn")),
                json.objects("files", FileCodec::fromJson),
                json.number("messages"),
                json.objects("topics", OffsetCodec::progress),
                json.objects("notices", Notice::fromJson));
    }
}
