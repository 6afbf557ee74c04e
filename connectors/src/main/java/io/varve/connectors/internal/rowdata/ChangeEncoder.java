package io.varve.connectors.internal.rowdata;

import io.varve.internal.encoding.ByteSink;
import java.io.Serializable;

/** Turns a stream's elements into changes. Each subtask has a copy of its own. */
public interface ChangeEncoder<T> extends Serializable {
    /** Appends one change to {@code out}, in the layout of the write's schema. */
    void encode(T element, ByteSink out);
}
