package io.varve.internal.log;

import io.varve.internal.encoding.Json;
import java.util.Map;
import java.util.stream.Collectors;

/** Maps Kafka offsets to JSON and back, for the log and for the writes that are on their way to it. */
public final class OffsetCodec {
    private OffsetCodec() {}

    public static Json toJson(TopicProgress progress) {
        return new Json()
                .put("topic", progress.topic())
                .put("topicId", progress.topicId())
                .put("from", progress.from())
                .put("to", progress.to())
                .put("settings", progress.settings());
    }

    public static TopicProgress progress(Json json) {
        return new TopicProgress(
                json.text("topic"),
                json.text("topicId"),
                offsets(json, "from"),
                offsets(json, "to"),
                json.map("settings", Json::text));
    }

    static Json toJson(String topic, TopicPosition position) {
        return new Json()
                .put("topic", topic)
                .put("topicId", position.topicId())
                .put("offsets", position.offsets())
                .put("jobId", position.jobId())
                .put("settings", position.settings());
    }

    static TopicPosition position(Json json) {
        return new TopicPosition(
                json.text("topicId"), offsets(json, "offsets"), json.text("jobId"), json.map("settings", Json::text));
    }

    private static Map<Integer, Long> offsets(Json json, String name) {
        Json partitions = json.object(name);
        return partitions.names().stream().collect(Collectors.toMap(Integer::valueOf, partitions::number));
    }
}
