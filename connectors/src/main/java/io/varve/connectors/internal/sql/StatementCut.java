package io.varve.connectors.internal.sql;

import io.varve.error.DamagedFileException;
import io.varve.error.VarveException;
import io.varve.internal.history.WarehouseCut;
import io.varve.internal.history.WarehouseSnapshot;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives all the scans of a batch statement one warehouse snapshot.
 *
 * <p>Flink does not tell a connector where a statement starts or ends. But it plans all of a statement's scans before it
 * makes the first one's source, and does both on one thread. So the first source chooses the snapshot for all the tables
 * that have been planned, and whatever is planned after that belongs to the next statement.
 */
final class StatementCut {
    private static final Logger LOG = LoggerFactory.getLogger(StatementCut.class);
    private static final ThreadLocal<StatementCut> CURRENT = ThreadLocal.withInitial(StatementCut::new);

    /** @param transactions whether the table's job follows the source's transactions */
    record Read(Snapshot snapshot, boolean transactions) {}

    private final Map<String, Log> planned = new HashMap<>();
    private final Map<String, WarehouseCut> cuts = new HashMap<>();
    private final Set<Object> served = new HashSet<>();

    private StatementCut() {}

    /** Notes that a scan of the table is being planned. */
    static void plan(Log log) {
        if (!CURRENT.get().served.isEmpty()) {
            CURRENT.remove();
        }
        CURRENT.get().planned.put(log.storage().location(), log);
    }

    /** What a scan is to read. Empty if no warehouse job feeds the table. */
    static Optional<Read> read(Object scan, Log log) {
        StatementCut statement = CURRENT.get();
        if (statement.served.contains(scan)) {
            // Flink is running the same plan again without planning it anew, and this run needs a new snapshot.
            statement.served.clear();
            statement.cuts.clear();
        }
        statement.served.add(scan);
        statement.planned.put(log.storage().location(), log);

        Storage warehouse = WarehouseCut.warehouseOf(log.storage());
        WarehouseCut cut = statement.cuts.computeIfAbsent(warehouse.location(), first -> statement.choose(warehouse));
        String name = log.storage().name();
        WarehouseSnapshot.Group group =
                cut.snapshot().groupOf(name, log.cached().tableId());
        if (group == null) {
            return Optional.empty();
        }
        WarehouseCut.Table table = cut.tables().get(name);
        table = table == null ? WarehouseCut.resolve(log, log.cached(), cut.snapshot(), Instant.now()) : table;
        return Optional.of(new Read(table.read(), group.transactions()));
    }

    private WarehouseCut choose(Storage warehouse) {
        List<Log> logs = new ArrayList<>();
        for (Log log : planned.values()) {
            try {
                if (WarehouseCut.warehouseOf(log.storage()).location().equals(warehouse.location())) {
                    log.latest();
                    logs.add(log);
                }
            } catch (VarveException failure) {
                // The table may be that of a query which was parsed and never run. If not, its own scan fails.
                if (!Log.isGone(failure) && !(failure instanceof DamagedFileException)) {
                    throw failure;
                }
            }
        }
        if (logs.stream().allMatch(log -> WarehouseCut.lastMarked(log.cached()) < 0)) {
            return new WarehouseCut(WarehouseSnapshot.NONE, Map.of());
        }
        WarehouseCut cut = WarehouseCut.newest(warehouse, logs);
        warnOfDoubt(cut);
        return cut;
    }

    /** Warns only for the tables of a job that follows transactions, since no other job promises whole ones. */
    private static void warnOfDoubt(WarehouseCut cut) {
        WarehouseSnapshot read =
                cut.snapshot().without((name, entry) -> !cut.tables().containsKey(name));
        if (read.groups().stream().noneMatch(WarehouseSnapshot.Group::transactions)) {
            return;
        }
        String doubt = cut.tables().entrySet().stream()
                .filter(table -> table.getValue().torn())
                .map(table -> table.getKey() + " holds changes from after the warehouse's newest snapshot.")
                .findFirst()
                .orElse(read.doubt());
        if (doubt != null) {
            LOG.warn("This statement may see a part of a transaction. {}", doubt);
        }
    }
}
