package io.varve.connectors.internal.decode;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNullElse;

import io.varve.connectors.internal.decode.avro.Registry;
import io.varve.connectors.internal.decode.avro.RegistryAccess;
import io.varve.connectors.internal.decode.value.Nanos;
import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.Words;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import java.io.Serializable;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * How messages are to be read. Each setting is text under the name of its flag, which docs/commands.md describes, and is
 * checked when it is set.
 *
 * @param tables the settings of single tables, of which the first that matches counts
 * @param overriding the settings among {@code values} that also win over a table's own
 */
public record DecoderSettings(
        Map<String, String> values, NewTableLayout newTables, List<TableSettings> tables, Set<String> overriding)
        implements Serializable {
    public static final int DEFAULT_MAX_MESSAGE_BYTES = 64 << 20;

    private static final String HASH_SECRET = "hash-secret";

    /** Every setting but those of {@link RegistryAccess}, with the method that reads it and refuses a bad value. */
    private static final Map<String, Consumer<DecoderSettings>> READERS = new TreeMap<>(Map.ofEntries(
            entry("format", DecoderSettings::format),
            entry("key", DecoderSettings::key),
            entry("decimals", DecoderSettings::decimals),
            entry("binary", DecoderSettings::binary),
            entry("schema-changes", DecoderSettings::schemaChanges),
            entry("on-truncate", DecoderSettings::onTruncate),
            entry("on-snapshot", DecoderSettings::onSnapshot),
            entry("metadata", DecoderSettings::metadata),
            entry("full-before-images", DecoderSettings::fullBeforeImages),
            entry("unavailable-value", DecoderSettings::unavailableValue),
            entry("absent-columns", DecoderSettings::absentColumns),
            entry("nanos", DecoderSettings::nanos),
            entry("table-from", DecoderSettings::namesTables),
            entry("include-tables", settings -> settings.pattern("include-tables")),
            entry("exclude-tables", settings -> settings.pattern("exclude-tables")),
            entry("max-message-size", DecoderSettings::maxMessageBytes),
            entry("registry", DecoderSettings::registry),
            entry(HASH_SECRET, DecoderSettings::hashSecret)));

    /** What a decimal string means where no schema says. */
    public enum Decimals {
        /** Whichever of the two is valid, provided that only one is. */
        AUTO,
        BASE64,
        TEXT
    }

    /** How bytes are written where they come as a plain string. */
    public enum Binary {
        BASE64,
        BASE64_URL_SAFE,
        HEX
    }

    /** What to do when the feed has a column that the table lacks, or a wider one. */
    public enum SchemaChanges {
        EVOLVE,
        IGNORE,
        FAIL
    }

    /** What to do when the source table was truncated or dropped. */
    public enum OnTruncate {
        APPLY,
        FAIL,
        SKIP
    }

    /** What becomes of the rows that a new snapshot of the source lacks. */
    public enum OnSnapshot {
        KEEP,
        REPLACE
    }

    /** What a column that an update leaves out comes to. */
    public enum AbsentColumns {
        /** It keeps its value in GoldenGate, and is otherwise null, unless the update is seen to be a minimal row image. */
        AUTO,
        NULL,
        KEEP
    }

    /** What names the table of a Debezium message. */
    public enum TableFrom {
        TOPIC,
        SOURCE
    }

    public DecoderSettings {
        values = Map.copyOf(values);
    }

    public static DecoderSettings of(Format format) {
        return fromMap(Map.of("format", format.toString()));
    }

    public static DecoderSettings fromMap(Map<String, String> values) {
        return new DecoderSettings(values, NewTableLayout.DEFAULT, List.of(), Set.of()).checked();
    }

    /** Sets one setting; null leaves it as it is, so that an absent flag can be passed straight in. */
    public DecoderSettings with(String name, @Nullable String value) {
        if (value == null) {
            return this;
        }
        Map<String, String> changed = new TreeMap<>(values);
        changed.put(name, value);
        return new DecoderSettings(changed, newTables, tables, overriding).checked();
    }

    public DecoderSettings with(NewTableLayout layout) {
        return new DecoderSettings(values, layout, tables, overriding);
    }

    public DecoderSettings withTables(List<TableSettings> own) {
        return new DecoderSettings(values, newTables, List.copyOf(own), overriding);
    }

    /** Sets some settings for every table, whatever its own rules say. */
    public DecoderSettings overriddenBy(DecoderSettings flags) {
        return new DecoderSettings(under(flags.values).values, newTables, tables, flags.values.keySet());
    }

    /** The settings of a table that has some of its own. */
    public DecoderSettings under(Map<String, String> own) {
        Map<String, String> changed = new TreeMap<>(values);
        own.forEach(
                (name, value) -> changed.merge(name, value, (job, table) -> overriding.contains(name) ? job : table));
        return new DecoderSettings(changed, newTables, tables, overriding).checked();
    }

    /** The first entry that is for a source, or for the table that it goes to. */
    public TableSettings of(SourceTable source, Storage table) {
        return tables.stream()
                .filter(entry -> entry.isFor(source, table.name()))
                .findFirst()
                .orElse(TableSettings.NONE);
    }

    /** What a table's log may keep: no secret, and nothing about new tables. */
    public Map<String, String> toMap() {
        Map<String, String> kept = new TreeMap<>(values);
        kept.keySet().removeAll(RegistryAccess.NAMES);
        kept.remove(HASH_SECRET);
        kept.computeIfPresent("registry", (name, url) -> url.replaceAll("//[^/]*@", "//"));
        return kept;
    }

    /** Refuses settings that do not work together. Call it before a job starts. */
    public void requireComplete() {
        if (format().isAvro() && registry() == null) {
            throw new InvalidInputException(format() + " needs a schema registry. Give its URL with --registry.");
        }
        if (format().isFlat() && namesTables()) {
            throw new InvalidInputException(
                    "--table-from source needs Debezium's envelope, and a message of %s is only a row. Give each table a topic of its own."
                            .formatted(format()));
        }
        if (registry() != null) {
            newRegistry();
        }
        metadata().values().forEach(key -> MetadataKeys.typeOf(format(), key));
        for (TableSettings table : tables) {
            under(table.decoder()).metadata().values().forEach(key -> MetadataKeys.typeOf(format(), key));
            if (hashSecret() == null
                    && !requireNonNullElse(table.hashed(), List.of()).isEmpty()) {
                throw new InvalidInputException(
                        "The `hash-columns` of %s need a `hash-secret`.".formatted(table.name()));
            }
        }
    }

    public Format format() {
        return Format.parse(values.getOrDefault("format", "debezium-json"));
    }

    public List<String> key() {
        return list("key");
    }

    public Decimals decimals() {
        return choice("decimals", Decimals.values());
    }

    public Binary binary() {
        return choice("binary", Binary.values());
    }

    public SchemaChanges schemaChanges() {
        return choice("schema-changes", SchemaChanges.values());
    }

    public OnTruncate onTruncate() {
        return choice("on-truncate", OnTruncate.values());
    }

    public AbsentColumns absentColumns() {
        return choice("absent-columns", AbsentColumns.values());
    }

    public Nanos nanos() {
        return choice("nanos", Nanos.values());
    }

    /** Whether each message names its table, so that a topic may carry many. Otherwise the topic names it. */
    public boolean namesTables() {
        return choice("table-from", TableFrom.values()) == TableFrom.SOURCE || format().namesTables();
    }

    public OnSnapshot onSnapshot() {
        return choice("on-snapshot", OnSnapshot.values());
    }

    /** Metadata keys by column name. */
    public Map<String, String> metadata() {
        Map<String, String> keys = new LinkedHashMap<>();
        for (String entry : list("metadata")) {
            int equals = entry.indexOf('=');
            String key = entry.substring(equals + 1).strip();
            String name = equals < 0
                    ? key.replace('.', '_')
                    : entry.substring(0, equals).strip();
            if (name.isEmpty() || key.isEmpty()) {
                throw new InvalidInputException(
                        "--metadata cannot be `" + entry + "`. Write COLUMN=KEY, as in pos=source.position.");
            }
            keys.put(name, key);
        }
        return keys;
    }

    public boolean fullBeforeImages() {
        return Boolean.parseBoolean(values.get("full-before-images"));
    }

    public String unavailableValue() {
        String text = values.getOrDefault("unavailable-value", "__debezium_unavailable_value");
        if (!text.matches("hex:([0-9a-fA-F]{2})+|(?!hex:).+")) {
            throw new InvalidInputException("--unavailable-value is some text, or hex: and pairs of hex digits.");
        }
        return text;
    }

    /** Whether the include and exclude patterns let a source table through. */
    public boolean includes(SourceTable source) {
        Pattern include = pattern("include-tables");
        Pattern exclude = pattern("exclude-tables");
        return (include == null || source.matches(include)) && (exclude == null || !source.matches(exclude));
    }

    public int maxMessageBytes() {
        String text = values.get("max-message-size");
        if (text == null) {
            return DEFAULT_MAX_MESSAGE_BYTES;
        }
        if (!text.matches("[1-9][0-9]{0,9}") || Long.parseLong(text) > 1 << 30) {
            throw new InvalidInputException("--max-message-size cannot be " + text + ". It is 1 byte to 1GB.");
        }
        return Integer.parseInt(text);
    }

    public @Nullable String registry() {
        return values.get("registry");
    }

    /** Only for settings that name a registry. */
    Registry newRegistry() {
        return new Registry(Objects.requireNonNull(registry()), new RegistryAccess(values));
    }

    @Nullable
    String hashSecret() {
        String secret = values.get(HASH_SECRET);
        if ("".equals(secret)) {
            throw new InvalidInputException("--hash-secret is empty, which would let anyone work out a hash.");
        }
        return secret;
    }

    private DecoderSettings checked() {
        for (String name : new TreeSet<>(values.keySet())) {
            Consumer<DecoderSettings> reader = READERS.get(name);
            if (reader != null) {
                reader.accept(this);
            } else if (!RegistryAccess.NAMES.contains(name)) {
                throw new InvalidInputException("`%s` is not a decoder setting. They are: %s."
                        .formatted(name, String.join(", ", READERS.keySet())));
            }
        }
        return this;
    }

    /** The first choice is the default. */
    private <T extends Enum<T>> T choice(String name, T[] choices) {
        String text = values.get(name);
        return text == null ? choices[0] : Words.parse(choices, "--" + name, text);
    }

    private List<String> list(String name) {
        return Arrays.stream(values.getOrDefault(name, "").split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    private @Nullable Pattern pattern(String name) {
        String text = values.get(name);
        try {
            return text == null ? null : Pattern.compile(text);
        } catch (PatternSyntaxException wrong) {
            throw new InvalidInputException(
                    "--%s `%s` is not a regular expression: %s.".formatted(name, text, wrong.getDescription()), wrong);
        }
    }

    @Override
    public String toString() {
        return toMap().toString();
    }
}
