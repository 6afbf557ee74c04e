package io.varve.jobs.syntax;

import io.varve.error.InvalidInputException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cursor over SQL text. Keywords match in any case, and white space and comments are skipped. */
final class Tokens {
    private static final Pattern SPACE = Pattern.compile("(?:[\\s\\h\\uFEFF]++|--[^\\r\\n]*+)*+");
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{M}\\p{N}_$]+");
    private static final Pattern NUMBER = Pattern.compile("\\d{1,10}");
    private static final int SHOWN_CHARACTERS = 30;

    private final String text;
    private int at;

    Tokens(String text) {
        this.text = text;
        advanceTo(0);
    }

    boolean atEnd() {
        return at == text.length();
    }

    /** Takes a symbol, or keywords with spaces between them, if all of them come next. */
    boolean take(String expected) {
        int start = at;
        for (String part : expected.split(" ")) {
            String next = Character.isLetter(part.charAt(0)) ? peek(WORD) : text.startsWith(part, at) ? part : "";
            if (!next.toUpperCase(Locale.ROOT).equals(part)) {
                at = start;
                return false;
            }
            advanceTo(at + next.length());
        }
        return true;
    }

    void require(String expected) {
        if (!take(expected)) {
            throw error("`" + expected + "`");
        }
    }

    String word(String wanted) {
        return next(WORD, wanted);
    }

    /** A plain word, or any text in backticks or double quotes. */
    String name() {
        return startsWith('`') || startsWith('"') ? quoted() : word("a column's name");
    }

    String string() {
        if (!startsWith('\'')) {
            throw error("text in single quotes");
        }
        return quoted();
    }

    /** Numbers too large for an int become the largest one. */
    int number() {
        return (int) Math.min(Integer.MAX_VALUE, Long.parseLong(next(NUMBER, "a number")));
    }

    boolean startsWith(char symbol) {
        return !atEnd() && text.charAt(at) == symbol;
    }

    private String quoted() {
        char quote = text.charAt(at);
        StringBuilder content = new StringBuilder();
        for (int i = at + 1; i < text.length(); i++) {
            if (text.charAt(i) == quote && (++i == text.length() || text.charAt(i) != quote)) {
                advanceTo(i);
                return content.toString();
            }
            content.append(text.charAt(i));
        }
        throw error("a closing " + quote);
    }

    private String next(Pattern pattern, String wanted) {
        String token = peek(pattern);
        if (token.isEmpty()) {
            throw error(wanted);
        }
        advanceTo(at + token.length());
        return token;
    }

    private String peek(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        return matcher.lookingAt() ? matcher.group() : "";
    }

    private void advanceTo(int position) {
        at = position;
        at += peek(SPACE).length();
    }

    InvalidInputException error(String wanted) {
        String place = atEnd()
                ? "after '" + text.substring(Math.max(0, at - SHOWN_CHARACTERS)).strip() + "'"
                : "at '" + text.substring(at, Math.min(text.length(), at + SHOWN_CHARACTERS)) + "'";
        return new InvalidInputException(
                "Expected %s %s. Columns are written as in 'id BIGINT NOT NULL, `unit price` DECIMAL(10,2)'."
                        .formatted(wanted, place));
    }
}
