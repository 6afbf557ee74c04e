package io.varve.internal.status;

import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.Stop;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Positions;
import io.varve.internal.warehouse.Warehouse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whether a table is in step with its source, as far as the store alone tells.
 *
 * @param table the table's name in its warehouse
 * @param standing null if the table does not exist yet, or cannot be read
 * @param faults why the table cannot be read, or why its housekeeping fails
 * @param waits what a job with {@code --transactions} waits for, as is usual
 * @param view null if the table has no Iceberg view, or cannot be read
 * @param servers the addresses at which jobs serve the table
 * @param recorded what the newest warehouse snapshot says of the table; null if it is not part of that
 */
public record Status(
        String table,
        Positions.@Nullable Standing standing,
        List<Stop> stops,
        List<String> faults,
        List<String> waits,
        @Nullable ViewHealth view,
        List<String> servers,
        @Nullable Recorded recorded) {
    /** @param consistent whether the table and the others of its job show a state that the source had */
    public record Recorded(long version, boolean consistent) {}

    /** In the order of precedence. */
    public enum State {
        PAUSED,
        ATTENTION,
        BEHIND,
        OK
    }

    /** A state, and all the reasons that there are for anything but {@code OK}. */
    public record Verdict(State state, @Nullable String reason) {}

    /**
     * How a table stands to its topics.
     *
     * @param messages null if Kafka does not answer
     * @param loss says which position Kafka cannot resume from, if there is one
     */
    public record Lag(@Nullable Long messages, @Nullable String loss) {
        public static final Lag UNKNOWN = new Lag(null, null);
    }

    /** The table at {@code place}, or else {@linkplain Survey#all every table} of the warehouse there. */
    public static List<Status> at(Storage place) {
        boolean single = Log.exists(place);
        Warehouse warehouse = single ? Warehouse.around(place) : new Warehouse(place);
        Survey survey =
                new Survey(warehouse, name -> Log.open(warehouse.storage().child(name)), new Survey.Memory());
        return single ? survey.of(warehouse.nameOf(place)) : survey.all();
    }

    boolean isQuietAndHidden() {
        return standing != null
                && Warehouse.isHidden(standing.snapshot())
                && stops.isEmpty()
                && faults.isEmpty()
                && rejects() == 0;
    }

    /** Where a job would go on from. A hidden table follows no source, and so has no lag. */
    public Map<String, TopicPosition> positions() {
        return standing == null || Warehouse.isHidden(standing.snapshot()) ? Map.of() : standing.positions();
    }

    public @Nullable Snapshot snapshot() {
        return standing == null ? null : standing.snapshot();
    }

    public long rejects() {
        return standing == null ? 0 : BucketFiles.rows(standing.snapshot().rejects());
    }

    public List<Notice> notices() {
        return standing == null ? List.of() : standing.snapshot().alerts().notices();
    }

    /** The age of the oldest change that the Iceberg view lacks. Null if the table has no view. */
    public @Nullable Duration viewLag(Instant now) {
        return view == null ? null : view.lag(now);
    }

    private boolean awaitsTruncate() {
        return standing != null
                && !Warehouse.isHidden(standing.snapshot())
                && standing.snapshot().awaitsTruncate();
    }

    public Verdict judge(Lag lag) {
        List<String> reasons = new ArrayList<>();
        stops.stream()
                .map(stop -> (stop.paused() ? "" : "The job failed. ") + stop.reason())
                .distinct()
                .forEach(reasons::add);
        reasons.addAll(faults);
        if (lag.loss() != null && stops.stream().allMatch(Stop::atMessage)) {
            reasons.add(lag.loss());
        }
        if (rejects() > 0) {
            reasons.add("Messages are in quarantine: see `varve rejects`.");
        }
        notices().stream()
                .filter(Notice::needsAttention)
                .forEach(notice -> reasons.add("It has the notice %s: see `varve notices`.".formatted(notice.kind())));
        if (!reasons.isEmpty()) {
            return new Verdict(
                    stops.stream().anyMatch(Stop::paused) ? State.PAUSED : State.ATTENTION, String.join(" ", reasons));
        }
        if (!waits.isEmpty()) {
            return new Verdict(State.BEHIND, String.join(" ", waits));
        }
        if (awaitsTruncate()) {
            return new Verdict(State.BEHIND, "The source table was truncated, and the job has yet to remove its rows.");
        }
        Long messages = lag.messages();
        return messages != null && messages > 0
                ? new Verdict(State.BEHIND, "Kafka has messages that are not committed yet.")
                : new Verdict(State.OK, null);
    }
}
