package io.varve.connectors.internal.decode.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Finds JSON values in an {@link Input} and checks all of their grammar, also where a value is only passed over. */
public final class JsonScanner {
    private static final int NULL = 'n' | 'u' << 8 | 'l' << 16 | 'l' << 24;
    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int ALSE = 'a' | 'l' << 8 | 's' << 16 | 'e' << 24;
    private static final int BYTE_ORDER_MARK = 0xBFBBEF;

    private JsonScanner() {}

    /** Copies a whole message into the cell's input and scans it. Returns where the copy starts. */
    public static int document(Slice message, Cell into) {
        int start = into.input.append(message.array(), message.from(), message.to());
        byte[] bytes = into.input.bytes;
        int first = (Input.word(bytes, start) & 0xFFFFFF) == BYTE_ORDER_MARK ? start + 3 : start;
        int end = skipSpace(bytes, scan(first, into));
        if (end != start + message.length()) {
            throw malformed("the end of the message", bytes, end);
        }
        return start;
    }

    /** Scans the value at {@code at} of the cell's input, and returns the place after it. */
    public static int scan(int at, Cell into) {
        try {
            return value(into.input.bytes, at, into, 0);
        } catch (Unreadable bad) {
            // Otherwise some cells would show the message before.
            into.clear();
            throw bad;
        }
    }

    static int value(byte[] bytes, int at, Cell into, int depth) {
        byte first = bytes[at];
        if (into.fields != null && first != '{') {
            into.fields.scanNothing();
        }
        if (first == '"') {
            return JsonStrings.scan(bytes, at, into);
        }
        if ((first >= '0' && first <= '9') || first == '-') {
            return number(bytes, at, into);
        }
        int word = (int) Input.word(bytes, at);
        if (word == NULL || word == TRUE) {
            into.kind = word == NULL ? Cell.NULL : Cell.TRUE;
            return at + 4;
        }
        if (first == 'f' && (int) Input.word(bytes, at + 1) == ALSE) {
            into.kind = Cell.FALSE;
            return at + 5;
        }
        return nested(bytes, at, into, depth);
    }

    private static int nested(byte[] bytes, int at, Cell into, int depth) {
        byte first = bytes[at];
        if (first != '{' && first != '[') {
            int later = skipSpace(bytes, at);
            if (later == at) {
                throw malformed("a value", bytes, at);
            }
            return value(bytes, later, into, depth);
        }
        if (depth >= Limits.JSON_DEPTH) {
            throw new Unreadable("The message nests more than " + Limits.JSON_DEPTH + " levels deep.");
        }
        Fields fields = into.fields;
        int end;
        if (first == '{' && fields != null) {
            end = fields.scan(bytes, at, depth + 1);
        } else {
            end = pass(bytes, at, fields == null ? into : new Cell(into.input), depth + 1);
        }
        into.set(first == '{' ? Cell.OBJECT : Cell.ARRAY, at, end);
        return end;
    }

    /** Passes over an object or an array. */
    private static int pass(byte[] bytes, int start, Cell scratch, int depth) {
        boolean object = bytes[start] == '{';
        char close = object ? '}' : ']';
        int at = skipSpace(bytes, start + 1);
        if (bytes[at] == close) {
            return at + 1;
        }
        while (true) {
            at = skipSpace(bytes, value(bytes, object ? name(bytes, at, scratch) : at, scratch, depth));
            if (bytes[at] == close) {
                return at + 1;
            }
            if (bytes[at] != ',') {
                throw malformed("a comma or " + close, bytes, at);
            }
            at++;
        }
    }

    /** Scans a field's name and its colon. */
    static int name(byte[] bytes, int from, Cell into) {
        int at = skipSpace(bytes, from);
        if (bytes[at] != '"') {
            throw malformed("a field's name", bytes, at);
        }
        at = skipSpace(bytes, JsonStrings.scan(bytes, at, into));
        if (bytes[at] != ':') {
            throw malformed("a colon", bytes, at);
        }
        return at + 1;
    }

    private static int number(byte[] bytes, int start, Cell into) {
        int first = bytes[start] == '-' ? start + 1 : start;
        int at = digitsEnd(bytes, first);
        if (at == first || (bytes[first] == '0' && at > first + 1)) {
            throw malformed("a number", bytes, start);
        }
        if (bytes[at] == '.' || (bytes[at] | 0x20) == 'e') {
            return fraction(bytes, start, at, into);
        }
        into.set(Cell.DIGITS, start, at);
        return at;
    }

    private static int fraction(byte[] bytes, int start, int from, Cell into) {
        int at = bytes[from] == '.' ? someDigitsEnd(bytes, from + 1) : from;
        if ((bytes[at] | 0x20) == 'e') {
            at = someDigitsEnd(bytes, bytes[at + 1] == '+' || bytes[at + 1] == '-' ? at + 2 : at + 1);
        }
        into.set(Cell.NUMBER, start, at);
        return at;
    }

    private static int someDigitsEnd(byte[] bytes, int from) {
        int end = digitsEnd(bytes, from);
        if (end == from) {
            throw malformed("a digit", bytes, from);
        }
        return end;
    }

    /** The first place at or after {@code from} that holds no digit. */
    public static int digitsEnd(byte[] bytes, int from) {
        int at = from;
        while (true) {
            long word = Input.word(bytes, at) ^ 0x3030303030303030L;
            long flags = ((word + 0x7676767676767676L) | word) & 0x8080808080808080L;
            if (flags != 0) {
                return at + (Long.numberOfTrailingZeros(flags) >>> 3);
            }
            at += 8;
        }
    }

    public static int skipSpace(byte[] bytes, int from) {
        int at = from;
        for (byte next = bytes[at];
                next <= ' ' && (next == ' ' || next == '\n' || next == '\r' || next == '\t');
                next = bytes[at]) {
            at++;
        }
        return at;
    }

    static Unreadable malformed(String expected, byte[] bytes, int at) {
        int length = 0;
        while (length < 24 && bytes[at + length] != 0) {
            length++;
        }
        String found = length == 0
                ? "it ends"
                : "it has " + Unreadable.quote("`" + new String(bytes, at, length, UTF_8) + "`");
        return new Unreadable("The message is not valid JSON: " + found + " where " + expected + " should be.");
    }
}
