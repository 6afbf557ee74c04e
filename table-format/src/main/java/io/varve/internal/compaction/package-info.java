/** Plans, runs and commits compactions, and audits writes for changes that went astray. */
@NullMarked
package io.varve.internal.compaction;

import org.jspecify.annotations.NullMarked;
