package io.varve.connectors.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Changes of type, defaults and renames, as the decoder follows them. */
class MigrationsTest {
    private static final Map<String, String> TYPES = Map.of(
            "date",
            "'type':'int32','name':'io.debezium.time.Date'",
            "millis",
            "'type':'int64','name':'io.debezium.time.Timestamp'",
            "zoned",
            "'type':'string','name':'io.debezium.time.ZonedTimestamp'",
            "dec8_2",
            decimal(8, 2),
            "dec12_4",
            decimal(12, 4),
            "dec38_30",
            decimal(38, 30));

    @TempDir
    Path folder;

    private static String decimal(int precision, int scale) {
        return "'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'connect.decimal.precision':'%s','scale':'%s'}"
                .formatted(precision, scale);
    }

    private static String field(String name, String type, String more) {
        return "{'field':'%s',%s%s}".formatted(name, TYPES.getOrDefault(type, "'type':'" + type + "'"), more);
    }

    private static String message(String field, String row) {
        return Envelopes.typed(Envelopes.fields("id int32") + (field.isEmpty() ? "" : "," + field), "c", row);
    }

    private static String withV(String type, int id, String value) {
        return message(field("v", type, ""), "{'id':%s,'v':%s}".formatted(id, value));
    }

    private Lake debezium(String... settings) {
        return new Lake(folder, Lake.settings(Format.DEBEZIUM_JSON, settings).with("key", "id"));
    }

    private static Map<String, String> advice(Lake lake) {
        return Log.open(lake.folder("t").storage()).latest().alerts().notices().stream()
                .collect(Collectors.toMap(Notice::kind, Notice::advice));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            dec8_2  | 'AJY='  | dec12_4 | 'Cv8='        | DECIMAL(12,4) | 1.5000           | 0.2815
            int64   | 7       | dec8_2  | 'AJY='        | DECIMAL(21,2) | 7.00             | 1.50
            int32   | 7       | double  | 0.5           | DOUBLE        | 7.0              | 0.5
            dec8_2  | 'AJY='  | double  | 0.125         | DOUBLE        | 1.5              | 0.125
            date    | 1       | millis  | 90000000      | TIMESTAMP(3)  | 1970-01-02T00:00 | 1970-01-02T01:00
            int32   | 7       | string  | '007'         | STRING        | 7                | 007
            dec8_2  | 'AJY='  | string  | '2'           | STRING        | 1.50             | 2
            date    | 1       | string  | 'soon'        | STRING        | 1970-01-02       | soon
            double  | 100.0   | string  | 'x'           | STRING        | 100              | x
            boolean | true    | int16   | 2             | SMALLINT      | 1                | 2
            int16   | 2       | boolean | true          | SMALLINT      | 2                | 1
            string  | 'x'     | date    | 1             | STRING        | x                | 1970-01-02
            dec12_4 | 'Cv8='  | dec8_2  | 'AJY='        | DECIMAL(12,4) | 0.2815           | 1.5000
            """)
    void aLosslessChangeIsFollowedForStoredRowsAndLateMessages(
            String oldType,
            String oldValue,
            String newType,
            String newValue,
            String column,
            String oldRead,
            String newRead) {
        Lake lake = debezium();
        lake.send(null, withV(oldType, 1, oldValue));
        lake.rows();
        lake.table("t").compact();
        lake.send(null, withV(oldType, 2, oldValue));
        lake.send(null, withV(newType, 3, newValue));
        lake.send(null, withV(oldType, 4, oldValue));
        assertThat(lake.columns()).isEqualTo("id INT, v " + column);
        assertThat(lake.rows())
                .containsExactlyInAnyOrder("1|" + oldRead, "2|" + oldRead, "3|" + newRead, "4|" + oldRead);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            dec12_4 | 'Cv8='   | dec8_2  | 'AJY=' | true
            dec8_2  | 'AJY='   | int32   | 2      | true
            millis  | 90000000 | date    | 1      | true
            int64   | 7        | int32   | 7      | false
            dec8_2  | 'AJY='   | dec12_4 | 'Cv8=' | false
            string  | 'x'      | int32   | 7      | false
            """)
    void fewerDigitsAfterThePointLeaveANoticeAndALateMessageDoesNot(
            String oldType, String oldValue, String newType, String newValue, boolean noticed) {
        Lake lake = debezium();
        lake.send(null, withV(oldType, 1, oldValue));
        lake.send(null, withV(newType, 2, newValue));
        lake.send(null, withV(oldType, 3, oldValue));
        assertThat(advice(lake).containsKey("narrowed-column")).isEqualTo(noticed);
    }

