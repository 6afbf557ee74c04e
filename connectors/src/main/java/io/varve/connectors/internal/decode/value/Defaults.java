package io.varve.connectors.internal.decode.value;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the defaults that a feed states. */
public final class Defaults {
    private static final String EMPTY_UUID = "00000000-0000-0000-0000-000000000000";

    /** Debezium states the text of an expression that it cannot parse, or a piece of that text, as a text column's default. */
    private static final Pattern EXPRESSION = Pattern.compile("\\(|::|CURRENT_[A-Z]|SESSION_USER|^USER$");

    private Defaults() {}

    /** The value that the column stores for this text of the feed, hashed if it is to be. Null if it cannot hold that. */
    public static @Nullable Object read(Column column, FeedType feed, String text, Input input, Rules rules) {
        Cell cell = new Cell(input);
        cell.setText(text.getBytes(StandardCharsets.UTF_8));
        return read(column, feed, cell, rules);
    }

    private static @Nullable Object read(Column column, FeedType feed, Cell cell, Rules rules) {
        ByteSink bytes = new ByteSink();
        try {
            new Converter(column, feed, new Site(cell.input(), rules.frozen(), List.of(), new ArrayList<>()))
                    .write(cell, bytes);
            return Values.read(column.type(), new ByteSource().reset(bytes.array(), 0));
        } catch (Unreadable unfit) {
            return null;
        }
    }

    /**
     * The value that a new column has in the source's older rows, or null if the feed's schema does not tell.
     *
     * <p>Only the default of a NOT NULL field counts, since a nullable one may have got its default after it was added.
     * Where the default is a function, Debezium states a stand-in: 1970 for {@code now()}, and from PostgreSQL also
     * zero, empty text, an empty object or an empty UUID. From PostgreSQL it also cuts text at its first quote, so that
     * {@code 'A-' || nextval('n')} is stated as {@code A-}. A default that may be such a stand-in counts only if the
     * message's own row holds it.
     *
     * @param sample the field in a row of the source, if the message has one
     * @param standsInForAnyType whether the connector may be one that has stand-ins for more than dates and times
     */
    public static @Nullable Object ofOlderRows(
            Column column, FeedType feed, @Nullable Cell sample, boolean standsInForAnyType, Input input, Rules rules) {
        String text = feed.constraint().defaultText();
        if (text == null || !feed.constraint().notNull() || feed.type().kind().isNested()) {
            return null;
        }
        // The test is made on the plain value, which the table's own column may hash.
        Column plain = Column.of(column.name(), feed.type()).fromMetadata(column.name());
        Object stated = read(plain, feed, text, input, rules);
        Object held = sample == null ? null : read(plain, feed, sample, rules);
        boolean mayBeCut = standsInForAnyType
                && stated instanceof String start
                && held instanceof String whole
                && whole.startsWith(start);
        boolean trusted = stated != null
                && (Objects.deepEquals(stated, held) || !(mayBeCut || mayBeStandIn(stated, standsInForAnyType)));
        return trusted ? read(column, feed, text, input, rules) : null;
    }

    private static boolean mayBeStandIn(Object value, boolean anyType) {
        if (value instanceof LocalDate day) {
            return Math.abs(day.toEpochDay()) <= 1;
        }
        if (value instanceof LocalDateTime time) {
            return mayBeStandIn(time.toLocalDate(), anyType);
        }
        if (value instanceof Instant time) {
            return mayBeStandIn(LocalDate.ofInstant(time, ZoneOffset.UTC), anyType);
        }
        if (value instanceof Duration time) {
            return time.isZero();
        }
        if (value instanceof String text) {
            return text.equals(EMPTY_UUID)
                    || text.startsWith("1970-01-01")
                    || EXPRESSION.matcher(text).find()
                    || (anyType && List.of("", "{}", "0").contains(text));
        }
        return anyType && value instanceof Number number && number.doubleValue() == 0;
    }
}
