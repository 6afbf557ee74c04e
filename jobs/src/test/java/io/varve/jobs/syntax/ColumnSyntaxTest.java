package io.varve.jobs.syntax;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.connectors.internal.sql.Names;
import io.varve.error.InvalidInputException;
import io.varve.schema.Column;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnSyntaxTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            id integer not null                          | `id` INT NOT NULL
            `a``b, c` VarChar ( 20 ) NULL,               | `a``b, c` STRING
            "größe" double precision COMMENT 'it''s'     | `größe` DOUBLE
            n NUMERIC(12, 2) -- the total                | `n` DECIMAL(12,2)
            n DECIMAL                                    | `n` DECIMAL(10,0)
            time time                                    | `time` TIME(0)
            t timestamp(3) with local time zone          | `t` TIMESTAMP_LTZ(3)
            t DATETIME                                   | `t` TIMESTAMP(6)
            a INT ARRAY ARRAY                            | `a` ARRAY<ARRAY<INT>>
            m MAP<STRING,ARRAY<ROW(x INT, `y z` BYTES)>> | `m` MAP<STRING, ARRAY<ROW<`x` INT, `y z` BYTES>>>
            lsn BIGINT METADATA FROM 'source.lsn' VIRTUAL | `lsn` BIGINT METADATA FROM 'source.lsn'
            """)
    void readsColumnAndItsOwnOutput(String typed, String canonical) {
        List<Column> columns = ColumnSyntax.parse(typed);
        assertThat(columns).map(ColumnSyntax::format).containsExactly(canonical);
        assertThat(ColumnSyntax.parse(canonical)).isEqualTo(columns);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            id                        | a type for `id`
            unit price INT            | backticks
            id INT name STRING        | Expected a comma at 'name STRING'
            `id INT                   | a closing `
            id INT PRIMARY KEY        | --key
            t TIMESTAMP(9)            | 0 to 6 fraction digits
            a ARRAY<INT               | Expected `>`
            """)
    void namesTheMistake(String typed, String advice) {
        assertThatThrownBy(() -> ColumnSyntax.parse(typed))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(advice);
    }

    @Test
    void aCommentEndsAtACarriageReturn() {
        assertThat(ColumnSyntax.parse("id INT, -- The key.\rnote STRING"))
                .map(Column::name)
                .containsExactly("id", "note");
    }

    @Test
    void refusesEndlessNesting() {
        assertThatThrownBy(() -> ColumnSyntax.parse("a " + "ARRAY<".repeat(100_000)))
                .hasMessageContaining("nest at most");
    }

    @Test
    void namesNeedBackticksOnlyAroundSeparators() {
        assertThat(Names.list(" order id , `a,b`,`c``d`,")).containsExactly("order id", "a,b", "c`d");
        assertThat(Names.partitions(
                        "Day(`made at`), region, truncate(10, id), truncate(code,2), hours(t), year(y, 0),"))
                .map(Object::toString)
                .containsExactly(
                        "day(made at)", "region", "truncate(id, 10)", "truncate(code, 2)", "hour(t)", "year(y)");
        assertThat(Names.partitions("")).isEmpty();
        assertThatThrownBy(() -> Names.partitions("week(at)")).hasMessageContaining("month(c)");
    }

    @Test
    void keysAreReadInTheFormsThatArePrinted() {
        List<Column> key = ColumnSyntax.parse("n INT, s STRING, t TIME(3), at TIMESTAMP_LTZ");
        assertThat(KeySyntax.parse(key, List.of("-7", " x ", "25:00:01.5", "2024-02-29 05:45:00+05:45")))
                .containsExactly(-7L, " x ", Duration.parse("PT25H1.5S"), Instant.parse("2024-02-29T00:00:00Z"));
        assertThatThrownBy(() -> KeySyntax.parse(key, List.of("1"))).hasMessageContaining("(n, s, t, at)");
        assertThatThrownBy(() -> KeySyntax.parse(key, List.of("1", "x", "01:00", "2024-02-29T00:00")))
                .hasMessageContaining("`at`")
                .hasMessageContaining("offset");
    }
}
