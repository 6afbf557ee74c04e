/** Every Kafka client that Varve makes, and what its failures mean. */
@NullMarked
package io.varve.connectors.internal.kafka;

import org.jspecify.annotations.NullMarked;
