package io.varve.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition.Transform;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.Locale;

/**
 * A level of partition folders as the table stores it. Every transform keeps the order of its input.
 *
 * @param name the folders' name, which a rename of the column leaves alone
 */
public record PartitionField(String name, Transform transform, int columnId, int width) implements Serializable {
    private static final long MICROS_PER_HOUR = 3_600_000_000L;
    private static final int EPOCH_YEAR = 1970;

    /** Keeps a folder's name, two such texts, within the 255 bytes that file systems allow. */
    private static final int MAX_TEXT = 120;

    public boolean accepts(DataType type) {
        DataType.Kind kind = type.kind();
        boolean timestamp = kind == DataType.Kind.TIMESTAMP || kind == DataType.Kind.TIMESTAMP_LTZ;
        return switch (transform) {
            case IDENTITY -> true;
            case YEAR, MONTH, DAY -> timestamp || kind == DataType.Kind.DATE;
            case HOUR -> timestamp;
            case TRUNCATE ->
                kind.isInteger()
                        || kind == DataType.Kind.STRING
                        || kind == DataType.Kind.BYTES
                        || kind == DataType.Kind.DECIMAL;
        };
    }

    /** The type of the partition's values: years, months and hours are counted from 1970. */
    public DataType resultType(DataType source) {
        return switch (transform) {
            case IDENTITY -> source;
            case TRUNCATE -> source.kind().isInteger() ? DataType.BIGINT : source;
            case DAY -> DataType.DATE;
            case YEAR, MONTH, HOUR -> DataType.BIGINT;
        };
    }

    /** The partition's value for a Java value of the column, as a Java value of the result type. */
    public Object valueOf(Column column, Object value) {
        ByteSink encoded = new ByteSink();
        ByteSink result = new ByteSink();
        Values.write(column, value, encoded);
        apply(column.type(), new ByteSource().reset(encoded.array(), 0), result);
        return Values.read(resultType(column.type()), new ByteSource().reset(result.array(), 0));
    }

    /** Transforms the Avro value at {@code in} to an Avro value of the result type. */
    void apply(DataType type, ByteSource in, ByteSink out) {
        switch (transform) {
            case IDENTITY -> {
                int start = in.position();
                in.skipValue(type);
                out.writeRaw(in.array(), start, in.position() - start);
            }
            case TRUNCATE -> truncate(type, in, out);
            case HOUR -> out.writeLong(Math.floorDiv(in.readLong(), MICROS_PER_HOUR));
            case DAY -> out.writeLong(days(type, in));
            case MONTH, YEAR -> {
                LocalDate date = LocalDate.ofEpochDay(days(type, in));
                long years = (long) date.getYear() - EPOCH_YEAR;
                out.writeLong(transform == Transform.YEAR ? years : years * 12 + date.getMonthValue() - 1);
            }
        }
    }

    private static long days(DataType type, ByteSource in) {
        return type.kind() == DataType.Kind.DATE ? in.readLong() : Math.floorDiv(in.readLong(), 24 * MICROS_PER_HOUR);
    }

    private void truncate(DataType type, ByteSource in, ByteSink out) {
        if (type.kind().isInteger()) {
            long value = in.readLong();
            long cut = value - Math.floorMod(value, width);
            out.writeLong(cut > value ? Long.MIN_VALUE : cut);
        } else if (type.kind() == DataType.Kind.DECIMAL) {
            BigInteger value = new BigInteger(in.readBytes());
            out.writeBytes(value.subtract(value.mod(BigInteger.valueOf(width))).toByteArray());
        } else {
            int length = in.readInt();
            int kept = 0;
            for (int units = 0; kept < length; kept++) {
                boolean continues =
                        type.kind() == DataType.Kind.STRING && (in.array()[in.position() + kept] & 0xC0) == 0x80;
                if (!continues && ++units > width) {
                    break;
                }
            }
            out.writeBytes(in.array(), in.position(), kept);
        }
    }

    /** The folder for the transformed value at {@code in}. */
    String folder(DataType source, ByteSource in) {
        Object value = Values.read(resultType(source), in);
        String text = switch (transform) {
            case YEAR -> Long.toString(EPOCH_YEAR + (Long) value);
            case MONTH ->
                String.format(
                        Locale.ROOT,
                        "%d-%02d",
                        EPOCH_YEAR + Math.floorDiv((Long) value, 12),
                        Math.floorMod((Long) value, 12) + 1);
            case HOUR ->
                String.format(
                        Locale.ROOT,
                        "%s-%02d",
                        LocalDate.ofEpochDay(Math.floorDiv((Long) value, 24)),
                        Math.floorMod((Long) value, 24));
            default ->
                value instanceof byte[] bytes
                        ? HexFormat.of().formatHex(bytes)
                        : value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
        };
        return escape(name) + "=" + escape(text);
    }

    private static String escape(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        StringBuilder escaped = new StringBuilder();
        for (byte next : bytes) {
            if (next > 0 && (Character.isLetterOrDigit(next) || next == '-' || next == '_' || next == '.')) {
                escaped.append((char) next);
            } else {
                escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits(next));
            }
        }
        if (escaped.length() <= MAX_TEXT) {
            return escaped.toString();
        }
        try {
            return escaped.substring(0, MAX_TEXT - 33) + "~"
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(bytes), 0, 16);
        } catch (NoSuchAlgorithmException required) {
            throw new IllegalStateException("Every Java platform has SHA-256", required);
        }
    }
}
