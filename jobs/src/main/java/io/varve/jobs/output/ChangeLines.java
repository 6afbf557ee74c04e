package io.varve.jobs.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Values;
import io.varve.jobs.console.Printable;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.io.IOException;
import java.io.OutputStream;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Changes as JSON lines, in the shape of Debezium's events. {@link ValueForms} defines how a value is spelled. The common
 * types go straight from their stored bytes to the same text, because making objects of them would take most of a pull's time.
 */
public final class ChangeLines extends PullEncoder {
    private static final byte[] OP = "{\"op\":\"".getBytes(UTF_8);
    private static final byte[] BEFORE = "\",\"before\":".getBytes(UTF_8);
    private static final byte[] AFTER = ",\"after\":".getBytes(UTF_8);
    private static final byte[] VERSION = ",\"version\":".getBytes(UTF_8);
    private static final byte[] END = "}\n".getBytes(UTF_8);
    private static final byte[] NULL = "null".getBytes(UTF_8);
    private static final byte[] TRUE = "true".getBytes(UTF_8);
    private static final byte[] FALSE = "false".getBytes(UTF_8);
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final int LONG_CHARACTERS = 20;
    private static final int LONG_DIGITS = 18;

    /** A long value is spelled a piece at a time, since spelling copies it several times. Base64 needs a multiple of three. */
    private static final int PIECE_BYTES = 3 << 14;

    /** A column, with its name as JSON and its place in the key, or -1. */
    private record Field(byte[] name, DataType type, int keyIndex) {}

    private final Field[] row;
    private final Field[] key;
    private final int[] keyStarts;
    private final ByteSource values = new ByteSource();
    private final ByteSource keyValue = new ByteSource();
    private final ByteSink lines = new ByteSink();

    /** Where the last whole line ends. */
    private int whole;

    /** The date that was written last, since times often share it. */
    private long day = Long.MIN_VALUE;

    private byte[] dayText = new byte[0];

    public ChangeLines(ChangeLayout layout, boolean withBefore) {
        super(layout, withBefore);
        row = fields(layout.schema().columns(), layout.key());
        key = fields(layout.key(), layout.key());
        keyStarts = new int[key.length];
    }

    private static Field[] fields(List<Column> columns, List<Column> key) {
        return columns.stream()
                .map(column -> new Field(
                        (ValueForms.json(null, column.name()) + ":").getBytes(UTF_8),
                        column.type(),
                        key.indexOf(column)))
                .toArray(Field[]::new);
    }

    @Override
    void add(char op, @Nullable Change before, @Nullable Change after, long version) {
        lines.writeRaw(OP);
        lines.writeByte(op);
        lines.writeRaw(BEFORE);
        image(before, withBefore ? row : key);
        lines.writeRaw(AFTER);
        image(after, row);
        lines.writeRaw(VERSION);
        number(version);
        lines.writeRaw(END);
        whole = lines.size();
    }

    private void image(@Nullable Change change, Field[] fields) {
        if (change == null) {
            lines.writeRaw(NULL);
            return;
        }
        values.reset(change.bytes, change.start);
        for (int i = 0; i < key.length; i++) {
            keyStarts[i] = values.position();
            values.skipValue(key[i].type);
        }
        ChangeLayout.skipHeader(values);
        char separator = '{';
        for (Field field : fields) {
            lines.writeByte(separator);
            separator = ',';
            lines.writeRaw(field.name);
            if (field.keyIndex >= 0) {
                value(field.type, keyValue.reset(change.bytes, keyStarts[field.keyIndex]));
            } else if (values.readPresence()) {
                value(field.type, values);
            } else {
                lines.writeRaw(NULL);
            }
        }
        lines.writeByte('}');
    }

    private void value(DataType type, ByteSource in) {
        switch (type.kind()) {
            case BOOLEAN -> lines.writeRaw(in.readByte() != 0 ? TRUE : FALSE);
            case TINYINT, SMALLINT, INT, BIGINT -> number(in.readLong());
            case STRING -> string(in);
            case BYTES -> base64(in);
            case TIMESTAMP, TIMESTAMP_LTZ -> timestamp(type, in.readLong());
            case DATE -> quoted(Values.read(type, in).toString());
            case DECIMAL -> {
                if (type.precision() <= LONG_DIGITS) {
                    decimal(in.readDecimal(), type.scale());
                } else {
                    quoted(ValueForms.text(type, Values.read(type, in)));
                }
            }
            case FLOAT, DOUBLE -> {
                Number number = (Number) Values.read(type, in);
                raw(
                        Double.isFinite(number.doubleValue())
                                ? ValueForms.text(type, number)
                                : ValueForms.json(type, number));
            }
            default -> raw(ValueForms.json(type, Values.read(type, in)));
        }
    }

