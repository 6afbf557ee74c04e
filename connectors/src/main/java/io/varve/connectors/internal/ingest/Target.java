package io.varve.connectors.internal.ingest;

import io.varve.error.InvalidInputException;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import java.io.Serializable;

/** Where a job's changes go. */
public sealed interface Target extends Serializable {
    String location();

    /** The folder of the table, or of the warehouse. */
    default Storage storage() {
        return Storages.open(location());
    }

    /** A limit of the whole job, so no table is paused for it. */
    final class TooManyTables extends InvalidInputException {
        TooManyTables(String message) {
            super(message);
        }
    }

    /** All into one table, whatever their source. */
    record OneTable(String location) implements Target {}

    /**
     * Each source table into a folder of its own.
     *
     * @param qualifiedNames whether a folder is named for the source's database and schema too
     */
    record ManyTables(String location, boolean qualifiedNames, int maxTables) implements Target {
        public static final int DEFAULT_MAX_TABLES = 1000;

        String folderOf(SourceTable source) {
            return Warehouse.folderOf(qualifiedNames ? source.qualifiedName() : source.name());
        }

        void requireRoomFor(long tables) {
            if (tables > maxTables) {
                throw new TooManyTables(("The topics carry more than %s tables, the limit for one job. Share them"
                                + " among jobs with --topic-pattern or --include-tables, or raise --max-tables.")
                        .formatted(maxTables));
            }
        }
    }
}
