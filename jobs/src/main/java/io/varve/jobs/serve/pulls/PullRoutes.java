package io.varve.jobs.serve.pulls;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.memory.Heap;
import io.varve.internal.read.Lookups;
import io.varve.internal.read.PullReader;
import io.varve.jobs.output.ArrowChanges;
import io.varve.jobs.output.ChangeLines;
import io.varve.jobs.output.PullEncoder;
import io.varve.jobs.output.ValueForms;
import io.varve.jobs.read.References;
import io.varve.jobs.serve.http.Call;
import io.varve.jobs.serve.http.Refusal;
import io.varve.jobs.serve.http.Reply;
import io.varve.jobs.serve.http.Router;
import io.varve.jobs.serve.http.Routes;
import io.varve.jobs.serve.tables.ServedTables;
import io.varve.jobs.syntax.KeySyntax;
import io.varve.schema.Row;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code varve changes} and {@code varve get} print. */
public final class PullRoutes implements Routes {
    /** One large pull may have its files open for each this much heap. */
    private static final long HEAP_PER_PULL = 128 << 20;

    /** A pull of less than this from each bucket holds little, so it does not wait behind the large ones. */
    private static final long SMALL_SPLIT_BYTES = 256 << 10;

    private final ServedTables tables;
    private final Lookups lookups;
    private final Turns largePulls;
    private final Turns smallPulls;

    public PullRoutes(ServedTables tables) {
        this.tables = tables;

        int mostOpen = (int) Math.max(2, Heap.BYTES / HEAP_PER_PULL);
        lookups = new Lookups(Heap.BYTES);
        largePulls = new Turns(mostOpen, Turns.TURN, System::nanoTime);
        smallPulls = new Turns(4 * mostOpen, Turns.TURN, System::nanoTime);
    }

    @Override
    public void addTo(Router router) {
        router.get("/api/tables/{table}/changes", this::changes);
        router.get("/api/tables/{table}/row", this::row);
    }

    private Reply changes(Call call) {
        call.allowOnly("from", "to", "before", "format");
        boolean withBefore = call.flag("before");
        boolean arrow = wantsArrow(call);
        Log log = tables.log(call.path("table"));
        long from = version(log, call.text("from"), 0);
        long to = version(log, call.text("to"), log.cached().version());
        PullReader pull = new PullReader(log, from, to, withBefore);
        return Reply.stream(arrow ? ArrowChanges.CONTENT_TYPE : Reply.JSON_LINES, out -> {
            PullEncoder encoder =
                    arrow ? new ArrowChanges(pull.layout(), withBefore) : new ChangeLines(pull.layout(), withBefore);
            Turns turns = pull.largestSplitBytes() < SMALL_SPLIT_BYTES ? smallPulls : largePulls;
            try (Turns.Turn turn = turns.of(pull)) {
                while (turn.read(() -> encoder.fill(pull))) {
                    encoder.drainTo(out);
                }
            }
            encoder.finish(from, to, out);
        });
    }

    private static boolean wantsArrow(Call call) {
        String format = call.text("format");
        if (format == null) {
            return String.valueOf(call.header("Accept")).contains(ArrowChanges.CONTENT_TYPE);
        }
        return switch (format.toLowerCase(Locale.ROOT)) {
            case "arrow" -> true;
            case "jsonl" -> false;
            default ->
                throw Refusal.badRequest("The parameter 'format' is '%s', and not jsonl or arrow.".formatted(format));
        };
    }

    private static long version(Log log, @Nullable String reference, long otherwise) {
        return reference == null ? otherwise : References.version(log, reference);
    }

    private Reply row(Call call) {
        call.allowOnly("key");
        Log log = tables.polledLog(call.path("table"));
        Snapshot snapshot = log.cached();
        Row row = lookups.row(log, snapshot, KeySyntax.parse(snapshot.schema().key(), call.all("key")));
        Reply reply = row == null
                ? new Refusal(404, "NoSuchRowException", "No row has that key.").reply()
                : Reply.of(Reply.JSON, (ValueForms.text(null, row) + "\n").getBytes(UTF_8));
        return reply.withHeader("Varve-Version", Long.toString(snapshot.version()));
    }

    @Override
    public void close() {
        lookups.close();
    }
}
