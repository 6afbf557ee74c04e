package io.varve.internal.warehouse;

import io.varve.internal.encoding.Json;
import java.util.Map;

/**
 * Whether a checkpoint ends between two of the source's transactions.
 *
 * @param reason for {@link Kind#BROKEN}, why, in whole sentences
 * @param apart by their locations, the tables that are out of step with the others, and why
 */
public record Consistency(Kind kind, String reason, Map<String, String> apart) {
    /** What a job says that does not follow transactions. */
    public static final Consistency UNKNOWN = broken(
            "The job runs without --transactions, so its tables agree only if it had caught up with a quiet source.");

    public static final Consistency PENDING = new Consistency(Kind.PENDING, "", Map.of());

    /** What becomes of the checkpoint's warehouse snapshot. */
    public enum Kind {
        /** It ends between two transactions. */
        WHOLE,
        /** It may not, and is labelled so. */
        BROKEN,
        /** None is recorded, so readers stay at the last one. */
        PENDING
    }

    public Consistency {
        apart = Map.copyOf(apart);
    }

    public static Consistency whole(Map<String, String> apart) {
        return new Consistency(Kind.WHOLE, "", apart);
    }

    public static Consistency broken(String reason) {
        return new Consistency(Kind.BROKEN, reason, Map.of());
    }

    public Json toJson() {
        return new Json().put("kind", kind.name()).put("reason", reason).put("apart", apart);
    }

    public static Consistency fromJson(Json json) {
        return new Consistency(Kind.valueOf(json.text("kind")), json.text("reason"), json.map("apart", Json::text));
    }
}
