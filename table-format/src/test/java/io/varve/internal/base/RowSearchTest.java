package io.varve.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.change.Bucket;
import io.varve.internal.change.KeyCodec;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.LocalStorage;
import io.varve.internal.storage.PageCache;
import io.varve.internal.storage.Storage;
import io.varve.schema.Schema;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowSearchTest {
    private static final Schema SCHEMA = Samples.schema(Samples.everyType(), 1);

    @TempDir
    Path folder;

    private DataFile write(List<List<Object>> rows) throws IOException {
        return Samples.write(new LocalStorage(folder), "base.parquet", new Bucket("", 0, 1), SCHEMA, rows);
    }

    private static byte[] key(long id) {
        return KeyCodec.ofValue(SCHEMA.key().get(0), id);
    }

    /** The seeds take every column through every encoding. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void findsRowsOfEveryTypeInAnyOrder(int seed) throws IOException {
        List<List<Object>> rows = Samples.rows(SCHEMA.columns(), 9000, seed);
        Random random = new Random(seed);
        int[] sought = Stream.of(
                        IntStream.range(4080, 4110),
                        random.ints(200, 0, rows.size()).sorted(),
                        random.ints(20, 0, rows.size()),
                        IntStream.of(8999, 8999, 8998, 0))
                .flatMapToInt(some -> some)
                .toArray();
        try (RowSearch search = open(new LocalStorage(folder), write(rows))) {
            for (int row : sought) {
                assertThat(Samples.comparable(search.find(key(2L * row)).row(0, SCHEMA.columns())))
                        .as("row %s", row)
                        .isEqualTo(Samples.comparable(rows.get(row)));
                assertThat(search.find(key(2L * row + 1))).isNull();
            }
        }
    }

    private static RowSearch open(Storage storage, DataFile file) throws IOException {
        return new RowSearch(storage, file, SCHEMA, SCHEMA.columns(), Map.of(), PageCache.NONE);
    }

    @Test
    void absentKeysCostOnlyTheKeyColumn() throws IOException {
        DataFile file = write(Samples.rows(SCHEMA.columns(), 20_000, 0));
        CountedReads reads = new CountedReads(folder);
        try (RowSearch search = open(reads.storage(), file)) {
            for (long id = 1; id < 40_000; id += 1000) {
                assertThat(search.find(key(id))).isNull();
            }
        }
        assertThat(reads.bytes()).isLessThan(file.bytes() / 10);
    }
}
