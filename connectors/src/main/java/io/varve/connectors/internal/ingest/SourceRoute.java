package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Destination;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.sink.Packer;
import io.varve.internal.events.EventNotices;
import io.varve.internal.events.Resync;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.OpenLogs;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Claims;
import io.varve.internal.warehouse.Ledger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The table that one source's changes go to, as one reader knows it. */
final class SourceRoute implements Destination {
    private final SourceTable source;
    private final Storage storage;
    private final SourceRoutes routes;
    private Packer.@Nullable Table parcels;

    /** The last ledger that was given the table's log. */
    private @Nullable Ledger told;

    SourceRoute(SourceTable source, SourceRoutes routes) {
        this.source = source;
        this.routes = routes;
        storage = routes.tableOf(source);
    }

    @Override
    public Storage storage() {
        return storage;
    }

    @Override
    public OpenLogs logs() {
        return routes.logs();
    }

    @Override
    public <T> T fromStore(String name, Supplier<T> work) {
        return routes.fromStore(name + " of " + source, work);
    }

    @Override
    public boolean holds(Message message) {
        return routes.currentLedger().holds(source, message.partition(), message.offset());
    }

    @Override
    public void noteOrigin(String table, boolean keyedByShard) {
        routes.requireOneOrigin(source, table, keyedByShard);
    }

    @Override
    public String firstOrigin(String origin) {
        // A warehouse has a claim for the source itself, which has been checked already.
        boolean claimed = routes.warehouse() != null && origin.endsWith(" " + source);
        return claimed ? origin : fromStore("first origin", () -> Claims.firstOrigin(storage, origin));
    }

    /** The notice is committed with the table's next offsets, so it takes no request, and comes exactly as often as its message. */
    @Override
    public void note(Log log, Notice notice) {
        routes.currentLedger().note(source, notice);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A reader has one ledger for each topic.
    public void accept(Log log, Message message, Changes.@Nullable Notable notable) {
        Ledger ledger = routes.currentLedger();
        if (ledger != told) {
            ledger.noteTable(source, log);
            told = ledger;
        }
        if (notable == Changes.Notable.KEPT_SNAPSHOT && !fromStore("resync", () -> Resync.isUnderWay(log))) {
            SourceEvent first = routes.eventIn(message);
            ledger.noteIfFilled(first, EventNotices.snapshotKept(message.topic(), first));
        }
    }

    void pack(Changes<?> changes, Packer packer) {
        if (parcels == null) {
            parcels = routes.parcelsOf(storage, packer);
        }
        int schemaId = changes.schemaId();
        for (int i = 0; i < changes.count(); i++) {
            parcels.add(schemaId, changes.array(), changes.offset(i), changes.length(i));
        }
    }
}
