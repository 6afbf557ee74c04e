package io.varve.internal.transactions;

/** One partition of a Kafka topic. */
public record KafkaPartition(String topic, int number) {}
