package io.varve.internal.warehouse;

import java.util.Map;

/**
 * A topic as the brokers described it at one moment.
 *
 * @param id differs for a topic that was deleted and made again; empty if the brokers give none
 * @param firsts the oldest offset that Kafka still has, for every partition
 */
public record KafkaTopic(String name, String id, Map<Integer, Long> firsts) {
    /** Whether Kafka still has every message that was ever written to the topic. */
    boolean isWhole() {
        return firsts.values().stream().allMatch(first -> first == 0);
    }
}
