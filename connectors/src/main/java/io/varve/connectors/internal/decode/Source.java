package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.DecoderSettings.OnTruncate;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.log.SourceTable;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one source table's messages to their destination, or passes over them. */
final class Source<D extends Destination> {
    private static final Logger LOG = LoggerFactory.getLogger(Source.class);

    private final SourceTable name;
    private final Event event;
    private final Context context;
    private final Function<SourceTable, D> destinations;
    private final boolean included;
    private @Nullable D destination;
    private @Nullable EvolvingTable table;
    private String origin = "";

    Source(SourceTable name, Event event, Context context, Function<SourceTable, D> destinations) {
        this.name = name;
        this.event = event;
        this.context = context;
        this.destinations = destinations;
        included = context.settings.includes(name);
    }

    void decode(Message message, Changes<D> out) {
        if (!included) {
            context.count(Counter.EXCLUDED_MESSAGES);
            out.belongTo(null, null);
            return;
        }
        // A source gets a destination with its first change, since a topic of heartbeats is no table.
        boolean known = destination != null;
        if (known && !claim(message, out)) {
            return;
        }
        context.requireSize(message);
        Op op = event.read(message.key, message.value);
        if (op == Op.CONTROL) {
            context.count(Counter.CONTROL_MESSAGES);
            if (!known) {
                out.belongTo(null, null);
            }
        } else if (known || claim(message, out)) {
            EvolvingTable current = Objects.requireNonNull(table);
            noteOrigin(message);
            try {
                if (op == Op.TRUNCATE && !current.isLog()) {
                    truncate(message, current);
                } else {
                    current.write(op, message, out);
                }
            } finally {
                out.belongTo(destination, current);
            }
        }
    }

    private void noteOrigin(Message message) {
        String named = event.origin(message.key, message.value);
        if (!named.isEmpty() && !named.equals(origin)) {
            Objects.requireNonNull(destination).noteOrigin(named);
            origin = named;
        }
    }

    boolean hasDestination() {
        return destination != null;
    }

    SourceTable name() {
        return name;
    }

    /** Notes the message's table in {@code out}, and returns whether the table still needs the message. */
    boolean claim(Message message, Changes<D> out) {
        if (destination == null || table == null) {
            destination = destinations.apply(name);
            table = new EvolvingTable(name, destination.storage(), event, context);
        }
        out.belongTo(destination, table);
        return !destination.holds(message);
    }

    /** It cannot be applied: it comes in one partition, in no order with the changes in the others. */
    private void truncate(Message message, EvolvingTable current) {
        if (current.exists() && current.settings().onTruncate() == OnTruncate.FAIL) {
            throw new Unreadable("The source table " + name + " was truncated, and the message does not say which rows"
                    + " that removed. Delete the table's rows, or keep them, and go on with --on-truncate skip.");
        }
        context.count(Counter.SKIPPED_TRUNCATES);
        LOG.warn(
                "Passed over a truncate of {} at topic {}, partition {}, offset {}. The table keeps its rows.",
                name,
                message.topic(),
                message.partition(),
                message.offset());
    }
}
