package io.varve.connectors.internal.decode.scan;

import java.util.regex.Pattern;

/** Why a message is bad. It has no stack trace, since a feed may hold millions of them. */
public final class Unreadable extends RuntimeException {
    private static final char OPEN = '\u0002';
    private static final char CLOSE = '\u0003';
    private static final Pattern QUOTED = Pattern.compile(OPEN + "([^" + CLOSE + "]*)" + CLOSE + "?");

    public Unreadable(String reason) {
        super(reason, null, false, false);
    }

    /** Marks a piece of the message for use in a reason, so that it can be left out where the message is private. */
    public static String quote(String piece) {
        return OPEN + piece.replace(CLOSE, '\uFFFD') + CLOSE;
    }

    public String reason() {
        return QUOTED.matcher(String.valueOf(getMessage())).replaceAll("$1");
    }

    public String reasonWithoutValues() {
        return QUOTED.matcher(String.valueOf(getMessage())).replaceAll("(withheld)");
    }
}
