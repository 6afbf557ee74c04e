package io.varve.connectors.internal.housekeeping;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.connectors.testing.TestTable;
import io.varve.internal.history.RecordedVersions;
import io.varve.internal.history.Tags;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storages;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ViewFollowerTest {
    private static final TableDefinition IDS =
            TableDefinition.of(List.of(Column.of("id", DataType.INT)), List.of("id"));

    @TempDir
    Path folder;

    private final ViewFollower follower = new ViewFollower(new RecordedVersions());
    private final Rereads rereads = new Rereads(true);

    private Log log() {
        return Log.open(Storages.open(folder.toString()));
    }

    private String metadata() throws IOException {
        String number = Files.readString(folder.resolve("metadata/version-hint.text"));
        return Files.readString(folder.resolve("metadata/v" + number + ".metadata.json"));
    }

    @Test
    void aCommitWaitsForTheIntervalEvenInAnotherJob() {
        TestTable table = TestTable.create(folder, IDS.withOptions(Map.of("iceberg-view-interval", "1h")));
        Log log = log();
        new ViewFollower(new RecordedVersions()).follow(log, new Rereads(true), Instant.now());
        Instant published = IcebergView.state(log).published();
        table.upsert(1).commit();

        follower.follow(log, rereads, published.plusSeconds(3599));
        assertThat(IcebergView.state(log).version()).isZero();
        follower.follow(log, rereads, published.plusSeconds(3600));
        assertThat(IcebergView.state(log).version()).isOne();
    }

    @Test
    void newAndDroppedTagsArePublishedWithNoCommit() throws IOException {
        TestTable.create(folder, IDS).upsert(1).commit();
        Log log = log();
        Instant now = Instant.now();
        follower.follow(log, rereads, now);

        new Tags(log).create("year-end", log.cached());
        follower.follow(log, rereads, now.plusSeconds(60));
        assertThat(metadata()).contains("year-end");
        new Tags(log).drop("year-end");
        follower.follow(log, rereads, now.plusSeconds(120));
        assertThat(metadata()).doesNotContain("year-end");
    }

    @Test
    void anIdleTablesViewIsLeftAlone() throws IOException {
        TestTable.create(folder, IDS).upsert(1).commit();
        Log log = log();
        Instant now = Instant.now();
        follower.follow(log, rereads, now);

        // Any publication would make the folder again.
        Files.move(folder.resolve("metadata"), folder.resolve("aside"));
        follower.follow(log, rereads, now.plusSeconds(3600));
        assertThat(folder.resolve("metadata")).doesNotExist();
    }
}
