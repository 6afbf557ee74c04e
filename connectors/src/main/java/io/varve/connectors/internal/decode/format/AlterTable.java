package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Fields;
import io.varve.connectors.internal.decode.value.FeedType;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one of MySQL's ALTER TABLE statements does to the columns. Clauses about anything else are passed over, and so are
 * changes of type, which show in the rows that follow.
 *
 * @param identity is the same each time that this statement is delivered, and differs for a later one of the same text
 */
public record AlterTable(String identity, List<Clause> clauses) {
    /** One change to one column. */
    public sealed interface Clause {}

    /** From RENAME COLUMN or CHANGE COLUMN. */
    public record Renamed(String from, String to) implements Clause {}

    /** From DROP COLUMN. */
    public record Dropped(String name) implements Clause {}

    /**
     * From ADD COLUMN.
     *
     * @param declaration the type, in lower case
     * @param constant the value that the existing rows get, as text; null if they get null or computed values
     * @param computed whether the existing rows get values that the statement does not give, as with AUTO_INCREMENT
     */
    public record Added(
            String name,
            String declaration,
            boolean notNull,
            @Nullable String constant,
            boolean computed) implements Clause {
        /** The type in which Canal sends the column. */
        public FeedType type() {
            return MysqlTypes.of(declaration);
        }
    }

    /** The groups are a comment, a quoted name, a string, and any other word or sign. */
    private static final Pattern TOKEN = Pattern.compile(
            "(/\\*.*?\\*/|(?:--\\s|#)[^\\n]*+)|(`(?:[^`]++|``)*+`)"
                    + "|((?:[bBxX])?(?:'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\"))"
                    + "|([-+]?\\d*+\\.\\d++(?:[eE][-+]?\\d++)?|[-+]\\d++|[\\w$\\P{ASCII}]++|\\S)",
            Pattern.DOTALL);

    private static final Pattern NUMBER = Pattern.compile("[-+]?\\d*\\.?\\d+([eE][-+]?\\d+)?");

    /** The types that the rows which follow give under another name. */
    private static final Map<String, String> SYNONYMS = Map.of(
            "numeric",
            "decimal",
            "dec",
            "decimal",
            "fixed",
            "decimal",
            "serial",
            "bigint unsigned",
            "int4",
            "int",
            "int8",
            "bigint");

    /** After ADD or DROP, these words begin a clause that is about no column. */
    private static final Set<String> NOT_COLUMNS = Set.of(
            "index",
            "key",
            "primary",
            "unique",
            "foreign",
            "fulltext",
            "spatial",
            "constraint",
            "check",
            "partition",
            "period",
            "system");

    /** The statement in one of Canal's or Maxwell's control messages. Null if there is none that changes a column. */
    public static @Nullable AlterTable in(Event control) {
        Fields fields = control.root().fields();
        Cell sql = fields.find("sql");
        // Canal gives the source's time in `es`, and Maxwell in `ts`.
        Cell time = fields.find("es") == null ? fields.find("ts") : fields.find("es");
        return sql == null ? null : parse(sql.textOr(""), time == null ? "" : time.text());
    }

    private static @Nullable AlterTable parse(String sql, String time) {
        Tokens tokens = new Tokens(TOKEN.matcher(sql)
                .results()
                .filter(token -> token.group(1) == null)
                .map(MatchResult::group)
                .toList());
        if (!tokens.skip("alter")) {
            return null;
        }
        tokens.skip("online");
        tokens.skip("ignore");
        if (!tokens.skip("table")) {
            return null;
        }
        tokens.skipCondition();
        do {
            tokens.next();
        } while (tokens.skip("."));
        List<Clause> clauses = new ArrayList<>();
        tokens.split().forEach(clause -> read(clause, clauses));
        UUID identity = UUID.nameUUIDFromBytes((time + " " + sql).getBytes(StandardCharsets.UTF_8));
        return clauses.isEmpty() ? null : new AlterTable(identity.toString(), clauses);
    }

    private static void read(Tokens clause, List<Clause> out) {
        String verb = clause.next().toLowerCase(Locale.ROOT);
        boolean saysColumn = clause.skip("column");
        clause.skipCondition();
        if (clause.peek().isEmpty() || (!saysColumn && !verb.equals("change") && NOT_COLUMNS.contains(clause.peek()))) {
            return;
        }
        if (verb.equals("change") || (verb.equals("rename") && saysColumn)) {
            String from = unquoted(clause.next());
            clause.skip("to");
            String to = unquoted(clause.next());
            if (!from.equals(to) && !to.isEmpty()) {
                out.add(new Renamed(from, to));
            }
        } else if (verb.equals("drop")) {
            out.add(new Dropped(unquoted(clause.next())));
        } else if (verb.equals("add")) {
            (clause.skip("(") ? clause.split() : List.of(clause))
                    .stream()
                            .filter(definition -> !definition.peek().isEmpty()
                                    && (definition == clause || !NOT_COLUMNS.contains(definition.peek())))
                            .forEach(definition -> out.add(added(definition)));
        }
    }

