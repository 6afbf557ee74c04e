package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.Slice;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.FeedType;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.schema.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Debezium's envelope, in JSON or in Avro. */
public final class DebeziumEvent extends Event {
    private final Reader reader;
    private final Cell op;
    private final ControlMessages control;
    private final MongoDocuments mongo;

    /**
     * Whether the topic is from the MongoDB connector. A tombstone does not show that, so this goes by the last change,
     * and before the first change by the table's key.
     */
    private boolean documents;

    private boolean hasSeenChange;
    private boolean partial;
    private @Nullable Origin origin;

    private @Nullable Cell snapshot;
    private FeedType envelopeType = FeedType.UNKNOWN;

    private DebeziumEvent(Cell root, Reader reader, @Nullable Reader avroKeys) {
        super(root, root.fields().cell("after"), root.fields().cell("before"), avroKeys);
        this.reader = reader;
        op = root.fields().cell("op");
        control = new ControlMessages(root.fields());
        mongo = new MongoDocuments(this);
    }

    public static Event json(Input input) {
        Cell root = new Cell(input);
        // Fields whose names repeat are quicker to scan than to pass over.
        root.fields().cell("source").fields();
        return new DebeziumEvent(root, new JsonReader(root, true), null);
    }

    public static Event avro(Input input, Reader values, Reader keys) {
        return new DebeziumEvent(new Cell(input), values, keys);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A reader gives one object for one schema.
    public Op read(Slice keyBytes, Slice value) {
        if (value.isNull()) {
            root.clear();
        } else {
            FeedType type = reader.read(value, root);
            if (type != envelopeType && root.hasValue()) {
                envelopeType = type;
                FeedType image = type.child(type.child("after").isKnown() ? "after" : "before");
                // The schema calls a document a string.
                rowType = image.children().isEmpty() ? FeedType.UNKNOWN : image;
            }
        }
        Op meaning = root.hasValue() ? op() : Op.TOMBSTONE;
        if (meaning == Op.CONTROL) {
            return meaning;
        }
        key.read(keyBytes);
        if (meaning != Op.TOMBSTONE) {
            documents = mongo.recognises();
            hasSeenChange = true;
        }
        partial = documents && mongo.rewrite(meaning);
        if (meaning == Op.INSERT || meaning == Op.UPDATE) {
            requireObject(after, "The message's `after`");
        }
        if (before.hasValue()) {
            requireObject(before, "The message's `before`");
        }
        return meaning;
    }

    private Op op() {
        if (!op.isPresent()) {
            if (!after.isPresent() && (control.isHeartbeat() || control.isTransaction() || control.isDdl())) {
                return Op.CONTROL;
            }
            throw new Unreadable(
                    "The message has no `op`, so it is no Debezium event. For plain rows use --format json.");
        }
        return switch (op.isText() && op.length() == 1 ? op.bytes()[op.start()] : 0) {
            case 'c', 'r' -> Op.INSERT;
            case 'u' -> Op.UPDATE;
            case 'd' -> Op.DELETE;
            case 't' -> Op.TRUNCATE;
            case 'm' -> Op.CONTROL;
            default -> throw new Unreadable("The message's `op` is " + op + ", which Debezium does not send.");
        };
    }

    @Override
    public String origin(Slice keyBytes, Slice value) {
        if (origin == null) {
            Cell source = root.fields().hold("source");
            // Avro gives a record whole or by its fields, and a column may want it whole.
            if (source.isAskedFor() && !source.wantsFields()) {
                return "";
            }
            origin = new Origin(source);
            snapshot = source.fields().cell("snapshot");
            reread(keyBytes, value);
        }
        SourceTable table = origin.read();
        return table == null ? "" : table.name();
    }

    @Override
    public String wholeOrigin() {
        return origin == null ? "" : origin.wholeName();
    }

    @Override
    public void noteTableKey(List<Column> columns) {
        documents |= !hasSeenChange
                && columns.stream().anyMatch(column -> column.feedName().equals(KeyFields.DOCUMENT_ID))
                && columns.stream().noneMatch(column -> column.feedName().equals("id"));
    }

    @Override
    public boolean isDocument() {
        return documents;
    }

    @Override
    public boolean updatesArePartial() {
        return partial;
    }

    @Override
    public boolean isSnapshot() {
        return op.bytes()[op.start()] == 'r';
    }

    @Override
    public SourceEvent.Kind placeInSnapshot() {
        // Nearly every row says "true", so the first letter is looked at before any string is made.
        if (snapshot == null
                || !snapshot.isText()
                || snapshot.length() == 0
                || snapshot.bytes()[snapshot.start()] == 't') {
            return SourceEvent.Kind.SNAPSHOT_ROW;
        }
        return switch (snapshot.text()) {
            case "first", "first_in_data_collection" -> SourceEvent.Kind.SNAPSHOT_FIRST;
            case "last", "last_in_data_collection" -> SourceEvent.Kind.SNAPSHOT_LAST;
            case "incremental" -> SourceEvent.Kind.CHANGE;
            default -> SourceEvent.Kind.SNAPSHOT_ROW;
        };
    }

    @Override
    public boolean deletesHoldFiller() {
        return true;
    }
}