    @Test
    void aLateMessageGoesThroughEachTypeAsTheStoredRowsDid() {
        Lake lake = debezium();
        lake.send(null, withV("int32", 1, "7"));
        lake.send(null, withV("dec8_2", 2, "'AJY='"));
        lake.send(null, withV("string", 3, "'x'"));
        lake.send(null, withV("int32", 4, "7"));
        assertThat(lake.rows()).containsExactlyInAnyOrder("1|7.00", "2|1.50", "3|x", "4|7.00");
    }

    @Test
    void aChangeThatCouldLoseValuesNamesTheCommandThatChecksThem() {
        Lake lake = debezium();
        lake.send(null, withV("millis", 1, "1000"));
        lake.rows();
        String zoned = withV("zoned", 2, "'1970-01-01T00:00:02Z'");
        assertThat(lake.reject(null, zoned))
                .contains("varve alter --retype 'v TIMESTAMP_LTZ(6)'", "as UTC")
                .doesNotContain("drop");
        lake.table("t").alter(new Alteration.Retype("v", DataType.timestampLtz(6)));
        lake.send(null, zoned);
        lake.send(null, withV("millis", 3, "3000"));
        assertThat(lake.rows())
                .containsExactlyInAnyOrder(
                        "1|1970-01-01T00:00:01Z", "2|1970-01-01T00:00:02Z", "3|1970-01-01T00:00:03Z");
    }

