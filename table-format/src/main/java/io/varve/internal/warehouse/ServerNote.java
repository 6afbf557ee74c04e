package io.varve.internal.warehouse;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.Json;
import io.varve.internal.log.JsonFiles;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file that says where a job's server listens, for {@code varve status}. The server rewrites it every {@link
 * #RENEWAL}, and an old note is ignored, so a server that was killed is soon no longer shown.
 *
 * @param place the table or the warehouse that is served
 * @param id tells this server from any other
 */
public record ServerNote(Storage place, String id) {
    public static final Duration RENEWAL = Duration.ofSeconds(20);
    static final String FOLDER = "_servers";

    private static final Duration LIFE = RENEWAL.multipliedBy(3);

    /** It also deletes the notes that no longer count. */
    public void write(String url, Instant now) {
        try {
            place.put(
                    path(),
                    new Json()
                            .put("url", url)
                            .put("timeMillis", now.toEpochMilli())
                            .toBytes());
            for (ServerNote note : all(place)) {
                if (note.url(now) == null) {
                    place.delete(note.path());
                }
            }
        } catch (IOException failure) {
            throw place.failure("note the server's address", failure);
        }
    }

    public void delete() {
        try {
            place.delete(path());
            if (place.list(FOLDER).isEmpty()) {
                place.delete(FOLDER);
            }
        } catch (IOException failure) {
            throw place.failure("delete the note of the server's address", failure);
        }
    }

    /** The addresses at which jobs serve a table or a warehouse now. */
    public static List<String> urls(Storage place, Instant now) {
        try {
            List<String> urls = new ArrayList<>();
            for (ServerNote note : all(place)) {
                String url = note.url(now);
                if (url != null) {
                    urls.add(url);
                }
            }
            return urls;
        } catch (IOException unreadable) {
            // Someone who may read one table need not be allowed to read the folder around it.
            return List.of();
        }
    }

    private static List<ServerNote> all(Storage place) throws IOException {
        return JsonFiles.names(place, FOLDER).stream()
                .map(id -> new ServerNote(place, id))
                .toList();
    }

    private @Nullable String url(Instant now) throws IOException {
        try {
            Json note = JsonFiles.read(place, path(), json -> json);
            return note != null && note.number("timeMillis") > now.minus(LIFE).toEpochMilli() ? note.text("url") : null;
        } catch (DamagedFileException | IllegalArgumentException damaged) {
            return null;
        }
    }

    private String path() {
        return FOLDER + "/" + id + JsonFiles.SUFFIX;
    }
}
