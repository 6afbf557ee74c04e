/** What a running job tells those who watch it: its progress, and which failures a restart can mend. */
@NullMarked
package io.varve.connectors.internal.supervision;

import org.jspecify.annotations.NullMarked;
