/** A folder of tables that are fed from Kafka. Only this package knows the warehouse's own folders. */
@NullMarked
package io.varve.internal.warehouse;

import org.jspecify.annotations.NullMarked;
