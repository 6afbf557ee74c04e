package io.varve.connectors.internal.decode.value;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.JsonScanner;
import java.math.BigDecimal;
import java.util.regex.Pattern;

/** Reads whole numbers and exact fractions from cells, quoted or not. */
public final class Numbers {
    /** What {@link #scaled} returns for a number that needs the slow path. */
    static final long NOT_SIMPLE = Long.MIN_VALUE;

    static final int LONG_DIGITS = 18;

    /** A double written out in full takes about 1,100 characters. Longer text would only cost time. */
    private static final int MAX_CHARACTERS = 2000;

    private static final Pattern NUMBER = Pattern.compile("[-+]?+(\\d++\\.?+\\d*+|\\.\\d++)([eE][-+]?+\\d{1,6}+)?+");
    private static final long[] POWERS_OF_TEN = new long[LONG_DIGITS + 1];

    static {
        POWERS_OF_TEN[0] = 1;
        for (int i = 1; i <= LONG_DIGITS; i++) {
            POWERS_OF_TEN[i] = 10 * POWERS_OF_TEN[i - 1];
        }
    }

    private Numbers() {}

    static long powerOfTen(int exponent) {
        return POWERS_OF_TEN[exponent];
    }

    /** The value of up to 18 digits. */
    static long digits(byte[] bytes, int start, int end) {
        int at = start;
        long value = 0;
        for (; end - at > 8; at += 8) {
            value = value * 100_000_000 + eightDigits(Input.word(bytes, at));
        }
        return at == end
                ? 0
                : value * POWERS_OF_TEN[end - at] + eightDigits(Input.word(bytes, at) << (64 - 8 * (end - at)));
    }

    /** Adds up neighbours three times: digits to pairs, to fours, to the whole. */
    private static long eightDigits(long word) {
        long pairs = ((word & 0x0F0F0F0F0F0F0F0FL) * (10 << 8 | 1)) >>> 8;
        long fours = ((pairs & 0x00FF00FF00FF00FFL) * (100 << 16 | 1)) >>> 16;
        return ((fours & 0x0000FFFF0000FFFFL) * (10_000L << 32 | 1)) >>> 32;
    }

    public static long toLong(Cell cell) {
        if (cell.kind() == Cell.DIGITS && cell.length() <= LONG_DIGITS) {
            byte[] bytes = cell.bytes();
            return bytes[cell.start()] == '-'
                    ? -digits(bytes, cell.start() + 1, cell.end())
                    : digits(bytes, cell.start(), cell.end());
        }
        return cell.kind() == Cell.LONG ? cell.bits() : otherToLong(cell);
    }

    private static long otherToLong(Cell cell) {
        long simple = scaled(cell, 0);
        if (simple != NOT_SIMPLE) {
            return simple;
        }
        if (cell.kind() == Cell.DIGITS && cell.length() <= LONG_DIGITS + 2) {
            try {
                return Long.parseLong(cell.text());
            } catch (NumberFormatException tooLarge) {
                throw Misfit.outOfRange();
            }
        }
        return toLong(exact(cell));
    }

    static long toLong(BigDecimal number) {
        try {
            return number.longValueExact();
        } catch (ArithmeticException misfit) {
            throw number.precision() - number.scale() > LONG_DIGITS ? Misfit.outOfRange() : Misfit.needsRounding();
        }
    }

    static boolean isLong(Cell cell) {
        try {
            toLong(cell);
            return true;
        } catch (Misfit no) {
            return false;
        }
    }

    /** A number such as {@code -12.5} times ten to the {@code scale}, if that is whole and has at most 18 digits. */
    static long scaled(Cell cell, int scale) {
        if (!isWritten(cell)) {
            return NOT_SIMPLE;
        }
        byte[] bytes = cell.bytes();
        int end = cell.end();
        int first = bytes[cell.start()] == '-' ? cell.start() + 1 : cell.start();
        int point = Math.min(JsonScanner.digitsEnd(bytes, first), end);
        if (point <= first || point - first + scale > LONG_DIGITS) {
            return NOT_SIMPLE;
        }
        long value = digits(bytes, first, point) * POWERS_OF_TEN[scale];
        if (point < end) {
            int places = end - point - 1;
            if (bytes[point] != '.' || places > scale || JsonScanner.digitsEnd(bytes, point + 1) < end) {
                return NOT_SIMPLE;
            }
            value += digits(bytes, point + 1, end) * POWERS_OF_TEN[scale - places];
        }
        return first == cell.start() ? value : -value;
    }

    /** Whether the cell is a span that may spell a number. */
    static boolean isWritten(Cell cell) {
        return cell.kind() == Cell.NUMBER || cell.kind() == Cell.DIGITS || cell.isText();
    }

    static boolean isNumber(Cell cell) {
        return isWritten(cell)
                ? cell.length() <= MAX_CHARACTERS && NUMBER.matcher(cell.text()).matches()
                : cell.kind() == Cell.LONG
                        || ((cell.kind() == Cell.FLOAT || cell.kind() == Cell.DOUBLE)
                                && Double.isFinite(Double.longBitsToDouble(cell.bits())));
    }

    static BigDecimal exact(Cell cell) {
        if (!isNumber(cell)) {
            throw cell.kind() == Cell.DIGITS || cell.kind() == Cell.NUMBER
                    ? Misfit.outOfRange()
                    : new Misfit("it is not a number");
        }
        return new BigDecimal(cell.text());
    }
}
