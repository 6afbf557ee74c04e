package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.KeyFields;
import io.varve.connectors.internal.decode.format.MessageKey;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Fields;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Binding;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.connectors.internal.decode.value.Outgrown;
import io.varve.connectors.internal.decode.value.Rules;
import io.varve.connectors.internal.decode.value.ShellWords;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.log.TableRules;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares the source's key with the table's, and reads the table's key from a message key that is the same. */
final class KeyCheck {
    /** How a message's key stands to the table's. */
    enum Verdict {
        UNTOLD,
        SAME,
        OTHER
    }

    private final List<Column> columns;
    private final Schema schema;
    private final TableRules table;
    private final Map<String, Integer> renames;
    private final Event event;
    private final MessageKey key;
    private final Binding untyped;
    private final Image typed;
    private final boolean fromMetadata;
    private List<String> lastListed = List.of();
    private Verdict lastVerdict = Verdict.UNTOLD;

    /** The cells of the message key that no column answers to, as of one version of its fields. */
    private Cell[] strangers = new Cell[0];

    private int strangersVersion = -1;
    private @Nullable Cell shardField;

    KeyCheck(ChangeLayout layout, Event event, Input input, Rules rules) {
        List<Column> columns = layout.key();
        this.columns = columns;
        schema = layout.schema();
        table = rules.table();
        renames = rules.renames();
        this.event = event;
        key = event.key();
        Function<FeedType, Binding> bind =
                type -> new Binding(input, key.root().fields(), columns, type, Set.of(), rules);
        untyped = bind.apply(FeedType.UNKNOWN);
        typed = new Image(bind.andThen(KeyCheck::requireWideEnough));
        fromMetadata = columns.stream().anyMatch(column -> column.origin() == Column.Origin.METADATA);
    }

    /** The rules for reading message keys. A flattened MongoDB feed calls the key {@code id} there, and {@code _id} in the row. */
    static Rules rulesOfKeys(Schema schema, Format format, Rules rules) {
        boolean isLog = rules.table().mode() == TableRules.Mode.LOG;
        return (isLog ? schema.columns() : schema.key())
                .stream()
                        .filter(column -> format.isFlat() && column.feedName().equals(KeyFields.DOCUMENT_ID))
                        .findFirst()
                        .map(column -> rules.withAlias("id", column))
                        .orElse(rules);
    }

    /** On a compacted topic, a tombstone may be the first to show that the key has widened. */
    private static Binding requireWideEnough(Binding binding) {
        List<Alteration> widenings = binding.growth().stream()
                .filter(Alteration.Widen.class::isInstance)
                .toList();
        if (!widenings.isEmpty()) {
            throw new Outgrown(widenings);
        }
        return binding;
    }

    @SuppressWarnings("ReferenceEquality") // An unchanged list is the same object.
    Verdict verdict() {
        shardField = null;
        if (fromMetadata) {
            return Verdict.UNTOLD;
        }
        if (key.hasFields()) {
            untyped.resolve();
            boolean covered = true;
            for (int i = 0; covered && i < columns.size(); i++) {
                covered = untyped.cell(i).isPresent();
            }
            int others = key.root().fields().count() - columns.size();
            if (covered && others == 0) {
                return Verdict.SAME;
            }
            shardField = findShardField(covered);
            return covered && others == 1 && shardField != null ? Verdict.SAME : Verdict.OTHER;
        }
        List<String> listed = event.listedKey();
        if (listed != lastListed) {
            lastListed = listed;
            lastVerdict = listed.isEmpty() ? Verdict.UNTOLD : isSame(listed) ? Verdict.SAME : Verdict.OTHER;
        }
        return lastVerdict;
    }

    /** The field of the last key that says which shard its row is from, where the table has no column for it. */
    @Nullable
    Cell shardField() {
        return shardField;
    }

    /** Beside the table's whole key, any field that is not in the row counts. Otherwise only one of a known name does. */
    private @Nullable Cell findShardField(boolean covered) {
        Fields fields = key.root().fields();
        if (strangersVersion != fields.version()) {
            strangersVersion = fields.version();
            strangers = fields.all().stream()
                    .filter(cell -> isStranger(cell.name()))
                    .toArray(Cell[]::new);
        }
        for (Cell cell : strangers) {
            if (cell.hasValue()
                    && (covered || KeyFields.namesShard(cell.name()))
                    && !isIn(event.after(), cell)
                    && !isIn(event.before(), cell)) {
                return cell;
            }
        }
        return null;
    }

