/** What a change means: its layout, its key, the bucket that it goes to, and the fold that applies it. No I/O. */
@NullMarked
package io.varve.internal.change;

import org.jspecify.annotations.NullMarked;
