package io.varve.connectors.internal.kafka;

import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import org.apache.kafka.common.TopicPartition;

/** The errors for a position that Kafka cannot resume from. Each names the command that gives the position up. */
public final class LostPosition {
    private LostPosition() {}

    public static VarveException offsetGone(String table, TopicPartition partition, long offset, long first, long end) {
        return new InvalidInputException(("%s needs offset %s of topic %s, partition %s, but Kafka's offsets there run"
                        + " from %s to %s, so changes are lost. Have the source send its rows again, and accept the gap"
                        + " with:\n  %s")
                .formatted(
                        table,
                        offset,
                        partition.topic(),
                        partition.partition(),
                        first,
                        end,
                        reset(table, partition.topic())));
    }

    public static VarveException topicRecreated(String place, String topic) {
        return new InvalidInputException(
                ("Topic %s was deleted and made again, or is on another cluster, so the offsets"
                                + " in %s mean nothing there. To read the new topic from its start, run:\n  %s")
                        .formatted(topic, place, reset(place, topic)));
    }

    private static String reset(String place, String topic) {
        String quoted = place.matches("[\\w/:.%+=@,-]+") ? place : "'" + place.replace("'", "'\\''") + "'";
        return "varve offsets %s --topic %s --reset available".formatted(quoted, topic);
    }
}
