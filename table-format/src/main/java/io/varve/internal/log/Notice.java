package io.varve.internal.log;

import io.varve.internal.encoding.Json;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;

/**
 * Something that Varve suspects of a table, or did to it by itself. A table keeps one for each kind until it is cleared.
 *
 * @param kind a short name in lower case with hyphens, which programs may rely on
 * @param count how often it happened
 * @param message what happened the last time
 * @param advice the way on; empty if the notice only informs, and nobody needs to act
 * @param columns the columns that a later job must still know about, since it cannot rely on the message's wording
 */
public record Notice(
        String kind, long count, Instant first, Instant last, String message, String advice, List<String> columns)
        implements Serializable {
    public Notice {
        columns = List.copyOf(columns);
    }

    public static Notice of(String kind, long count, Instant time, String message, String advice) {
        Instant stored = Instant.ofEpochMilli(time.toEpochMilli());
        return new Notice(kind, count, stored, stored, message, advice, List.of());
    }

    public Notice withColumns(List<String> names) {
        return new Notice(kind, count, first, last, message, advice, names);
    }

    public boolean needsAttention() {
        return !advice.isEmpty();
    }

    public Notice plus(Notice later) {
        return new Notice(kind, count + later.count, first, later.last, later.message, later.advice, later.columns);
    }

    public Json toJson() {
        return new Json()
                .put("kind", kind)
                .put("count", count)
                .put("firstMillis", first.toEpochMilli())
                .put("lastMillis", last.toEpochMilli())
                .put("message", message)
                .put("advice", advice)
                .put("columns", columns.isEmpty() ? null : columns);
    }

    public static Notice fromJson(Json json) {
        return new Notice(
                json.text("kind"),
                json.number("count"),
                Instant.ofEpochMilli(json.number("firstMillis")),
                Instant.ofEpochMilli(json.number("lastMillis")),
                json.text("message"),
                json.text("advice"),
                json.list("columns", String.class));
    }
}
