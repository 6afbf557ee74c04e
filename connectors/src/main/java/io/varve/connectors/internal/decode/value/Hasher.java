package io.varve.connectors.internal.decode.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import java.math.BigDecimal;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a field's values by their HMAC-SHA-256, in hex. What is hashed is the value's plain text, whatever its type
 * and however the feed encodes it, so that a key joins a foreign key of another width, or in another format.
 */
public final class Hasher {
    private static final String ALGORITHM = "HmacSHA256";

    /** A number with more digits, or a larger exponent, is hashed as it is written, since its plain text has no useful bound. */
    private static final int MAX_SCALE = 1000;

    private final Mac mac;
    private final FeedType feed;
    private final @Nullable Converter typed;
    private final ByteSink value = new ByteSink();

    Hasher(FeedType feed, Site site) {
        this.feed = feed;
        mac = mac(requireNonNull(site.rules().hashSecret()));
        typed = feed.isKnown() && !feed.type().kind().isNested()
                ? new Converter(Column.of("hashed", feed.type()), feed, site)
                : null;
    }

    /** A value that can be stored to recognise the secret by. It gives away no more than any hash of a known value. */
    public static String checkOf(String secret) {
        return HexFormat.of().formatHex(mac(secret).doFinal("varve: the check of a hash secret".getBytes(UTF_8)), 0, 8);
    }

    private static Mac mac(String secret) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM));
            return mac;
        } catch (GeneralSecurityException impossible) {
            throw new IllegalStateException("Every Java has " + ALGORITHM + ".", impossible);
        }
    }

    String hash(Cell cell) {
        Object plain = valueOf(cell);
        // A decimal that is too wide for a DECIMAL has been read as text.
        boolean number = plain instanceof Number || feed.isDecimal() || feed.scale() > 0;
        String text = number ? asNumber(plain.toString()) : plain.toString();
        return HexFormat.of().formatHex(mac.doFinal(plain instanceof byte[] bytes ? bytes : text.getBytes(UTF_8)));
    }

    private Object valueOf(Cell cell) {
        if (typed != null) {
            try {
                typed.write(cell, value.clear());
                return Values.read(feed.type(), new ByteSource().reset(value.array(), 0));
            } catch (Unreadable unfit) {
                // A value that its own type cannot hold, such as MySQL's zero date, is still a value to hash.
            }
        }
        return switch (cell.kind()) {
            case Cell.BYTES -> Arrays.copyOfRange(cell.bytes(), cell.start(), cell.end());
            case Cell.NUMBER, Cell.FLOAT, Cell.DOUBLE -> asNumber(cell.text());
            default -> cell.text();
        };
    }

    /** A number without an exponent or trailing zeros. */
    private static String asNumber(String text) {
        try {
            if (text.length() > MAX_SCALE) {
                return text;
            }
            BigDecimal number = new BigDecimal(text).stripTrailingZeros();
            return Math.abs(number.scale()) > MAX_SCALE ? text : number.toPlainString();
        } catch (NumberFormatException notFinite) {
            return text;
        }
    }
}
