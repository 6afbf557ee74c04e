package io.varve.internal.warehouse;

import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.Snapshot;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Deletes a table's files, and the folders that this empties. A file that Varve did not write stays. */
final class TableRemoval {
    private static final Pattern DATA_FOLDER = Pattern.compile("bucket-\\d+|.+=.*|_rejects");
    private static final List<String> OWN_FOLDERS = List.of("_consumers", "_tags", ServerNote.FOLDER);

    private final Storage table;

    private TableRemoval(Storage table) {
        this.table = table;
    }

    static void remove(Storage warehouse, String name) {
        Storage table = warehouse.child(name);
        try {
            Log log = Log.open(table);
            Snapshot newest = log.markDropped();
            GlueUpkeep.removeOrWarn(log);
            new TableRemoval(table).remove(newest);
            if (table.list("").isEmpty()) {
                warehouse.delete(name);
            }
        } catch (IOException failure) {
            throw table.failure("drop the table", failure);
        }
    }

    /** The log goes last, and its newest version last of all, so that a DROP that is cut short can be run again. */
    private void remove(Snapshot newest) throws IOException {
        new LogFiles(table).markOldest(newest);
        removeData("", newest.partitions().size() + 1);
        removeFiles(IcebergView.FOLDER, IcebergView::isOwnName);
        for (String folder : OWN_FOLDERS) {
            removeFiles(folder, name -> true);
        }
        removeFiles(LogFiles.FOLDER, name -> LogFiles.versionOf(name).orElse(-1) != newest.version());
        // Once the marker is gone a new table can be made here, and it must not find a commit of the old one.
        table.delete(LogFiles.commitPath(newest.version()));
        removeFiles(LogFiles.OLDEST, name -> true);
        removeFiles(LogFiles.FOLDER, name -> true);
    }

    private void removeData(String prefix, int depth) throws IOException {
        for (Storage.Entry entry : table.list(prefix)) {
            String folder = prefix.isEmpty() ? entry.name() : prefix + "/" + entry.name();
            if (entry.folder() && DATA_FOLDER.matcher(entry.name()).matches() && !Log.exists(table.child(folder))) {
                if (depth > 1) {
                    removeData(folder, depth - 1);
                }
                removeFiles(folder, name -> DataFile.versionSeen(name).isPresent());
            }
        }
    }

    private void removeFiles(String folder, Predicate<String> isVarves) throws IOException {
        List<Storage.Entry> entries = table.list(folder);
        Instant now = Instant.now();
        List<String> batch = new ArrayList<>();
        SortedSet<String> youngCommits = new TreeSet<>();
        for (Storage.Entry entry : entries) {
            if (!entry.folder() && isVarves.test(entry.name())) {
                boolean young = folder.equals(LogFiles.FOLDER) && LogFiles.isYoung(entry.modifiedMillis(), now);
                (young ? youngCommits : batch).add(folder + "/" + entry.name());
            }
        }
        table.deleteAll(batch);
        // A writer that found its own commit in place, and the next one gone, would commit to the dropped table.
        for (String path : youngCommits) {
            table.delete(path);
        }
        if (batch.size() + youngCommits.size() == entries.size()) {
            table.delete(folder);
        }
    }
}
