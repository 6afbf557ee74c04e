package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Slice;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.internal.log.SourceEvent;
import io.varve.schema.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The message of one source table that is being read, in terms that all formats share. Each read overwrites it. */
public abstract class Event {
    final Cell root;
    final Cell after;
    final Cell before;
    final MessageKey key;
    FeedType rowType = FeedType.UNKNOWN;
    private @Nullable Doubt doubt;

    Event(Cell root, Cell after, Cell before, @Nullable Reader avroKeys) {
        this.root = root;
        this.after = after;
        this.before = before;
        key = new MessageKey(root.input(), avroKeys);
        after.fields();
        before.fields();
    }

    public abstract Op read(Slice keyBytes, Slice value);

    /** Reads the same message again, so that cells which were asked for since are filled too. */
    public void reread(Slice keyBytes, Slice value) {
        read(keyBytes, value);
    }

    /** The whole value, in whose fields metadata is found. */
    public final Cell root() {
        return root;
    }

    /** The cell of an envelope's field, such as {@code source.lsn}, which is filled from the next scan on. */
    public final Cell field(String path) {
        return field(root, path);
    }

    static Cell field(Cell object, String path) {
        Cell cell = object;
        for (String name : path.split("\\.", -1)) {
            cell = cell.fields().cell(name);
        }
        return cell;
    }

    /** The name of the Debezium connector that sent the message, such as {@code postgresql}. Empty if it is not known. */
    public final String connector() {
        Cell source = root.fields().find("source");
        Cell name =
                source == null || !source.wantsFields() ? null : source.fields().find("connector");
        return name == null ? "" : name.textOr("");
    }

    /** Whether an insert is a row of a snapshot, rather than a new one. */
    public boolean isSnapshot() {
        return false;
    }

    /** Whether a row of a snapshot is its table's first or last. Ask after {@link #origin}. */
    public SourceEvent.Kind placeInSnapshot() {
        return SourceEvent.Kind.SNAPSHOT_ROW;
    }

    /** Whether a truncate stands for a table that was dropped. */
    public boolean isDrop() {
        return false;
    }

    /** Fills the images with the row at {@code index}, which counts up from 0. Returns whether there is one. */
    public boolean select(int index) {
        return index == 0;
    }

    /** The new row. */
    public final Cell after() {
        return after;
    }

    /** The earlier row, or the part of it that changed; no object if the message does not have it. */
    public final Cell before() {
        return before;
    }

    /** The image that a delete has its key in. */
    public Cell deleted() {
        return before;
    }

    /** What the feed's schema says of the images. A tombstone leaves the last message's. */
    public final FeedType rowType() {
        return rowType;
    }

    public final MessageKey key() {
        return key;
    }

    /** The source's key as the value lists it: the same object while it stays the same. Empty if it does not. */
    public List<String> listedKey() {
        return List.of();
    }

    /** The source's key, wherever the message tells it. */
    public List<String> sourceKey() {
        return key.hasFields() ? key.names() : listedKey();
    }

    /** Whether the message shows that the source table has a key, without naming its columns. */
    public boolean hasUnnamedKey() {
        return false;
    }

    /** Tells the event the key of its table, before the first message is read for that table. */
    public void noteTableKey(List<Column> columns) {}

    /** The row's ENUM and SET fields, whose values may come as numbers: the same list while they stay the same. */
    public List<EnumField> enums() {
        return List.of();
    }

    /** Whether the row is a document, which has no schema and needs none. */
    public boolean isDocument() {
        return false;
    }

    /** The table that {@link #origin} has just found, with its database and server, for a notice. Empty if there is none. */
    public String wholeOrigin() {
        return "";
    }

    public final void raise(Doubt found) {
        doubt = found;
    }

    /** Returns the doubt that was raised since the last call, if any. */
    public final @Nullable Doubt takeDoubt() {
        Doubt found = doubt;
        doubt = null;
        return found;
    }

    /** Where the topic names the table: the one that the message itself names, or else empty. */
    public String origin(Slice keyBytes, Slice value) {
        return "";
    }

    /** Whether a delete's image may hold filler outside the key. */
    public boolean deletesHoldFiller() {
        return false;
    }

    /** Whether this update is known to leave out the columns that it does not change. */
    public boolean updatesArePartial() {
        return false;
    }

    static void requireObject(Cell cell, String what) {
        if (cell.kind() != Cell.OBJECT) {
            throw new Unreadable(
                    "%s should be an object, but is %s.".formatted(what, cell.isPresent() ? cell : "missing"));
        }
    }
}
