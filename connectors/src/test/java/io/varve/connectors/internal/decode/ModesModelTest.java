package io.varve.connectors.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.connectors.internal.decode.ModelledFeed.Sent;
import io.varve.connectors.internal.decode.ModelledFeed.Style;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.compaction.Planner;
import io.varve.internal.log.Log;
import io.varve.internal.log.TableRules.Mode;
import io.varve.schema.Partition;
import io.varve.schema.Row;
import io.varve.table.RowChange;
import io.varve.table.Table;
import io.varve.table.View;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each mode equals its model under commits, compactions, pulls and restarts. -Dvarve.seeds=N runs more seeds. */
class ModesModelTest {
    private static final int MESSAGES = 150;
    private static final int BUCKETS = 2;

    @TempDir
    Path folder;

    /** The versions that have been compared with the model, from the empty table on. */
    private final List<Long> versions = new ArrayList<>(List.of(0L));

    private Random random;
    private ModelledFeed feed;
    private Lake lake;
    private int committed;

    static Stream<Arguments> runs() {
        return IntStream.range(0, Integer.getInteger("varve.seeds", 1))
                .boxed()
                .flatMap(seed -> Stream.of(Mode.values())
                        .flatMap(mode -> Stream.of(Style.values()).map(style -> Arguments.of(mode, style, seed))));
    }

    /** Each mode is run with a hashed key in two of the styles, and with the next seed in the other two. */
    @ParameterizedTest
    @MethodSource("runs")
    void theTableEqualsTheModel(Mode mode, Style style, int seed) {
        random = new Random(List.of(mode.name(), style.name(), seed).hashCode());
        boolean hashed = (style == Style.POSTGRES || style == Style.CANAL_MOVING) == (seed % 2 == 0);
        feed = new ModelledFeed(random, mode, style, hashed, MESSAGES);
        DecoderSettings bare = Lake.settings(
                        style.isCanal() ? Format.CANAL_JSON : Format.DEBEZIUM_JSON, "hash-secret", Entries.SECRET)
                .with(new NewTableLayout(BUCKETS, List.of(), null, Map.of()));
        Partition partition = mode == Mode.LOG
                ? Partition.of(Partition.Transform.DAY, "_time")
                : Partition.of(Partition.Transform.IDENTITY, "region");
        DecoderSettings configured = bare.withTables(List.of(Entries.of(
                mode,
                hashed ? List.of("id") : List.of(),
                style.isMoving() ? List.of(partition) : List.of(),
                style.isMoving() ? Map.of("full-before-images", "true") : Map.of())));
        lake = new Lake(folder, configured);

        int next = 0;
        while (committed < feed.messages.size()) {
            for (int end = Math.min(next + random.nextInt(1, 16), feed.messages.size()); next < end; next++) {
                Sent message = feed.messages.get(next);
                lake.send(message.key(), message.value());
            }
            int dice = random.nextInt(10);
            if (dice < 2) {
                // The new job may lack the settings, and may read again what the table has.
                lake.abandon();
                lake = new Lake(folder, random.nextBoolean() ? configured : bare);
                next = Math.max(0, committed - random.nextInt(5));
                lake.resumeAt(next);
            } else if (dice < 4) {
                Log log = Log.open(lake.folder("t").storage());
                Compactor.runAndCommit(log, dice == 2 ? Planner.minor(log.latest()) : Planner.major(log.latest()));
            } else if (next > committed) {
                lake.commit();
                committed = next;
            }
            check();
        }
        lake.table("t").compact();
        check();
        assertThat(Log.open(lake.folder("t").storage()).cached().buckets().size() > BUCKETS)
                .as("whether there are several partitions")
                .isEqualTo(style.isMoving());
    }

    private void check() {
        Table table = lake.table("t");
        View latest = table.latest();
        assertThat(Lake.all(latest.scan(feed.columns())))
                .as("the rows at offset %s", committed)
                .map(Row::values)
                .containsExactlyInAnyOrderElementsOf(
                        committed == 0
                                ? List.of()
                                : feed.messages.get(committed - 1).rowsAfter());
        checkPull(table, table.asOf(versions.get(random.nextInt(versions.size()))), latest);
        versions.add(latest.version());
    }

    /** The rows of one version, with the changes up to another applied, are the rows of that one. */
    private void checkPull(Table table, View from, View to) {
        Function<Row, List<Object>> key = row ->
                to.schema().key().stream().map(column -> row.get(column.name())).toList();
        Map<List<Object>, Row> rows = new HashMap<>();
        Lake.all(from.scan()).forEach(row -> rows.put(key.apply(row), row));
        boolean withBefore = random.nextBoolean();
        var pull = table.pull(from.version(), to.version());
        for (RowChange change : Lake.all(withBefore ? pull.changesWithBefore() : pull.changes())) {
            Row replaced = change.after() == null
                    ? rows.remove(key.apply(change.before()))
                    : rows.put(key.apply(change.after()), change.after());
            if (withBefore) {
                assertThat(change.before()).isEqualTo(replaced);
            }
        }
        assertThat(rows.values())
                .as("version %s and the pull to %s", from.version(), to.version())
                .containsExactlyInAnyOrderElementsOf(Lake.all(to.scan()));
    }
}