    @Test
    void aKeyThatChangesTypeWaitsForRetype() {
        Lake lake = debezium();
        lake.send(null, withV("int32", 7, "1"));
        lake.rows();
        String text = Envelopes.typed(Envelopes.fields("id string, v int32"), "u", "{'id':'7','v':2}");
        assertThat(lake.reject(null, text)).contains("varve alter --retype 'id STRING'");
        lake.table("t").alter(new Alteration.Retype("id", DataType.STRING));
        Lake restarted = debezium();
        restarted.send(null, text);
        restarted.send(null, withV("int32", 8, "3"));
        assertThat(restarted.rows()).containsExactlyInAnyOrder("7|2", "8|3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            25 37.5 0.125                | DECIMAL(22,3) | 25.000 37.500 0.125
            25 12345678901234567890      | DECIMAL(20,0) | 25 12345678901234567890
            25 1e-30                     | STRING        | 25 1e-30
            0.5 14.203918475610293847    | STRING        | 0.5 14.203918475610293847
            0.5 0.100000000000000006     | STRING        | 0.5 0.100000000000000006
            0.5 0.30000000000000004 2    | DOUBLE        | 0.5 0.30000000000000004 2.0
            20431 "01234"                | STRING        | 20431 01234
            1 1.5 "abcd"                 | STRING        | 1.0 1.5 abcd
            true 2                       | BIGINT        | 1 2
            0 2 true false               | BIGINT        | 0 2 1 0
            20431 "88210"                | STRING        | 20431 88210
            0.5 "1.10"                   | STRING        | 0.5 1.10
            0.5 "NaN"                    | DOUBLE        | 0.5 NaN
            7 [1,2]                      | STRING        | 7 [1,2]
            7 {"scale":2,"value":"AJY="} | STRING        | 7 1.50
            """)
    void anInferredTypeWidensToHoldEachValueExactly(String sent, String column, String read) {
        Lake lake = debezium();
        String[] values = sent.split(" ");
        for (int i = 0; i < values.length; i++) {
            lake.send(null, "{'op':'c','after':{'id':%s,'v':%s}}".formatted(i, values[i]));
        }
        assertThat(lake.columns()).isEqualTo("id BIGINT, v " + column);
        assertThat(lake.rows().stream().sorted().map(row -> row.substring(2))).containsExactly(read.split(" "));
    }

    @Test
    void noValueWidensADeclaredTypeOrAKey() {
        Lake lake = debezium().create("id BIGINT, v BIGINT");
        lake.send(null, "{'op':'c','after':{'id':1,'v':25,'w':25}}");
        assertThat(lake.reject(null, "{'op':'c','after':{'id':2,'v':37.5}}")).contains("`v`", "--retype");
        lake.send(null, "{'op':'c','after':{'id':2,'w':37.5}}");
        lake.rows();
        lake.table("t").alter(new Alteration.Retype("w", DataType.decimal(3, 1)));
        lake.decoder.refresh();
        assertThat(lake.reject(null, "{'op':'c','after':{'id':3,'w':0.25}}")).contains("`w`", "rounded");
        Lake inferred = new Lake(folder.resolve("other"), Format.JSON, "key", "id");
        inferred.send(null, "{'id':1}");
        assertThat(inferred.reject(null, "{'id':1.5}")).contains("`id`", "--retype");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            string  | false | 'central' | 'north'  | postgresql | central
            dec8_2  | false | 'AJY='    | 'Cv8='   | postgresql | 1.50
            boolean | false | false     | true     | postgresql | false
            date    | false | 20000     | 20001    | postgresql | 2024-10-04
            int32   | false | 0         | 5        | mysql      | 0
            int32   | false | 0         | 0        | postgresql | 0
            int32   | false | 0         | 5        | postgresql | null
            millis  | false | 0         | 90000000 | mysql      | null
            string  | false | '00000000-0000-0000-0000-000000000000' | 'x' | postgresql | null
            string  | false | null      | 'x'      | postgresql | null
            string  | true  | 'central' | 'north'  | postgresql | null
            string  | false | 'A-'      | 'A-17'   | postgresql | null
            string  | false | 'A-'      | 'A-17'   | mysql      | A-
            string  | false | 'CURRENT_USER' | 'ann' | postgresql | null
            string  | false | 'user_sname('  | 'ann' | sqlserver  | null
            """)
    void aDefaultFillsTheOlderRowsOrANoticeSaysWhyNot(
            String type, boolean optional, String stated, String value, String connector, String read) {
        Lake lake = debezium();
        lake.send(null, message("", "{'id':1}"));
        lake.send(
                null,
                message(
                        field("v", type, ",'optional':%s,'default':%s".formatted(optional, stated)),
                        "{'id':2,'v':%s},'source':{'connector':'%s'}".formatted(value, connector)));
        lake.send(null, message("", "{'id':3}"));
        assertThat(lake.rows()).contains("1|" + read, "3|" + read);
        assertThat(advice(lake).containsKey("unfilled-column")).isEqualTo(read.equals("null"));
    }

    @Test
    void aDoubtedDefaultFillsTheOlderRowsOnceARowHoldsIt() {
        Lake lake = debezium();
        String fields = field("tries", "int32", ",'optional':false,'default':0") + ","
                + field("nr", "int32", ",'optional':false,'default':0");
        String row = "{'id':%s,'tries':%s,'nr':%s},'source':{'connector':'postgresql'}";
        lake.send(null, message("", "{'id':1}"));
        lake.send(null, message(fields, row.formatted(2, 5, 2)));
        assertThat(lake.rows()).contains("1|null|null");

        Lake restarted = debezium();
        restarted.send(null, Envelopes.typed(Envelopes.fields("id int32") + "," + fields, "d", row.formatted(9, 0, 0)));
        restarted.send(null, message(fields, row.formatted(3, 0, 3)));
        restarted.send(null, message("", "{'id':4}"));

        assertThat(restarted.rows()).containsExactlyInAnyOrder("1|0|null", "2|5|2", "3|0|3", "4|0|null");
        assertThat(advice(restarted).get("unfilled-column"))
                .contains("--fill nr=")
                .doesNotContain("tries");
    }

    @Test
    void aDoubtedDefaultIsRememberedAfterTheNoticeHasGrownTooLongToNameIt() {
        Lake lake = debezium();
        String fields = IntStream.range(0, 20)
                .mapToObj(i -> field("c" + i, "int32", ",'optional':false,'default':0"))
                .collect(Collectors.joining(","));
        String others =
                IntStream.range(1, 20).mapToObj(i -> "'c%s':7".formatted(i)).collect(Collectors.joining(","));
        String row = "{'id':%s,'c0':%s,%s},'source':{'connector':'postgresql'}";
        lake.send(null, message("", "{'id':1}"));
        lake.send(null, message(fields, row.formatted(2, 7, others)));
        assertThat(lake.rows()).contains("1" + "|null".repeat(20));
        assertThat(advice(lake).get("unfilled-column")).doesNotContain("c0=");

        Lake restarted = debezium();
        restarted.send(null, message(fields, row.formatted(3, 0, others)));

        assertThat(restarted.rows()).contains("1|0" + "|null".repeat(19));
    }

    @Test
    void aFeedThatStatesNoDefaultsSaysThatANewColumnMayHaveOne() {
        Lake lake = debezium();
        lake.send(null, "{'op':'c','after':{'id':1,'a':null}}");
        lake.send(null, "{'op':'c','after':{'id':2,'a':1}}");
        assertThat(lake.notices()).isEmpty();

        lake.send(null, "{'op':'c','after':{'id':3,'a':1,'b':2}}");

        assertThat(Log.open(lake.folder("t").storage()).latest().alerts().notices())
                .singleElement()
                .satisfies(notice -> {
                    assertThat(notice.message()).contains("--fill b=VALUE");
                    assertThat(notice.needsAttention()).isFalse();
                });
    }

    @ParameterizedTest
    @CsvSource({"boolean, true, mysql, true", "boolean, true, postgresql, false", "int32, 1, mysql, false"})
    void textThatTheSourceMayHaveWrittenOtherwiseLeavesANotice(
            String type, String value, String connector, boolean noticed) {
        Lake lake = debezium();
        lake.send(null, withV(type, 1, value));
        lake.send(
                null,
                message(field("v", "string", ""), "{'id':2,'v':'x'},'source':{'connector':'%s'}".formatted(connector)));

        assertThat(advice(lake).containsKey("converted-column")).isEqualTo(noticed);
    }

    @Test
    void theAdvisedJoinPairsTheColumnsThatHaveTheSamePlace() {
        Lake lake = debezium();
        String before = Envelopes.fields("fax string, n int32, note string");
        lake.send(null, message(before, "{'id':1,'fax':'f','n':1,'note':'x'}"));
        lake.send(null, message(Envelopes.fields("n int32, remark string"), "{'id':2,'n':1,'remark':'y'}"));

        assertThat(advice(lake).get("replaced-column"))
                .contains("--join note=remark")
                .doesNotContain("fax");
    }

    @Test
    void aLargeValueThatIsLeftUnchangedUnderItsNewNameSurvivesUntilTheJoin() {
        Lake lake = debezium();
        lake.send(null, message(Envelopes.fields("v string, n int32"), "{'id':1,'v':'large','n':1}"));
        lake.send(
                null,
                Envelopes.typed(
                        Envelopes.fields("id int32, w string, n int32"),
                        "u",
                        "{'id':1,'w':'__debezium_unavailable_value','n':2}"));
        lake.rows();
        lake.table("t").compact();

        lake.table("t").alter(new Alteration.Join("v", "w"));

        assertThat(lake.rows()).containsExactly("1|large|2");
    }

    @Test
    void aRenamedKeyNamesTheCommandThatFollowsIt() {
        Lake lake = new Lake(folder, Format.DEBEZIUM_JSON);
        lake.send("{'id':1}", "{'op':'c','after':{'id':1,'v':1}}");
        lake.rows();
        String renamed = "{'op':'u','after':{'nr':1,'v':2}}";

        assertThat(lake.reject("{'nr':1}", renamed)).contains("varve alter --rename id=nr");
        lake.table("t").alter(new Alteration.Rename("id", "nr"));
        lake.send("{'nr':1}", renamed);

        assertThat(lake.rows()).containsExactly("1|2");
    }

    private static String canal(String types, String row) {
        return "{'database':'shop','table':'t','type':'INSERT','pkNames':['id'],'mysqlType':{%s},'data':[{%s}]}"
                .formatted(types, row);
    }

    @Test
    void aKeyThatBecomesBigintUnsignedIsWidened() {
        Lake lake = new Lake(folder, Format.CANAL_JSON);
        lake.send(null, canal("'id':'int'", "'id':'1'"));
        lake.send(null, canal("'id':'bigint unsigned'", "'id':'5000000000'"));

        assertThat(lake.rows()).containsExactlyInAnyOrder("1", "5000000000");
    }

    @Test
    void anAddedEnumHoldsLabelsEvenIfItsDefaultLooksLikeANumber() {
        Lake lake = new Lake(folder, Format.CANAL_JSON);
        send(lake, Format.CANAL_JSON, "id=1");
        lake.rows();
        send(lake, Format.CANAL_JSON, "ALTER TABLE t ADD e ENUM('0','1') NOT NULL DEFAULT '0'");
        String second = canal("'id':'int','e':'enum(`0`,`1`)'", "'id':'2','e':'2'")
                .replace('\'', '"')
                .replace('`', '\'');
        lake.send(Lake.TOPIC, null, second.getBytes(StandardCharsets.UTF_8));

        assertThat(lake.rows()).containsExactlyInAnyOrder("1|0", "2|1");
    }

    @Test
    void aTableThatIsMadeFromTheNewSchemaFillsLateMessages() {
        Lake lake = debezium();
        lake.send(null, message(field("v", "int32", ",'optional':false,'default':4"), "{'id':2,'v':5}"));
        lake.send(null, message("", "{'id':1}"));
        assertThat(lake.rows()).containsExactlyInAnyOrder("1|4", "2|5");
        assertThat(Log.open(lake.folder("t").storage()).latest().layout().readerFeatures())
                .doesNotContain("conversions");
    }

    @Test
    void aVanishedColumnCanBeJoinedWithTheOneThatAppeared() {
        Lake lake = debezium();
        String stated = ",'optional':false,'default':4";
        String renamed = field("w", "int64", stated);
        lake.send(null, withV("int32", 1, "10"));
        lake.send(null, message(renamed, "{'id':2,'w':20}"));
        lake.send(null, withV("int32", 3, "30"));
        lake.rows();
        assertThat(advice(lake).get("replaced-column")).contains("--join v=w");
        lake.table("t").alter(new Alteration.Join("v", "w"));
        lake.send(null, withV("int32", 4, "40"));
        lake.decoder.refresh();
        lake.send(null, withV("int32", 5, "50"));
        lake.send(null, message(renamed, "{'id':6,'w':4}"));
        assertThat(lake.columns()).isEqualTo("id INT, w BIGINT");
        assertThat(lake.rows()).containsExactlyInAnyOrder("1|10", "2|20", "3|30", "4|40", "5|50", "6|4");
    }

    /** Sends a row of {@code name=value} pairs, all of which are integers; or else a statement. */
    private static void send(Lake lake, Format format, String step) {
        String head = "{'database':'shop','table':'t','es':1,'ts':1,";
        boolean canal = format == Format.CANAL_JSON;
        if (step.toLowerCase(Locale.ROOT).contains("alter")) {
            String json = head.replace('\'', '"')
                    + "\"type\":\"%s\",\"sql\":\"%s\"}".formatted(canal ? "ALTER" : "table-alter", step);
            lake.send(Lake.TOPIC, null, json.getBytes(StandardCharsets.UTF_8));
        } else if (canal) {
            lake.send(
                    null,
                    head
                            + "'type':'INSERT','pkNames':['id'],'mysqlType':{%s},'data':[{%s}]}"
                                    .formatted(
                                            step.replaceAll("(\\w+)=\\d+", "'$1':'int'"),
                                            step.replaceAll("(\\w+)=(\\d+)", "'$1':'$2'")));
        } else {
            lake.send(
                    null,
                    head
                            + "'type':'insert','primary_key_columns':['id'],'data':{%s}}"
                                    .formatted(step.replaceAll("(\\w+)=", "'$1':")));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            id=1,a=10; ALTER TABLE t RENAME COLUMN a TO b; id=2,b=20; id=3,a=30 | id b | 1/10 2/20 3/30
            id=1,a=10; id=2,b=20; /* x, y */ alter table `shop`.`t` change `a` `b` int not null; id=3,a=30 | id b | 1/10 2/20 3/30
            id=1,a=10; ALTER TABLE t CHANGE COLUMN id nr INT, RENAME INDEX a TO z; nr=2,a=20 | nr a | 1/10 2/20
            id=1,a=10,b=11; ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a; id=2,b=20,a=21 | id b a | 1/10/11 2/20/21
            id=1,a=10; ALTER TABLE t RENAME COLUMN a TO b, ADD a INT; id=2,b=20,a=21 | id b a | 1/10/null 2/20/21
            id=1,a=10; id=2,a=20,b=21; ALTER TABLE t DROP b; ALTER TABLE t CHANGE a b INT; id=3,b=30 | id b b_dropped | 1/10/null 2/20/21 3/30/null
            id=1; ALTER TABLE t ADD COLUMN a INT NOT NULL DEFAULT '7' COMMENT 'default 8, or so'; id=2,a=20; id=3 | id a | 1/7 2/20 3/7
            id=1; id=2,a=20; ALTER TABLE t ADD a INT NOT NULL DEFAULT -7 AFTER id | id a | 1/-7 2/20
            id=1; ALTER TABLE t ADD (a INT NOT NULL, b VARCHAR(9) DEFAULT 'it''s', c DECIMAL(6,2) DEFAULT 1.5), ADD KEY k (a) | id a b c | 1/0/it's/1.50
            id=1; ALTER TABLE t ADD a NUMERIC NOT NULL, ADD b INT; id=2,a=20,b=21 | id a b | 1/0/null 2/20/21
            id=1; ALTER TABLE t ADD a DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP | id a | 1/null
            """)
    void theFeedsStatementsRenameAndFillColumnsOnce(String steps, String columns, String rows) {
        for (Format format : List.of(Format.CANAL_JSON, Format.MAXWELL_JSON)) {
            Path root = folder.resolve(format.name());
            for (String step : steps.split("; ")) {
                // Each message meets a job that has just started, and each statement comes twice.
                Lake lake = new Lake(root, format);
                send(lake, format, step);
                send(lake, format, step);
                lake.rows();
            }
            Lake lake = new Lake(root, format);
            assertThat(lake.table("t").latest().schema().columns())
                    .map(Column::name)
                    .containsExactly(columns.split(" "));
            assertThat(lake.rows())
                    .containsExactlyInAnyOrder(rows.replace('/', '|').split(" "));
            assertThat(advice(lake).getOrDefault("unfilled-column", "").contains("--fill"))
                    .isEqualTo(steps.contains("CURRENT_TIMESTAMP"));
        }
    }
}
