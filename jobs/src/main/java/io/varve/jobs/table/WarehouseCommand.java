package io.varve.jobs.table;

import io.varve.error.TableNotFoundException;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.console.VarveCommand;
import java.util.List;
import picocli.CommandLine.Parameters;

/** A command whose first argument is a table, or a warehouse that stands for all its tables. */
public abstract class WarehouseCommand extends VarveCommand {
    @Parameters(paramLabel = "TABLE", description = "A table or a warehouse: a path or a URI.")
    private String location;

    /** The argument, made absolute. */
    protected final String location() {
        return Storages.open(location).location();
    }

    /** At least one. */
    protected final List<Storage> tables() {
        List<Storage> tables = Warehouse.tablesAt(Locations.open(location));
        if (tables.isEmpty()) {
            throw new TableNotFoundException(location());
        }
        return tables;
    }
}
