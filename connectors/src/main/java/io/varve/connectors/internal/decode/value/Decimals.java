package io.varve.connectors.internal.decode.value;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Items;
import io.varve.connectors.internal.decode.value.FeedType.Encoding;
import io.varve.connectors.internal.decode.value.Rules.DecimalStrings;
import io.varve.internal.encoding.ByteSink;
import io.varve.schema.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads one field's decimals, which may be numbers, text, unscaled bytes or Debezium's {@code {scale, value}}. */
final class Decimals {
    /** PostgreSQL's widest numeric has 147,455 digits, which take 61 kB. */
    private static final int MAX_UNSCALED_BYTES = 1 << 16;

    private static final int MAX_SCALE = 1 << 18;

    private final DataType type;
    private final DecimalStrings strings;
    private final int unscaledScale;
    private final long bound;

    Decimals(FeedType feed, DataType type, Rules rules) {
        this.type = type;
        boolean unscaled = feed.encoding() == Encoding.UNSCALED;
        strings = unscaled ? DecimalStrings.BASE64 : feed.isKnown() ? DecimalStrings.TEXT : rules.decimals();
        unscaledScale = unscaled ? feed.scale() : type.scale();
        bound = type.precision() > Numbers.LONG_DIGITS ? Long.MAX_VALUE : Numbers.powerOfTen(type.precision());
    }

    void write(Cell cell, ByteSink out) {
        long unscaled = strings == DecimalStrings.BASE64 && cell.isText()
                ? Numbers.NOT_SIMPLE
                : Numbers.scaled(cell, type.scale());
        // A simple number needs no second look, unless it is also base64.
        if ((unscaled == Numbers.NOT_SIMPLE || Binaries.isBase64(cell)) && isUnscaled(cell)) {
            unscaled = unscaledScale == type.scale() ? Binaries.smallInteger(cell) : Numbers.NOT_SIMPLE;
        }
        if (unscaled == Numbers.NOT_SIMPLE) {
            out.writeBytes(fit(read(cell)).unscaledValue().toByteArray());
        } else if (Math.abs(unscaled) < bound) {
            out.writeDecimal(unscaled);
        } else {
            throw Misfit.outOfRange();
        }
    }

    BigDecimal read(Cell cell) {
        if (cell.kind() == Cell.OBJECT) {
            BigDecimal number = variableScale(cell);
            if (number != null) {
                return number;
            }
        }
        if (isUnscaled(cell)) {
            return unscaled(cell, unscaledScale);
        }
        if (cell.isText() && Binaries.isBase64(cell) && !Numbers.isNumber(cell)) {
            throw new Misfit("it is not a number; for Debezium's base64 without a schema, give --decimals base64");
        }
        return Numbers.exact(cell);
    }

    private boolean isUnscaled(Cell cell) {
        if (!cell.isText() || strings == DecimalStrings.TEXT) {
            return cell.kind() == Cell.BYTES;
        }
        if (strings == DecimalStrings.BASE64) {
            return true;
        }
        boolean base64 = Binaries.isBase64(cell);
        if (base64 && Numbers.isNumber(cell)) {
            throw new Misfit("it is both a number and base64; say which with --decimals text or --decimals base64");
        }
        if (!base64 && Numbers.scaled(cell, type.scale()) == Numbers.NOT_SIMPLE && !Numbers.isNumber(cell)) {
            throw new Misfit("it is neither a number nor base64, the two forms that --decimals chooses between");
        }
        return base64;
    }

    private BigDecimal fit(BigDecimal number) {
        if (number.signum() == 0) {
            return BigDecimal.ZERO;
        }
        // Both tests come before the rescaling, which a huge exponent would make endless.
        int wholeDigits = number.precision() - number.scale();
        if (wholeDigits > type.precision() - type.scale()) {
            throw Misfit.outOfRange();
        }
        if (wholeDigits <= -type.scale()) {
            throw Misfit.needsRounding();
        }
        BigDecimal scaled = number.setScale(type.scale(), RoundingMode.DOWN);
        if (scaled.compareTo(number) != 0) {
            throw Misfit.needsRounding();
        }
        return scaled;
    }

    /** The number that an object stands for, if it has exactly a scale and a value. */
    static @Nullable BigDecimal variableScale(Cell object) {
        Cell scale = new Cell(object.input());
        Cell value = new Cell(object.input());
        for (Items items = Items.of(object); items.next(); ) {
            String name = items.name().text();
            Cell part = name.equals("scale") ? scale : name.equals("value") ? value : null;
            if (part == null || part.isPresent()) {
                return null;
            }
            part.copy(items.value());
        }
        return scale.kind() == Cell.DIGITS && value.isText() && Binaries.isBase64(value)
                ? unscaled(value, Numbers.toLong(scale))
                : null;
    }

    private static BigDecimal unscaled(Cell cell, long scale) {
        if (cell.kind() != Cell.BYTES && !Binaries.isBase64(cell)) {
            throw new Misfit("it is not base64, which its schema or --decimals says that it is");
        }
        byte[] bytes = cell.kind() == Cell.BYTES
                ? Arrays.copyOfRange(cell.bytes(), cell.start(), cell.end())
                : Binaries.base64(cell);
        if (bytes.length == 0 || bytes.length > MAX_UNSCALED_BYTES || scale > MAX_SCALE || scale < -MAX_SCALE) {
            throw Misfit.outOfRange();
        }
        return new BigDecimal(new BigInteger(bytes), (int) scale);
    }
}
