/** Values as bytes, rows as column batches, and the JSON of metadata. No I/O. */
@NullMarked
package io.varve.internal.encoding;

import org.jspecify.annotations.NullMarked;
