package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.DecoderSettings.OnTruncate;
import io.varve.connectors.internal.decode.format.AlterTable;
import io.varve.connectors.internal.decode.format.Event;
import io.varve.connectors.internal.decode.format.Op;
import io.varve.connectors.internal.decode.scan.Unreadable;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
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
    private final EnumColumns enums;
    private @Nullable D destination;
    private @Nullable EvolvingTable table;
    /** The tables that the messages have said they are from, and that the destination has accepted. */
    private final Set<String> origins = new HashSet<>();

    Source(SourceTable name, Event event, Context context, Function<SourceTable, D> destinations) {
        this.name = name;
        this.event = event;
        this.context = context;
        this.destinations = destinations;
        included = context.settings.includes(name);
        enums = new EnumColumns(event);
    }

    void decode(Message message, Changes<D> out, Predicate<SourceTable> hasTable) {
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
        // A bad message may have left a doubt behind.
        event.takeDoubt();
        Op op = event.read(message.key, message.value);
        if (op == Op.CONTROL) {
            AlterTable statement = AlterTable.in(event);
            if (statement != null && (known || hasTable.test(name))) {
                if (claim(message, out)) {
                    Objects.requireNonNull(table).follow(statement);
                    out.belongTo(destination, table);
                }
            } else if (!known) {
                out.belongTo(null, null);
            }
            context.count(Counter.CONTROL_MESSAGES);
        } else if (op == Op.TRUNCATE && !known && event.isDrop() && !hasTable.test(name)) {
            // Databases drop scratch tables all the time, and those must not claim folders.
            context.count(Counter.CONTROL_MESSAGES);
            out.notable = context.settings.onTruncate() == OnTruncate.APPLY ? Changes.Notable.TRUNCATE : null;
        } else if (known || claim(message, out)) {
            EvolvingTable current = Objects.requireNonNull(table);
            noteOrigin(message);
            try {
                if (op == Op.TRUNCATE && !current.isLog()) {
                    truncate(message, current, out);
                } else {
                    enums.decide(current);
                    current.write(op, message, out);
                    enums.record(current);
                    if (op == Op.INSERT && event.isSnapshot()) {
                        noteSnapshot(current, out);
                    }
                    current.finish(op, message, out);
                }
            } finally {
                out.belongTo(destination, current);
            }
        }
    }

    private void noteOrigin(Message message) {
        String named = event.origin(message.key, message.value);
        if (!named.isEmpty() && !origins.contains(named)) {
            Objects.requireNonNull(destination)
                    .noteOrigin(named, Objects.requireNonNull(table).tellsShardsApart());
            origins.add(named);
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
            table = new EvolvingTable(name, destination, event, context);
            ChangeLayout layout = table.layout();
            event.noteTableKey(layout == null ? List.of() : layout.key());
        }
        out.belongTo(destination, table);
        return !destination.holds(message);
    }

    Event event() {
        return event;
    }

    boolean isIncluded() {
        return included;
    }

    private void noteSnapshot(EvolvingTable current, Changes<D> out) {
        SourceEvent.Kind place = event.placeInSnapshot();
        if ((place != SourceEvent.Kind.SNAPSHOT_FIRST && place != SourceEvent.Kind.SNAPSHOT_LAST) || current.isLog()) {
            return;
        }
        if (current.settings().onSnapshot() == DecoderSettings.OnSnapshot.REPLACE) {
            out.notable = Changes.Notable.REPLACING_SNAPSHOT;
        } else if (place == SourceEvent.Kind.SNAPSHOT_FIRST) {
            out.notable = Changes.Notable.KEPT_SNAPSHOT;
        }
    }

    /** A truncate is in no order with the changes in other partitions, so applying it is left to the caller. */
    private void truncate(Message message, EvolvingTable current, Changes<D> out) {
        OnTruncate choice = current.settings().onTruncate();
        if (choice == OnTruncate.APPLY
                && current.exists()
                && current.reread().rules().findings().hasManyShards()) {
            throw new Unreadable(
                    ("One of the source tables that feed %s was truncated, and the others keep their rows. Delete that one's rows"
                                    + " with `varve sql`, and go on with --on-truncate skip.")
                            .formatted(name));
        }
        if (choice == OnTruncate.APPLY) {
            out.notable = Changes.Notable.TRUNCATE;
            return;
        }
        if (choice == OnTruncate.FAIL && current.exists()) {
            throw new Unreadable(
                    ("The source table %s was %s. Remove the table's rows with --on-truncate apply, or keep them with"
                                    + " --on-truncate skip.")
                            .formatted(name, event.isDrop() ? "dropped" : "truncated"));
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
