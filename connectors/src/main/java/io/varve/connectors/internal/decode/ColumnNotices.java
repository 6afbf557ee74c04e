package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.value.ShellWords;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.schema.DataType;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The notices about columns whose older rows may differ from the source's.
 *
 * <p>Two of them also list columns that a later job acts on: those whose default is in doubt, and those that vanished and have
 * a likely successor. The notice is the only record of these, so clearing it makes jobs forget them.
 */
final class ColumnNotices {
    private static final String UNFILLED = "unfilled-column";
    private static final String REPLACED = "replaced-column";
    private static final String CONVERTED = "converted-column";

    private static final String STAND_IN =
            "the default that the feed states may only stand in for a function, such as now() or a sequence";

    private static final String UNSTATED = "the feed does not say whether it has a default";

    /** Every state file repeats a notice, so it tells of earlier columns only up to this length. */
    private static final int KEPT_CHARS = 4000;

    private final String table;
    private final Map<String, Notice> standing = new HashMap<>();
    private final Map<String, Notice> added = new TreeMap<>();

    ColumnNotices(Snapshot base, String location) {
        table = ShellWords.quote(location);
        base.alerts().notices().forEach(notice -> standing.put(notice.kind(), notice));
    }

    List<Notice> all() {
        return List.copyOf(added.values());
    }

    void unfilled(String column, String why) {
        add(UNFILLED, unfilledMessage(column, why), unfilledAdvice(table, column));
    }

    /** For a column that stays unfilled until some row shows that its default is real. */
    void defaultInDoubt(String column) {
        add(UNFILLED, unfilledMessage(column, STAND_IN), unfilledAdvice(table, column), column);
    }

    private static String unfilledMessage(String column, String why) {
        return "The source added the column `%s`, which is null in the rows that have not changed since: %s."
                .formatted(column, why);
    }

    private static String unfilledAdvice(String table, String column) {
        return "If those rows have one value in the source, run `varve alter %s --fill %s`. If their values differ, have the source send them again with a snapshot."
                .formatted(table, ShellWords.quote(ShellWords.name(column) + "=VALUE"));
    }

    /** Most new columns have no default, so this only informs. */
    void defaultUnknown(String column) {
        add(UNFILLED, unfilledMessage(column, UNSTATED) + " " + unfilledAdvice(table, column), "");
    }

    /** Whether the table's notice says that the column's default may be a stand-in. */
    boolean doubtsDefault(String column) {
        return lists(UNFILLED, column);
    }

    /**
     * Withdraws what the notice says about a column whose default has become known. If the notice then has no advice left for
     * any other column, it no longer asks for attention.
     */
    void defaultKnown(String column) {
        Notice last = latest(UNFILLED);
        if (last == null || !(doubtsDefault(column) || last.message().contains(unfilledMessage(column, UNSTATED)))) {
            return;
        }
        String known = "The feed has since shown the default of `%s`, which the older rows now have.".formatted(column);
        String message = withoutAdvice(last.message(), column)
                .replace(unfilledMessage(column, UNSTATED), known)
                .replace(unfilledMessage(column, STAND_IN), known);
        String advice = withoutAdvice(last.advice(), column);
        List<String> others =
                last.columns().stream().filter(other -> !other.equals(column)).toList();
        added.put(
                UNFILLED,
                Notice.of(UNFILLED, addedCount(UNFILLED), Instant.now(), message, advice)
                        .withColumns(others));
    }

    /** Removes the advice to fill a column, whatever location it names, since the table may have been moved or copied. */
    private static String withoutAdvice(String text, String column) {
        String advice = Pattern.quote(unfilledAdvice("\0", column)).replace("\0", "\\E(?:(?! --fill ).)*\\Q");
        return text.replaceAll(" ?" + advice, "").strip();
    }

    void convertedToText(String column, DataType from) {
        add(
                CONVERTED,
                "`%s` went from %s to text, and the source may have written its older values in another form."
                        .formatted(column, from),
                "Compare an older value of `%s` with the source. If it differs, have the source send the rows again with a snapshot."
                        .formatted(column));
    }

    /** Whether the table's notice already gives a column that this one may have been renamed to. */
    boolean hasSuccessor(String vanished) {
        return lists(REPLACED, vanished);
    }

    private boolean lists(String kind, String column) {
        return standing.containsKey(kind) && standing.get(kind).columns().contains(column);
    }

    void possibleRename(String vanished, String appeared) {
        add(
                REPLACED,
                "The feed stopped sending `%s` and began to send `%s`.".formatted(vanished, appeared),
                "If the column was renamed, run `varve alter %s --join %s` to give the older rows their values under the new name."
                        .formatted(
                                table, ShellWords.quote(ShellWords.name(vanished) + "=" + ShellWords.name(appeared))),
                vanished);
    }

    void nameReused(String name) {
        add(
                REPLACED,
                "The source gave the name `%s` to another column. Rows from around that statement may have their values in the wrong one of the two, if the topic has several partitions or the job restarted just then."
                        .formatted(name),
                "Compare `%s` with the source, and have the source send the rows that differ again.".formatted(name));
    }

    void notFollowed(String why) {
        add(
                REPLACED,
                "The source renamed or added a column, and the table could not follow: " + why,
                "Bring the columns into line with `varve alter`.");
    }

    /** A table keeps one notice of a kind, so a new one repeats what the last said of other columns. */
    private void add(String kind, String message, String advice, String... listed) {
        Notice last = Objects.requireNonNullElseGet(latest(kind), () -> Notice.of(kind, 0, Instant.now(), "", ""));
        boolean repeats = last.message().length() + last.advice().length() < KEPT_CHARS;
        Notice notice = Notice.of(
                kind,
                addedCount(kind) + 1,
                Instant.now(),
                repeats ? joined(last.message(), message) : message,
                repeats ? joined(last.advice(), advice) : advice);
        added.put(
                kind,
                notice.withColumns(Stream.concat(last.columns().stream(), Stream.of(listed))
                        .distinct()
                        .toList()));
    }

    private @Nullable Notice latest(String kind) {
        return added.getOrDefault(kind, standing.get(kind));
    }

    /** The log adds this to the count of the stored notice. */
    private long addedCount(String kind) {
        return added.containsKey(kind) ? added.get(kind).count() : 0;
    }

    private static String joined(String earlier, String later) {
        return earlier.contains(later) ? earlier : (earlier + " " + later).strip();
    }
}
