package io.varve.jobs.sql;

import io.varve.error.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Cuts SQL text into statements as it arrives. A semicolon in quotes, in a comment or in a statement set ends none. */
final class Script {
    private static final Pattern OPEN_SET = Pattern.compile(
            "(EXPLAIN\\b.*?|EXECUTE\\s+)STATEMENT\\s+SET\\s+BEGIN\\b(?!.*;\\s*END\\s*$).*",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private final StringBuilder statement = new StringBuilder();

    /** What ends the quote, hint or comment that the text is in. */
    private String closer = "";

    private boolean inComment;

    /** Takes whole lines, and returns the statements that they complete, without comments. */
    List<String> add(String text) {
        List<String> complete = new ArrayList<>();
        int at = 0;
        while (at < text.length()) {
            char next = text.charAt(at);
            int length = 1;
            if (!closer.isEmpty()) {
                boolean closes = text.startsWith(closer, at) || (next == '\r' && closer.equals("\n"));
                length = closes ? closer.length() : 1;
                // A comment leaves blanks behind, so that an error's line and column are right.
                statement.append(inComment && next != '\n' ? " ".repeat(length) : text.substring(at, at + length));
                closer = closes ? "" : closer;
            } else if (next == ';'
                    && !OPEN_SET.matcher(statement.toString().strip()).matches()) {
                complete.addAll(finish());
            } else {
                inComment = text.startsWith("--", at) || (text.startsWith("/*", at) && !text.startsWith("/*+", at));
                if (inComment || text.startsWith("/*", at)) {
                    closer = next == '-' ? "\n" : "*/";
                    length = 2;
                } else if (next == '\'' || next == '`' || next == '"') {
                    closer = String.valueOf(next);
                }
                statement.append(inComment ? "  " : text.substring(at, at + length));
            }
            at += length;
        }
        return complete;
    }

    boolean isBetweenStatements() {
        return closer.isEmpty() && statement.toString().isBlank();
    }

    /** Returns what is left, since the last statement needs no semicolon. */
    List<String> finish() {
        if (closer.equals("*/")) {
            throw new InvalidInputException("A comment that starts with /* has no end.");
        }
        String rest = statement.toString().strip();
        statement.setLength(0);
        closer = "";
        return rest.isEmpty() ? List.of() : List.of(rest);
    }

    static List<String> split(String text) {
        Script script = new Script();
        List<String> statements = script.add(text);
        statements.addAll(script.finish());
        return statements;
    }
}
