package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.format.DmsEvent;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.format.SourcePosition;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.connectors.internal.decode.value.Numbers;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Says what a message is and where it stands among its source's changes. It looks at no table. Not thread-safe. */
public final class SourceEventReader {
    /** A time below this is in seconds. Maxwell gives its rows' times in seconds, and its DDL's in milliseconds. */
    private static final long LEAST_MILLIS = 100_000_000_000L;

    private static final int MAX_DIGITS = 18;
    private static final SourceTable NO_SOURCE = new SourceTable("", "");

    private final Decoder<Destination> decoder;
    private final PositionReader positions;
    private final Format format;
    private final Map<Event, Times> times = new WeakHashMap<>();

    /** The fields that say when the database made a change, and when the connector made its message. */
    private record Times(@Nullable Cell made, @Nullable Cell sent) {}

    public SourceEventReader(DecoderSettings settings) {
        format = settings.format();
        positions = new PositionReader(settings);
        decoder = Decoder.readOnly(settings, source -> {
            throw new IllegalStateException("No message is decoded here.");
        });
    }

    /** @throws io.varve.error.StorageException if the registry failed */
    public SourceEvent read(Message message) {
        Source<Destination> source = null;
        try {
            decoder.context().requireSize(message);
            source = decoder.sourceOf(message);
            if (source != null && source.isIncluded()) {
                return read(message, source);
            }
        } catch (Unreadable bad) {
            // The job's own decoder has reported it, or will.
        } finally {
            decoder.release();
        }
        return other(message, source == null ? NO_SOURCE : source.name());
    }

    private SourceEvent read(Message message, Source<Destination> source) {
        Event event = source.event();
        Times fields = times.get(event);
        if (fields == null) {
            fields = timesOf(event);
            times.put(event, fields);
            event.reread(message.key, message.value);
        }
        Op op = event.read(message.key, message.value);
        if (op == Op.CONTROL || op == Op.TOMBSTONE) {
            return other(message, source.name());
        }
        String origin = event.origin(message.key, message.value);
        SourceEvent.Kind kind = op == Op.TRUNCATE
                ? SourceEvent.Kind.TRUNCATE
                : op == Op.INSERT && event.isSnapshot() ? event.placeInSnapshot() : SourceEvent.Kind.CHANGE;
        long kafkaMillis = Math.max(0, message.timestampMillis());
        long sent = number(fields.sent);
        long made = number(fields.made);
        if (format == Format.MAXWELL_JSON) {
            made = (made < LEAST_MILLIS ? made : made / 1000) * 1000;
        }
        // The reader of positions makes a copy of its own, and the message may be a large one.
        decoder.release();
        // The rows of Maxwell's bootstrap are given the lowest position, though a truncate may precede them.
        String position = positions
                .read(message)
                .filter(found -> format != Format.MAXWELL_JSON || !found.isSnapshot())
                .map(SourcePosition::text)
                .orElse("");
        SourceEvent.Stamp stamp = new SourceEvent.Stamp(position, made, sent > 0 ? sent : kafkaMillis, kafkaMillis);
        return new SourceEvent(kind, source.name(), origin, message.partition(), message.offset(), stamp, null);
    }

    private Times timesOf(Event event) {
        if (format.isDebezium()) {
            return new Times(event.field("source.ts_ms"), event.field("ts_ms"));
        }
        if (format == Format.DMS_JSON) {
            // Control records and the rows of a full load have no commit time, so only this time is common to all.
            return new Times(event.field("metadata.timestamp"), event.field("metadata.timestamp"));
        }
        if (format == Format.CANAL_JSON) {
            return new Times(event.field("es"), event.field("ts"));
        }
        return new Times(format == Format.MAXWELL_JSON ? event.field("ts") : null, null);
    }

    private long number(@Nullable Cell cell) {
        if (cell != null && format == Format.DMS_JSON) {
            return DmsEvent.millis(cell);
        }
        boolean whole = cell != null
                && (cell.kind() == Cell.LONG || (cell.kind() == Cell.DIGITS && cell.length() <= MAX_DIGITS));
        return cell != null && whole ? Math.max(0, Numbers.toLong(cell)) : 0;
    }

    private static SourceEvent other(Message message, SourceTable source) {
        long millis = Math.max(0, message.timestampMillis());
        return new SourceEvent(
                SourceEvent.Kind.OTHER,
                source,
                "",
                message.partition(),
                message.offset(),
                new SourceEvent.Stamp("", 0, millis, millis),
                null);
    }
}