    private static Added added(Tokens definition) {
        String name = unquoted(definition.next());
        String written = definition.next().toLowerCase(Locale.ROOT);
        String type = SYNONYMS.getOrDefault(written, written);
        StringBuilder declaration = new StringBuilder(type);
        if (definition.skip("(")) {
            declaration.append(
                    definition.split().stream().map(Tokens::next).collect(Collectors.joining(",", "(", ")")));
        } else if (type.equals("decimal")) {
            declaration.append("(10,0)");
        }
        boolean notNull = false;
        boolean computed = written.equals("serial");
        String constant = null;
        while (!definition.peek().isEmpty()) {
            switch (definition.next().toLowerCase(Locale.ROOT)) {
                case "unsigned", "zerofill" -> declaration.append(" unsigned");
                case "not" -> notNull |= definition.skip("null");
                case "auto_increment", "as" -> computed = true;
                case "after" -> definition.next();
                case "(" -> definition.split();
                case "default" -> {
                    if (!definition.skip("null")) {
                        constant = literal(definition);
                        computed |= constant == null;
                    }
                }
                default -> {}
            }
        }
        if (notNull && constant == null) {
            // MySQL gives the rows the zero of the type.
            constant = type.matches("(tiny|small|medium|big)?int|integer|decimal|float|double|real|bool.*|bit")
                    ? "0"
                    : type.matches(".*char|.*text") ? "" : null;
            computed |= constant == null;
        }
        return new Added(name, declaration.toString(), notNull, computed ? null : constant, computed);
    }

    /** Null for an expression. */
    private static @Nullable String literal(Tokens tokens) {
        if (tokens.skip("(")) {
            List<Tokens> inside = tokens.split();
            String value = inside.size() == 1 ? literal(inside.get(0)) : null;
            return value != null && inside.get(0).peek().isEmpty() ? value : null;
        }
        if (tokens.peek().startsWith("_") || tokens.peek().equals("n")) {
            // The string's character set.
            tokens.next();
        }
        String token = tokens.next();
        if (token.startsWith("'") || token.startsWith("\"")) {
            return unescaped(token);
        }
        if (token.matches("[bB]'[01]{1,64}'")) {
            return new BigInteger(token.substring(2, token.length() - 1), 2).toString();
        }
        return switch (token.toLowerCase(Locale.ROOT)) {
            case "true" -> "1";
            case "false" -> "0";
            default -> NUMBER.matcher(token).matches() ? token : null;
        };
    }

    private static String unescaped(String string) {
        StringBuilder text = new StringBuilder();
        int at = 1;
        while (at < string.length() - 1) {
            char next = string.charAt(at++);
            if (next == string.charAt(0)) {
                at++;
            } else if (next == '\\') {
                next = string.charAt(at++);
                int special = "0bnrtZ".indexOf(next);
                text.append(next == '%' || next == '_' ? "\\" : "");
                next = special < 0 ? next : "\0\b\n\r\t\032".charAt(special);
            }
            text.append(next);
        }
        return text.toString();
    }

    private static String unquoted(String name) {
        boolean quoted = name.length() > 1 && (name.startsWith("`") || name.startsWith("\""));
        String quote = quoted ? name.substring(0, 1) : "";
        return quoted ? name.substring(1, name.length() - 1).replace(quote + quote, quote) : name;
    }

    /** A position in some tokens. Past their end, each is empty. */
    private static final class Tokens {
        private final List<String> all;
        private int at;

        Tokens(List<String> all) {
            this.all = all;
        }

        /** The next token in lower case, without moving. */
        String peek() {
            return at < all.size() ? all.get(at).toLowerCase(Locale.ROOT) : "";
        }

        String next() {
            return at < all.size() ? all.get(at++) : "";
        }

        boolean skip(String word) {
            boolean found = peek().equals(word);
            at += found ? 1 : 0;
            return found;
        }

        /** Passes MariaDB's IF EXISTS or IF NOT EXISTS. */
        void skipCondition() {
            if (skip("if")) {
                skip("not");
                skip("exists");
            }
        }

        /** The parts between commas, up to and past the parenthesis that closes the current level, or to the end. */
        List<Tokens> split() {
            List<Tokens> parts = new ArrayList<>();
            int start = at;
            for (int depth = 0; depth >= 0; ) {
                int end = at;
                String token = next();
                depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
                depth = token.isEmpty() ? -1 : depth;
                if (depth < 0 || (depth == 0 && token.equals(","))) {
                    parts.add(new Tokens(all.subList(start, end)));
                    start = at;
                }
            }
            return parts;
        }
    }
}