    private boolean isStranger(String name) {
        boolean leftOut =
                !table.admits(name) || schema.ignoredFeedNames().stream().anyMatch(name::equalsIgnoreCase);
        return (!leftOut || KeyFields.namesShard(name))
                && schema.columns().stream().noneMatch(column -> answersTo(column, name));
    }

    private static boolean isIn(Cell image, Cell keyField) {
        Cell own = image.fields().find(keyField.name());
        return own != null && own.isPresent();
    }

    private boolean isSame(List<String> names) {
        return names.size() == columns.size()
                && columns.stream().allMatch(column -> names.stream().anyMatch(name -> answersTo(column, name)));
    }

    Unreadable mismatch(String way) {
        return new Unreadable("The message's key is %.300s, but the table's is %s, so a row could be left behind. %s%s"
                .formatted(event.sourceKey(), columns.stream().map(Column::name).toList(), renameAdvice(), way));
    }

    /** The way on if the keys differ in one name only. */
    private String renameAdvice() {
        List<String> sent = event.sourceKey();
        List<Column> vanished = columns.stream()
                .filter(column -> sent.stream().noneMatch(name -> answersTo(column, name)))
                .toList();
        List<String> appeared = sent.stream()
                .filter(name -> schema.columns().stream().noneMatch(column -> answersTo(column, name)))
                .toList();
        if (sent.size() != columns.size() || vanished.size() != 1 || appeared.size() != 1) {
            return "";
        }
        String pair = ShellWords.name(vanished.get(0).name()) + "=" + ShellWords.name(appeared.get(0));
        return "If the source renamed that column, follow it with `varve alter --rename %s`. "
                .formatted(ShellWords.quote(pair));
    }

    /** Writes the message's key, if it is the table's. */
    boolean write(Verdict verdict, ByteSink out) {
        boolean bare = !key.hasFields();
        if (bare && !fromMetadata && writePrinted(out)) {
            return true;
        }
        if (bare ? fromMetadata || columns.size() > 1 || !key.readBare() : verdict != Verdict.SAME) {
            return false;
        }
        // The key may lack a schema while the value has one.
        Binding binding = typed.under(!bare && key.type().isKnown() ? key.type() : event.rowType());
        if (bare) {
            binding.converter(0).write(key.root(), out);
            return true;
        }
        binding.resolve();
        for (int i = 0; i < columns.size(); i++) {
            binding.converter(i).write(binding.cell(i), out);
        }
        return true;
    }

    /** Writes one column of the table's key from the message key, if that has it. It follows a {@link #verdict}. */
    boolean writeColumn(int index, ByteSink out) {
        if (fromMetadata || !key.hasFields() || !untyped.cell(index).hasValue()) {
            return false;
        }
        Binding binding = typed.under(key.type().isKnown() ? key.type() : event.rowType());
        binding.resolve();
        binding.converter(index).write(binding.cell(index), out);
        return true;
    }

    /** Only whole numbers and text are printed in a form that can be read back without doubt. */
    private boolean writePrinted(ByteSink out) {
        List<Map.Entry<String, String>> fields = key.printedFields();
        if (fields.size() != columns.size()) {
            return false;
        }
        List<String> values = new ArrayList<>();
        for (Column column : columns) {
            List<String> own = fields.stream()
                    .filter(field -> answersTo(column, field.getKey()))
                    .map(Map.Entry::getValue)
                    .toList();
            DataType.Kind kind = column.type().kind();
            if (own.size() != 1 || !(kind.isInteger() || kind == DataType.Kind.STRING)) {
                return false;
            }
            values.add(own.get(0));
        }
        Cell cell = new Cell(key.root().input());
        for (int i = 0; i < values.size(); i++) {
            cell.setText(values.get(i).getBytes(UTF_8));
            untyped.converter(i).write(cell, out);
        }
        return true;
    }

    private boolean answersTo(Column column, String name) {
        return Binding.isNamed(column, name)
                || renames.entrySet().stream()
                        .anyMatch(rename -> rename.getValue() == column.id() && name.equalsIgnoreCase(rename.getKey()));
    }
}