    private void number(long value) {
        lines.resize(NumberOutput.outputLong(value, lines.reserve(LONG_CHARACTERS), lines.size()));
    }

    private void decimal(long unscaled, int scale) {
        long unit = 1;
        for (int i = 0; i < scale; i++) {
            unit *= 10;
        }
        lines.writeByte('"');
        if (unscaled < 0) {
            lines.writeByte('-');
        }
        number(Math.abs(unscaled / unit));
        if (scale > 0) {
            digits('.', Math.abs(unscaled % unit), scale);
        }
        lines.writeByte('"');
    }

    private void string(ByteSource in) {
        int length = in.readInt();
        int start = in.position();
        byte[] bytes = in.array();
        in.skip(length);
        for (int i = start; i < start + length; i++) {
            // Bytes outside ASCII are negative.
            if (bytes[i] < ' ' || bytes[i] == '"' || bytes[i] == '\\' || bytes[i] == 0x7f) {
                unusualString(bytes, start, start + length);
                return;
            }
        }
        lines.writeByte('"');
        lines.writeRaw(bytes, start, length);
        lines.writeByte('"');
    }

    private void unusualString(byte[] bytes, int start, int end) {
        lines.writeByte('"');
        lines.reserve(end - start);
        for (int from = start, to; from < end; from = to) {
            to = Math.min(end, from + PIECE_BYTES);
            // A piece must not end inside a character.
            while (to < end && (bytes[to] & 0xC0) == 0x80) {
                to++;
            }
            raw(escaped(new String(bytes, from, to - from, UTF_8)));
        }
        lines.writeByte('"');
    }

    private static String escaped(String text) {
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if (character == '"' || character == '\\' || Printable.isUnsafe(character)) {
                String json = ValueForms.json(null, text);
                return json.substring(1, json.length() - 1);
            }
        }
        return text;
    }

    private void base64(ByteSource in) {
        int length = in.readInt();
        int end = in.position() + length;
        lines.writeByte('"');
        lines.reserve(length + length / 3);
        for (int from = in.position(); from < end; from += PIECE_BYTES) {
            lines.writeRaw(Base64.getEncoder()
                    .encode(Arrays.copyOfRange(in.array(), from, Math.min(end, from + PIECE_BYTES))));
        }
        in.skip(length);
        lines.writeByte('"');
    }

    private void timestamp(DataType type, long micros) {
        if (Math.floorDiv(micros, MICROS_PER_DAY) != day) {
            day = Math.floorDiv(micros, MICROS_PER_DAY);
            dayText = ("\"" + LocalDate.ofEpochDay(day)).getBytes(UTF_8);
        }
        long ofDay = Math.floorMod(micros, MICROS_PER_DAY);
        int seconds = (int) (ofDay / 1_000_000);
        int fraction = (int) (ofDay % 1_000_000);
        int digits = DataType.MAX_FRACTION_DIGITS;
        for (; digits > type.precision() && fraction % 10 == 0; digits--) {
            fraction /= 10;
        }
        lines.writeRaw(dayText);
        digits('T', seconds / 3600, 2);
        digits(':', seconds / 60 % 60, 2);
        digits(':', seconds % 60, 2);
        if (digits > 0) {
            digits('.', fraction, digits);
        }
        if (type.kind() == DataType.Kind.TIMESTAMP_LTZ) {
            lines.writeByte('Z');
        }
        lines.writeByte('"');
    }

    private void digits(char prefix, long value, int count) {
        lines.writeByte(prefix);
        byte[] into = lines.reserve(count);
        long rest = value;
        for (int i = count - 1; i >= 0; i--, rest /= 10) {
            into[lines.size() + i] = (byte) ('0' + rest % 10);
        }
        lines.resize(lines.size() + count);
    }

    private void quoted(String plain) {
        lines.writeByte('"');
        raw(plain);
        lines.writeByte('"');
    }

    private void raw(String json) {
        lines.writeRaw(json.getBytes(UTF_8));
    }

    @Override
    long heldBytes() {
        return lines.size();
    }

    @Override
    public void drainTo(OutputStream out) throws IOException {
        int length = whole;
        whole = 0;
        byte[] text = lines.array();
        lines.clear();
        out.write(text, 0, length);
    }

    @Override
    void writeEnd(Json end, OutputStream out) throws IOException {
        out.write(end.toBytes());
        out.write('\n');
    }
}
