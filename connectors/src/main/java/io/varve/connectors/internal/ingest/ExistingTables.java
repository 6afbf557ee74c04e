package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.DecoderSettings;
import io.varve.connectors.internal.decode.SettingsCheck;
import io.varve.connectors.internal.decode.TableSettings;
import io.varve.error.StorageException;
import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.log.Log;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Warehouse;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a job does about the tables that are there before it starts, and about settings that no table is for. */
public final class ExistingTables {
    private static final Logger LOG = LoggerFactory.getLogger(ExistingTables.class);

    private final Ingestion ingestion;
    private final Storage place;

    public ExistingTables(Ingestion ingestion) {
        this.ingestion = ingestion;
        place = ingestion.target().storage();
    }

    /** Applies each table's settings now, so that one is neither ignored nor refused late because its table is quiet. */
    public void applySettings() {
        DecoderSettings job = ingestion.decoder();
        if (job.tables().isEmpty() && !job.values().containsKey("hash-secret")) {
            return;
        }
        for (Log log : Warehouse.readableAt(place)) {
            Set<TableSettings> entries = new LinkedHashSet<>();
            sourcesOf(log).forEach(source -> entries.add(job.of(source, log.storage())));
            if (log.cached().topics().isEmpty() && ingestion.target() instanceof Target.ManyTables) {
                // It may be a table of the user's own that no topic is for. A pattern counts for it only once a message
                // comes.
                entries.removeIf(entry -> !entry.name().equals(log.storage().name()));
            }
            try {
                entries.forEach(entry -> SettingsCheck.apply(log, entry, job));
            } catch (StorageException | UnsupportedFeatureException notFromHere) {
                LOG.warn("The table's settings will be applied with its next message. {}", notFromHere.getMessage());
            }
        }
    }

    /** The sources from which this job feeds a table. For one that has read nothing, that is all that has its name. */
    private List<SourceTable> sourcesOf(Log log) {
        List<SourceTable> sources = new ArrayList<>();
        log.cached().topics().forEach((topic, position) -> {
            if (ingestion.subscription().test(topic)) {
                sources.add(Positions.sourceOf(topic, position));
            }
        });
        if (log.cached().topics().isEmpty()) {
            sources.add(SourceTable.of(log.storage().name()));
        }
        if (ingestion.target() instanceof Target.ManyTables) {
            sources.removeIf(source ->
                    Warehouse.isHidden(log.cached()) || !ingestion.decoder().includes(source));
        }
        return sources;
    }

    /** Warns of each entry under {@code tables} that counts for no table, as after a slip in its name. */
    public void warnOfUnusedSettings() {
        List<TableSettings> unused = new ArrayList<>(ingestion.decoder().tables());
        if (unused.isEmpty()) {
            return;
        }
        for (Log log : Warehouse.readableAt(place)) {
            sourcesOf(log).forEach(source -> unused.remove(ingestion.decoder().of(source, log.storage())));
        }
        unused.forEach(entry -> LOG.warn(
                "The settings of `{}` count for no table so far. Check the name, and that no earlier entry matches first.",
                entry.name()));
    }
}
