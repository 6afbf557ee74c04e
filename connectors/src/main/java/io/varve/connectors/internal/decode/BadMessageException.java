package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.error.InvalidInputException;
import java.util.regex.Pattern;

/**
 * A message cannot be read or stored correctly, and has changed nothing. The text is the reason, with the column if
 * there is one; the pipeline adds where the message is.
 */
public final class BadMessageException extends InvalidInputException {
    private static final Pattern CONTROLS = Pattern.compile("\\p{Cc}");

    private final String withoutValues;

    BadMessageException(Unreadable bad, boolean isPrivate) {
        super(printable(isPrivate ? bad.reasonWithoutValues() : bad.reason()));
        withoutValues = printable(bad.reasonWithoutValues());
    }

    /** The reason with nothing of the message in it, for one that may be a private table's. */
    public String withoutValues() {
        return withoutValues;
    }

    /** The reason quotes the message, which must not get to steer a terminal. */
    private static String printable(String reason) {
        return CONTROLS.matcher(reason).replaceAll("\uFFFD");
    }
}
