package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.log.TableRules.Mode;
import io.varve.schema.Partition;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Entries under {@code tables} that count for every table, and the hashes that they should lead to. */
final class Entries {
    static final String SECRET = "a secret for tests";

    private Entries() {}

    static TableSettings of(Mode mode) {
        return of(mode, List.of(), List.of(), Map.of());
    }

    static TableSettings of(Mode mode, List<String> hashed, List<Partition> partitions, Map<String, String> decoder) {
        TableSettings.Layout layout = new TableSettings.Layout(null, null, partitions, null, Map.of());
        return new TableSettings(".*", decoder, null, mode, null, null, hashed, null, layout);
    }

    static TableSettings typed(String columns) {
        return new TableSettings(
                ".*", Map.of(), null, null, null, null, null, Ddl.columns(columns), TableSettings.NONE.layout());
    }

    /** The settings of a job whose tables are in a mode, and hash some columns. */
    static DecoderSettings hashing(Format format, Mode mode, String... columns) {
        return Lake.settings(format, "hash-secret", SECRET)
                .withTables(List.of(of(mode, List.of(columns), List.of(), Map.of())));
    }

    /** The hashes of some texts, between bars. */
    static String hashes(String... texts) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(SECRET.getBytes(UTF_8), mac.getAlgorithm()));
            return Stream.of(texts)
                    .map(text -> HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8))))
                    .collect(Collectors.joining("|"));
        } catch (GeneralSecurityException failure) {
            throw new AssertionError(failure);
        }
    }
}
