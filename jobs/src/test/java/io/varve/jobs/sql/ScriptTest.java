package io.varve.jobs.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptTest {
    private static List<String> split(String text) {
        return Script.split(text).stream()
                .map(statement -> statement.replaceAll("\\s+", " "))
                .toList();
    }

    @Test
    void semicolonsInQuotesAndCommentsEndNothing() {
        assertThat(
                        split(
                                "SELECT 'a;''--', `b;` -- it's; here\nFROM t /* ; */;; SELECT * FROM t /*+ OPTIONS('k' = ';') */ -- end"))
                .containsExactly("SELECT 'a;''--', `b;` FROM t", "SELECT * FROM t /*+ OPTIONS('k' = ';') */");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r"})
    void aCommentEndsWithItsLineWhateverEndsThat(String end, @TempDir Path folder) throws IOException {
        String text = "-- Tidy up.\nDELETE FROM t -- Only one.\nWHERE id = 1;\n".replace("\n", end);
        assertThat(split(text)).containsExactly("DELETE FROM t WHERE id = 1");

        Path file = Files.writeString(folder.resolve("tidy.sql"), text + "SELECT 'a" + end + "b'");
        assertThat(Script.split(ScriptFile.read(file))).hasSize(2).endsWith("SELECT 'a\nb'");
    }

    @Test
    void aStatementSetIsOneStatement() {
        String set =
                "execute statement set begin INSERT INTO a SELECT CASE WHEN x THEN 1 END; INSERT INTO b VALUES (1); end";
        assertThat(split(set + "; SELECT 1")).containsExactly(set, "SELECT 1");
    }

    @Test
    void aStatementMayArriveLineByLine() {
        Script script = new Script();
        assertThat(script.add("SELECT 'a\n")).isEmpty();
        assertThat(script.isBetweenStatements()).isFalse();
        assertThat(script.add(";'; -- done\n")).containsExactly("SELECT 'a\n;'");
        assertThat(script.isBetweenStatements()).isTrue();
    }

    @Test
    void aCommentWithNoEndDoesNotSwallowAWhereClause() {
        assertThatThrownBy(() -> Script.split("DELETE FROM t /* only one WHERE id = 1"))
                .hasMessageContaining("has no end");
    }
}
