package io.varve.internal.log;

import io.varve.internal.change.KeyCodec;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What a base file holds in one column. No value lies outside the bounds, which are bytes as
 * {@link KeyCodec#ofValue} makes them (NaN is the highest float). A missing bound is unknown.
 */
public record ColumnRange(int columnId, long nulls, byte @Nullable [] lower, byte @Nullable [] upper)
        implements Serializable {}
