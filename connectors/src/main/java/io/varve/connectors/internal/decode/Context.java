package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.DecoderSettings.SchemaChanges;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.ColumnHistory;
import io.varve.connectors.internal.decode.value.Nanos;
import io.varve.connectors.internal.decode.value.Placeholder;
import io.varve.connectors.internal.decode.value.Rules;
import io.varve.connectors.internal.decode.value.Rules.DecimalStrings;
import io.varve.error.VarveException;
import io.varve.internal.log.TableRules;
import io.varve.internal.memory.LargeRows;
import io.varve.schema.Column;
import java.util.Base64;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What all of one decoder's source tables share: the settings in the form that is used, the buffer and the counts. */
final class Context {
    final DecoderSettings settings;
    final Format format;
    final boolean readOnly;
    final boolean fullBeforeImages;
    final int maxMessageBytes;
    final Rules rules;
    final @Nullable Placeholder placeholder;
    final Input input;
    final Map<Counter, Long> counts;

    /** By the table's location, since several sources may share one table. */
    final Map<String, KeyChanges> keyChanges = new HashMap<>();

    /** The settings that each table has been given, by its location. */
    final Map<String, TableSettings> given = new HashMap<>();

    /** Counts the calls of {@link Decoder#refresh}. */
    int refreshes;

    /** The time that the last of those calls gave. */
    long refreshedNanos;

    Context(DecoderSettings settings, boolean readOnly) {
        this(settings, readOnly, TableRules.NONE, new Input(), new EnumMap<>(Counter.class));
        settings.requireComplete();
    }

    /** The context of a table that has rules of its own. It shares this one's buffer and counts. */
    Context under(TableRules table) {
        return table.equals(TableRules.NONE)
                ? this
                : new Context(settings.under(table.settings()), readOnly, table, input, counts);
    }

    private Context(
            DecoderSettings settings, boolean readOnly, TableRules table, Input input, Map<Counter, Long> counts) {
        this.input = input;
        this.counts = counts;
        this.settings = settings;
        this.readOnly = readOnly;
        format = settings.format();
        fullBeforeImages = settings.fullBeforeImages();
        maxMessageBytes = settings.maxMessageBytes();
        placeholder = format.namesTables() ? null : new Placeholder(settings.unavailableValue());
        boolean fromBinlog = format.isBinlog();
        rules = new Rules(
                decimalStrings(settings),
                settings.values().containsKey("binary") ? binaryDecoder(settings) : null,
                fromBinlog,
                !format.isFlat(),
                // MySQL has no digits below a microsecond.
                fromBinlog ? Nanos.FAIL : settings.nanos(),
                Set.of(),
                !readOnly && settings.schemaChanges() != SchemaChanges.IGNORE,
                Map.of(),
                ColumnHistory.NONE,
                table,
                settings.hashSecret());
    }

    private static DecimalStrings decimalStrings(DecoderSettings settings) {
        boolean debezium = settings.format().isDebezium();
        return switch (settings.decimals()) {
            case BASE64 -> DecimalStrings.BASE64;
            case TEXT -> DecimalStrings.TEXT;
            case AUTO -> debezium ? DecimalStrings.WHICHEVER_IS_VALID : DecimalStrings.TEXT;
        };
    }

    private static Function<String, byte[]> binaryDecoder(DecoderSettings settings) {
        return switch (settings.binary()) {
            case BASE64 -> Base64.getDecoder()::decode;
            case BASE64_URL_SAFE -> Base64.getUrlDecoder()::decode;
            case HEX -> HexFormat.of()::parseHex;
        };
    }

    void count(Counter counter) {
        counts.merge(counter, 1L, Long::sum);
    }

    /** The columns that {@code --metadata} asks for. */
    List<Column> metadataColumns() {
        return settings.metadata().entrySet().stream()
                .map(entry -> Column.of(entry.getKey(), MetadataKeys.typeOf(format, entry.getValue()))
                        .fromMetadata(entry.getValue()))
                .toList();
    }

    /** A decoder that only reads must not pass a message over as bad, since a job with more memory may have taken it. */
    void refuse(@Nullable String lackOfMemory) {
        if (lackOfMemory != null) {
            throw readOnly ? new VarveException(lackOfMemory) : new Unreadable(lackOfMemory);
        }
    }

    void requireSize(Message message) {
        long bytes = message.bytes();
        if (bytes > maxMessageBytes) {
            throw new Unreadable("The message has %s bytes, and the limit is %s. Raise it with --max-message-size."
                    .formatted(bytes, maxMessageBytes));
        }
        if (bytes > LargeRows.ALONE_BYTES) {
            refuse(LargeRows.refusalOfMessage(bytes));
        }
        if (message.value.length() == 0 && !message.value.isNull()) {
            throw new Unreadable("The message's value is empty. A tombstone has a null value.");
        }
    }
}
