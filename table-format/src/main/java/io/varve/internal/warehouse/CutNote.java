package io.varve.internal.warehouse;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.transactions.Cut;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A file in which a job with {@code --transactions} keeps a recent cut, and says what it waits for. No table depends on
 * it: a job that finds no note, or an old one, only has to look through more of Kafka.
 *
 * @param topics Kafka's ids of the job's topics by their names, the transaction topic included
 * @param trouble what {@code varve status} is to show
 */
public record CutNote(
        Map<String, String> topics, Cut cut, @Nullable Trouble trouble) {
    static final String FOLDER = "_transactions";

    /** Why the tables do not move, or do not agree. */
    public record Trouble(Kind kind, String message) {}

    /** What kind of trouble it is. */
    public enum Kind {
        /** It is usual, and passes by itself. */
        PASSING,
        /** A person may have to act. */
        STUCK,
        /** A transaction lacks changes, which may never come. */
        LACKING,
        /** A job without {@code --transactions} has run since, so the next one is not to wait for those changes. */
        WAIVED
    }

    /** Null if there is no such note, or if it is damaged. */
    public static @Nullable CutNote read(Warehouse warehouse, String name) {
        try {
            return JsonFiles.read(warehouse.storage(), path(name), CutNote::fromJson);
        } catch (DamagedFileException damaged) {
            return null;
        } catch (IOException failure) {
            throw warehouse.storage().failure("read " + path(name), failure);
        }
    }

    private static CutNote fromJson(Json json) {
        return new CutNote(
                json.map("topics", Json::text),
                Cut.fromJson(json.object("cut")),
                json.has("trouble") ? new Trouble(Kind.valueOf(json.text("trouble")), json.text("message")) : null);
    }

    public void write(Warehouse warehouse, String name) {
        Json json = new Json().put("topics", topics).put("cut", cut.toJson());
        if (trouble != null) {
            json.put("trouble", trouble.kind.name()).put("message", trouble.message);
        }
        try {
            warehouse.storage().put(path(name), json.toBytes());
        } catch (IOException failure) {
            throw warehouse.storage().failure("write " + path(name), failure);
        }
    }

    /**
     * Clears the troubles in the other notes about a starting job's topics, since they are out of date now. A job
     * without {@code --transactions} commits past a transaction that lacks changes, so it marks that trouble as {@link
     * Kind#WAIVED}.
     *
     * @param own the name of the job's own note; null for a job without {@code --transactions}
     */
    public static void supersede(Warehouse warehouse, @Nullable String own, Predicate<String> topics) {
        for (String name : names(warehouse)) {
            CutNote note = name.equals(own) ? null : read(warehouse, name);
            if (note != null && note.isShown() && note.topics.keySet().stream().anyMatch(topics)) {
                boolean waived = own == null && note.trouble != null && note.trouble.kind == Kind.LACKING;
                new CutNote(note.topics, note.cut, waived ? new Trouble(Kind.WAIVED, "") : null).write(warehouse, name);
            }
        }
    }

    private boolean isShown() {
        return trouble != null && trouble.kind != Kind.WAIVED;
    }

    /** The notes that have something to show, by their paths. */
    public static Map<String, CutNote> troubled(Warehouse warehouse) {
        Map<String, CutNote> notes = new TreeMap<>();
        for (String name : names(warehouse)) {
            CutNote note = read(warehouse, name);
            if (note != null && note.isShown()) {
                notes.put(FOLDER + "/" + name, note);
            }
        }
        return notes;
    }

    public boolean concerns(Set<String> topicsOfTable) {
        return topicsOfTable.stream().anyMatch(topics::containsKey);
    }

    public List<String> faults() {
        return trouble == null || trouble.kind == Kind.PASSING ? List.of() : List.of(trouble.message);
    }

    public List<String> waits() {
        return trouble != null && trouble.kind == Kind.PASSING ? List.of(trouble.message) : List.of();
    }

    private static List<String> names(Warehouse warehouse) {
        try {
            return JsonFiles.names(warehouse.storage(), FOLDER);
        } catch (IOException failure) {
            throw warehouse.storage().failure("list " + FOLDER, failure);
        }
    }

    private static String path(String name) {
        return FOLDER + "/" + name + JsonFiles.SUFFIX;
    }
}
