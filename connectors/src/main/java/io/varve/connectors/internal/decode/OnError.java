package io.varve.connectors.internal.decode;

/** What becomes of a message that cannot be read. */
public enum OnError {
    FAIL,
    QUARANTINE,
    PAUSE
}
