package io.varve.jobs.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.jobs.output.OutputOptions;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka message's key or value, as {@code rejects} and {@code replay} print it.
 *
 * @param encoding {@code text} if that loses nothing, or else {@code base64}
 */
record Payload(@Nullable String text, @Nullable String encoding) {
    private static final int TERMINAL_CHARACTERS = 60;

    /** Only a table on a terminal gets a long one cut short, since no program reads that. */
    static Payload of(byte @Nullable [] bytes, OutputOptions output) {
        if (bytes == null) {
            return new Payload(null, null);
        }
        String decoded = new String(bytes, UTF_8);
        boolean isText = Arrays.equals(decoded.getBytes(UTF_8), bytes);
        String text = isText ? decoded : Base64.getEncoder().encodeToString(bytes);
        if (output.isTableOnTerminal() && text.codePointCount(0, text.length()) > TERMINAL_CHARACTERS) {
            text = text.substring(0, text.offsetByCodePoints(0, TERMINAL_CHARACTERS - 1)) + "…";
        }
        return new Payload(text, isText ? "text" : "base64");
    }
}
