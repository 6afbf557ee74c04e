package io.varve.internal.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.InvalidInputException;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.log.LogFiles;
import io.varve.internal.log.SourceTable;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.TemporaryNames;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Small files that say which source table feeds each folder of a warehouse. The first claim to a folder stands. So when
 * two sources would go to one folder, the second is refused before it has written a row, whichever reader, run or job
 * meets it.
 */
public final class Claims {
    static final String FOLDER = "_sources";
    private static final String ORIGIN = LogFiles.FOLDER + "/origin";

    /**
     * The prefix of the files that {@link #noteFilled} writes. No table's folder starts with it, so they cannot clash
     * with a claim.
     */
    private static final String FILLED = "+";

    private final Storage warehouse;

    Claims(Storage warehouse) {
        this.warehouse = warehouse;
    }

    /** Claims a folder for the source table of this qualified name. */
    public void claimSource(String folder, String source) {
        String path = FOLDER + "/" + folder;
        String owner = owner(path, source);
        if (!owner.equals(source.strip())) {
            throw new InvalidInputException(("The source tables %s and %s would both go to %s. Tell them apart with"
                            + " --qualified-names, or leave one out with --exclude-tables. If they are one table"
                            + " that was renamed, delete %s.")
                    .formatted(owner, source, warehouse.nameOf(folder), warehouse.nameOf(path)));
        }
    }

    /**
     * Claims a folder for the table that the messages of its topic say they are from.
     *
     * @param keyedByShard whether the shards of one table may share the folder
     */
    public void claimOrigin(String folder, String topic, String origin, boolean keyedByShard) {
        String path = FOLDER + "/_" + folder;
        String owner = owner(path, origin);
        if (!owner.equals(origin.strip()) && !(keyedByShard && areShards(owner, origin, topic))) {
            throw new InvalidInputException(("Topic %s carries the source tables %.200s and %.200s, which would both go"
                            + " to %s. Give --table-from source, so that each gets a table; or, to merge them, read this topic with --table."
                            + " If they are one table that was renamed, delete %s.")
                    .formatted(topic, owner, origin, warehouse.nameOf(folder), warehouse.nameOf(path)));
        }
    }

    /** Shards differ only in their numbers, or are named after their topic, as {@code orders_eu} is after {@code orders}. */
    private static boolean areShards(String one, String other, String topic) {
        String name = SourceTable.of(topic).name();
        return one.replaceAll("\\d", "").equals(other.replaceAll("\\d", ""))
                || (one.startsWith(name) && other.startsWith(name));
    }

    /**
     * Returns where a table's first rows came from, and stores {@code origin} if these are the first. The file lies in
     * the table's log folder, so this works for a table outside a warehouse too.
     */
    public static String firstOrigin(Storage table, String origin) {
        String first = new Claims(table).owner(ORIGIN, origin);
        return first.equals(origin.strip()) ? origin : first;
    }

    /** Lets the next rows count as the table's first, once it has moved to another topic. */
    static void forgetOrigin(Storage table) {
        try {
            table.delete(ORIGIN);
        } catch (IOException failure) {
            throw table.failure("forget a table's source", failure);
        }
    }

    /** Stores the claimant in a file unless that exists, and returns whoever the file names. */
    private String owner(String path, String claimant) {
        try {
            byte[] stored = warehouse.readIfPresent(path);
            if (stored == null) {
                warehouse.putIfAbsent(path, claimant.getBytes(UTF_8));
                stored = warehouse.read(path);
            }
            return new String(stored, UTF_8).strip();
        } catch (IOException failure) {
            throw warehouse.failure("note a table's source", failure);
        }
    }

    /**
     * Records the id of the table that a single-table topic feeds. The record outlives the table, so a later job can
     * tell that the table has been dropped or replaced.
     */
    void noteFilled(String folder, String topic, String tableId) {
        try {
            if (!tableId.equals(filledTable(folder, topic))) {
                warehouse.put(
                        FOLDER + "/" + FILLED + folder,
                        new Json().put("topic", topic).put("tableId", tableId).toBytes());
            }
        } catch (IOException failure) {
            throw warehouse.failure("note a table's source", failure);
        }
    }

    /** The id of the table that the topic has filled in a folder, or null if it has filled none. */
    @Nullable
    String filledTable(String folder, String topic) {
        try {
            Json note = JsonFiles.read(warehouse, FOLDER + "/" + FILLED + folder, json -> json);
            return note != null && topic.equals(note.optionalText("topic")) ? note.optionalText("tableId") : null;
        } catch (IOException failure) {
            throw warehouse.failure("read a table's source", failure);
        }
    }

    /** Deletes the record of {@link #noteFilled}, and returns whether there was one. */
    boolean forgetFilled(String topic) {
        SourceTable source = SourceTable.of(topic);
        boolean found = false;
        for (String name : List.of(source.name(), source.qualifiedName())) {
            String folder = Warehouse.folderOf(name);
            try {
                if (filledTable(folder, topic) != null) {
                    warehouse.delete(FOLDER + "/" + FILLED + folder);
                    found = true;
                }
            } catch (IOException failure) {
                throw warehouse.failure("forget a table's source", failure);
            }
        }
        return found;
    }

    public boolean isEmpty() throws IOException {
        return warehouse.list(FOLDER).isEmpty();
    }

    /** Gives another warehouse the claims that it lacks. */
    public void copyTo(Storage target) throws IOException {
        List<String> there =
                target.list(FOLDER).stream().map(Storage.Entry::name).toList();
        for (Storage.Entry entry : warehouse.list(FOLDER)) {
            String path = FOLDER + "/" + entry.name();
            if (!entry.folder() && !TemporaryNames.matches(entry.name()) && !there.contains(entry.name())) {
                target.putIfAbsent(path, warehouse.read(path));
            }
        }
    }
}
