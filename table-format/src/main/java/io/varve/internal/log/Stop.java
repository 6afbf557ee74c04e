package io.varve.internal.log;

import io.varve.internal.encoding.Json;

/**
 * An offset that a job could not get a table past, and the reason.
 *
 * @param table empty in the table's own log; in the quarantine's log, the folder of a table that cannot keep the stop
 * @param paused whether the job went on with its other tables, rather than failing
 * @param atMessage whether the message at the offset is the obstacle; otherwise the table or its position is
 */
public record Stop(
        String table, String topic, int partition, long offset, boolean paused, boolean atMessage, String reason) {

    /** The same stop, to be kept for the table in this folder. */
    public Stop of(String folder) {
        return new Stop(folder, topic, partition, offset, paused, atMessage, reason);
    }

    /** Whether both are about one partition of one table, so that the later replaces the earlier. */
    public boolean isSamePlace(Stop other) {
        return table.equals(other.table) && topic.equals(other.topic) && partition == other.partition;
    }

    /** A table's own stop ends when its offsets pass it, or are reset. */
    boolean isEndedBy(Edit edit) {
        return table.isEmpty()
                && (edit.positions().containsKey(topic)
                        || edit.topics().stream()
                                .anyMatch(progress -> progress.topic().equals(topic)
                                        && progress.to().getOrDefault(partition, -1L) > offset));
    }

    Json toJson() {
        return new Json()
                .put("table", table)
                .put("topic", topic)
                .put("partition", partition)
                .put("offset", offset)
                .put("paused", paused)
                .put("atMessage", atMessage)
                .put("reason", reason);
    }

    static Stop fromJson(Json json) {
        return new Stop(
                json.text("table"),
                json.text("topic"),
                json.integer("partition"),
                json.number("offset"),
                json.flag("paused"),
                json.flag("atMessage"),
                json.text("reason"));
    }
}
