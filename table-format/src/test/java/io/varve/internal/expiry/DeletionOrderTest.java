package io.varve.internal.expiry;

import static io.varve.table.Fixtures.NOTES;
import static io.varve.table.Fixtures.notes;
import static io.varve.table.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.Log;
import io.varve.internal.log.LogFiles;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.storage.WatchedStorage;
import io.varve.internal.warehouse.Warehouse;
import io.varve.table.Table;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store deletes a batch in any order, and others may look at any moment. They must find no gap in numbered files. */
class DeletionOrderTest {
    private static final int VERSIONS = 24;

    @TempDir
    Path folder;

    private final List<String> gaps = new ArrayList<>();
    private Storage table;

    @BeforeEach
    void fillTable() {
        Table notes = Table.create(folder.resolve("notes").toString(), NOTES);
        for (int i = 0; i < VERSIONS; i++) {
            put(notes, "n" + i, 1);
            notes.publishIcebergView();
        }
        table = Storages.open(folder.resolve("notes").toString());
    }

    private static String metadataPath(long number) {
        return "metadata/v" + number + ".metadata.json";
    }

    private boolean exists(String path) {
        return Files.exists(folder.resolve("notes").resolve(path));
    }

    /** The store, noting each file that it is asked to delete while the one before is still there. */
    private Storage watched(Storage store, LongFunction<String> numbered) {
        return WatchedStorage.watched(store, (method, paths) -> {
            if (method.startsWith("delete")) {
                List<String> named = List.of(paths.split("[\\[\\], ]+"));
                LongStream.rangeClosed(1, 2 * VERSIONS)
                        .filter(number -> named.contains(numbered.apply(number)) && exists(numbered.apply(number - 1)))
                        .forEach(number -> gaps.add(numbered.apply(number)));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void expiryLeavesNoGapInTheViewsMetadataFiles(boolean searches) {
        Expiry expiry = Expiry.retaining(Log.open(watched(table, DeletionOrderTest::metadataPath)), Duration.ZERO);
        (searches ? expiry : expiry.withoutSearch()).run();
        assertThat(exists(metadataPath(3))).isFalse();
        assertThat(gaps).isEmpty();
    }

    @Test
    void aDropLeavesNoGapInTheYoungCommits() {
        new Warehouse(watched(Storages.open(folder.toString()), LogFiles::commitPath)).drop("notes");
        assertThat(folder.resolve("notes")).doesNotExist();
        assertThat(gaps).isEmpty();
    }
}
