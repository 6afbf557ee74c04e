/** Reads the certificates and keys that the server and the schema registry's client use. */
@NullMarked
package io.varve.connectors.internal.tls;

import org.jspecify.annotations.NullMarked;
