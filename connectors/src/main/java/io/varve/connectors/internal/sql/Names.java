package io.varve.connectors.internal.sql;

import io.varve.error.InvalidInputException;
import io.varve.internal.log.Snapshot;
import io.varve.schema.Partition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lists of column names and of partitions. A name needs backticks only where it would be misread without. */
public final class Names {
    private static final Pattern CALL = Pattern.compile("(\\w+)\\s*\\((.*)\\)", Pattern.DOTALL);
    private static final Pattern WIDTH = Pattern.compile("\\d{1,9}");

    private Names() {}

    /** Reads {@code a, b}. */
    public static List<String> list(String text) {
        return split(text, ',');
    }

    /** Reads names with {@code separator} between them. */
    public static List<String> split(String text, char separator) {
        return parts(text, separator).stream().map(Names::one).toList();
    }

    public static String one(String text) {
        String name = text.strip();
        return name.length() > 1 && name.startsWith("`") && name.endsWith("`")
                ? name.substring(1, name.length() - 1).replace("``", "`")
                : name;
    }

    /** The name in a form that is read back unchanged. */
    static String quoted(String name) {
        return name.matches("\\w+") ? name : "`" + name.replace("`", "``") + "`";
    }

    /** The text of each of a table's partition levels, with its column written as {@code spelling} gives it. */
    public static List<String> partitionsOf(Snapshot snapshot, UnaryOperator<String> spelling) {
        return snapshot.partitions().stream()
                .map(level -> new Partition(
                        level.transform(),
                        spelling.apply(
                                snapshot.schema().column(level.columnId()).name()),
                        level.width()))
                .map(Partition::toString)
                .toList();
    }

    /** Reads {@code day(created), region, truncate(id, 1000)}. Empty text stands for no partitions. */
    public static List<Partition> partitions(String text) {
        return text.isEmpty()
                ? List.of()
                : parts(text, ',').stream().map(Names::partition).toList();
    }

    private static Partition partition(String text) {
        Matcher call = CALL.matcher(text);
        if (!call.matches()) {
            return Partition.of(Partition.Transform.IDENTITY, one(text));
        }
        String name = call.group(1).toUpperCase(Locale.ROOT);
        List<String> arguments = parts(call.group(2), ',');
        // Iceberg's Spark syntax has the width first.
        int widthAt = arguments.size() == 2 && WIDTH.matcher(arguments.get(1)).matches() ? 1 : 0;
        int width =
                arguments.size() == 2 && WIDTH.matcher(arguments.get(widthAt)).matches()
                        ? Integer.parseInt(arguments.remove(widthAt))
                        : 0;
        return Arrays.stream(Partition.Transform.values())
                .filter(transform ->
                        arguments.size() == 1 && (name.equals(transform.name()) || name.equals(transform.name() + "S")))
                .map(transform -> new Partition(transform, one(arguments.get(0)), width))
                .findFirst()
                .orElseThrow(() -> new InvalidInputException("Cannot read 'partition-by' at '" + text
                        + "'. Write a key column, or" + " year(c), month(c), day(c), hour(c) or truncate(c, width)."));
    }

    /** Splits outside backticks and parentheses. */
    private static List<String> parts(String text, char separator) {
        List<String> parts = new ArrayList<>();
        boolean quoted = false;
        int depth = 0;
        int start = 0;
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            quoted ^= character == '`';
            if (!quoted && (character == '(' || character == ')')) {
                depth += character == '(' ? 1 : -1;
            } else if (!quoted && depth == 0 && character == separator) {
                parts.add(text.substring(start, i).strip());
                start = i + 1;
            }
        }
        parts.add(text.substring(start).strip());
        parts.removeIf(String::isEmpty);
        if (parts.isEmpty()) {
            throw new InvalidInputException("'" + text + "' names no column.");
        }
        return parts;
    }
}
