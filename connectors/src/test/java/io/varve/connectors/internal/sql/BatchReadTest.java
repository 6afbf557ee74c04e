package io.varve.connectors.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.connectors.testing.TestTable;
import io.varve.table.Table;
import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ExplainDetail;
import org.junit.jupiter.api.Test;

class BatchReadTest extends SqlTestBase {
    @Test
    void aFilterOnTheKeyLeavesOtherFilesUnread() throws Exception {
        run(
                "CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, n INT, note STRING) WITH ('partition-by' = 'truncate(id, 10)', 'buckets' = '1')");
        table("t").upsert(1L, 1, "a").upsert(2L, 2, "b").upsert(15L, 3, "c").commit();
        Files.delete(
                warehouse.resolve("t").resolve(log("t").cached().files().get(1).path()));

        assertThat(query("SELECT note FROM t WHERE id < 10 AND n > 1")).containsExactly("b");
        assertRefused("SELECT note FROM t", "damaged");
        assertThat(batch.explainSql("SELECT note FROM t WHERE id < 10"))
                .contains("filter=[<(id, 10)]", "project=[id, note]");
        assertThat(batch.explainSql("SELECT * FROM t", ExplainDetail.ESTIMATED_COST))
                .contains("rowcount = 3.0");
    }

    @Test
    void aLimitCountsRowsThatPassTheFilter() throws Exception {
        run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT)");
        TestTable table = table("t");
        IntStream.range(0, 3000).forEach(id -> table.upsert(id, id));
        table.commit();
        assertThat(batch.explainSql("SELECT * FROM t LIMIT 5")).contains("limit=[5]");
        assertThat(query("SELECT * FROM t LIMIT 1500")).hasSize(1500).doesNotHaveDuplicates();
        assertThat(query("SELECT * FROM t WHERE n > 2990 LIMIT 5")).hasSize(5);
    }

    @Test
    void aQueryThatExpiryOvertakesSaysSo() throws Exception {
        run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT)");
        table("t").upsert(1, 10).commit();
        batch.createTemporaryView("planned", batch.sqlQuery("SELECT n FROM t"));
        Table table = Table.open(warehouse.resolve("t").toString());
        table.compact();
        table.expire(Duration.ZERO);

        assertRefused("SELECT n FROM planned", "no longer has version 1");
    }

    @Test
    void theScansOfOneStatementReadOneVersion() throws Exception {
        run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT)");
        table("t").upsert(1, 10).commit();

        try (StatementReads ignored = StatementReads.open()) {
            batch.createTemporaryView("first_scan", batch.sqlQuery("SELECT n FROM t WHERE id = 1"));
            table("t").upsert(1, 11).commit();
            assertThat(query("SELECT n FROM first_scan UNION ALL SELECT n FROM t"))
                    .containsExactly("10", "10");
        }

        assertThat(query("SELECT n FROM t")).containsExactly("11");
    }
}
