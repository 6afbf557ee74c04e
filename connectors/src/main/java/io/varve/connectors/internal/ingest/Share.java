package io.varve.connectors.internal.ingest;

import org.apache.kafka.common.TopicPartition;

/**
 * Says which partitions one reader takes. A topic's partitions are dealt out to the readers in turn, starting at a
 * reader that depends on the topic's name.
 *
 * @param slots how many writers its changes are spread over
 */
record Share(int index, int readers, int slots) {
    boolean includes(TopicPartition partition) {
        return Math.floorMod((long) partition.topic().hashCode() + partition.partition(), readers) == index;
    }
}
