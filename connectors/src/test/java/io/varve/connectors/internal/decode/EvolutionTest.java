package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.Log;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LocationAwareLogger;

class EvolutionTest {
    @TempDir
    Path folder;

    private Lake lake(String... settings) {
        return new Lake(folder, Format.DEBEZIUM_JSON, settings);
    }

    private static String typed(String fields, String row) {
        return Envelopes.typed(Envelopes.fields(fields), "u", row);
    }

    @Test
    void oldAndNewSchemasInterleaveAcrossDecoders() {
        Lake one = lake();
        Lake other = lake();
        one.send("{'id':1}", typed("id int32, f float, gone string", "{'id':1,'f':0.5,'gone':'x'}"));
        other.send(null, typed("id int64, added boolean, f double", "{'id':5000000000,'added':true,'f':0.1}"));
        one.send(null, typed("id int32, f float, gone string", "{'id':2,'f':1.5,'gone':'y'}"));
        one.send(null, typed("id int64, added boolean, f double", "{'id':3,'added':false,'f':2}"));
        other.rows();
        assertThat(one.columns()).isEqualTo("id BIGINT, f DOUBLE, gone STRING, added BOOLEAN");
        assertThat(one.rows())
                .containsExactlyInAnyOrder(
                        "1|0.5|x|null", "2|1.5|y|null", "3|2.0|null|false", "5000000000|0.1|null|true");
        assertThat(one.table("t").latest().schema().id()).isOne();
    }

    @Test
    void aFeedWithNoSchemaGetsOneWarningThoughItsFirstMessageIsDecodedAgain() throws ReflectiveOperationException {
        // SLF4J's simple logger has no setter, and the build's level would hide the warning.
        Logger logger = LoggerFactory.getLogger(NewTable.class);
        java.lang.reflect.Field level = logger.getClass().getDeclaredField("currentLogLevel");
        level.setAccessible(true);
        int before = level.getInt(logger);
        PrintStream original = System.err;
        ByteArrayOutputStream warnings = new ByteArrayOutputStream();
        level.setInt(logger, LocationAwareLogger.WARN_INT);
        System.setErr(new PrintStream(warnings, true, UTF_8));
        try {
            lake().send("{'id':1}", "{'op':'c','after':{'id':1}}");
        } finally {
            System.setErr(original);
            level.setInt(logger, before);
        }
        assertThat(warnings.toString(UTF_8)).containsOnlyOnce("have no schema");
    }

    @Test
    void aChangeMayFirstShowOnADeleteOrATombstone() {
        Lake lake = lake().create("id INT");
        lake.send(null, Envelopes.typed(Envelopes.fields("id int32, v string"), "d", "{'id':1,'v':''}"));
        lake.send(
                "{'schema':" + Envelopes.struct(Envelopes.fields("id int64")) + ",'payload':{'id':5000000000}}", null);
        assertThat(lake.columns()).isEqualTo("id BIGINT, v STRING");
    }

    @Test
    void aBadMessageNeitherMakesNorAltersATable() {
        Lake lake = lake();
        lake.reject("{'id':1}", typed("id int32, v int8", "{'id':1,'v':300}"));
        assertThat(Log.exists(lake.folder("t").storage())).isFalse();
        lake.create("id INT");
        lake.reject(null, typed("id int64, v int8", "{'id':1,'v':300}"));
        lake.reject(null, "{'op':'c','after':{'v':1,'id':'x'}}");
        assertThat(lake.table("t").latest().version()).isZero();
    }

    @Test
    void theFeedDoesNotUndoAnAlter() {
        Lake lake = lake().create("id INT, a STRING, b STRING");
        lake.table("t").alter(new Alteration.Rename("a", "c"), new Alteration.Drop("b"));
        lake.send(null, typed("id int32, a string, b string", "{'id':1,'a':'x','b':'y'}"));
        lake.send(null, "{'op':'c','after':{'id':2,'A':'x','B':'y'}}");
        lake.send(null, typed("id int32, c string", "{'id':3,'c':'renamed at the source too'}"));
        assertThat(lake.columns()).isEqualTo("id INT, c STRING");
        lake.send(null, typed("id int32, a string, c int32", "{'id':4,'a':'x','c':7}"));
        assertThat(lake.columns()).isEqualTo("id INT, c STRING, c_2 INT");
        assertThat(lake.rows()).containsExactly("1|x|null", "2|x|null", "3|renamed at the source too|null", "4|x|7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-b a=b", "-b, a=b", "b=old a=b, -old", "-b a=b, b=c", "a=x, -b x=b, b=y, y=c", "-b a=B"})
    void aColumnThatIsRenamedToADroppedNameTakesItsField(String alters) {
        Lake lake = lake().create("id INT, a STRING, b STRING");
        alter(lake, alters);
        lake.send(null, "{'op':'c','after':{'id':1,'B':'dropped','A':'old'}}");
        lake.send(null, "{'op':'c','after':{'id':2,'b':'new'}}");
        lake.send(null, "{'op':'c','after':{'id':3,'b':'dropped','a':null}}");
        lake.send(null, "{'op':'c','after':{'id':4,'B':'new'}}");
        lake.send(null, typed("id int32, B string, A string", "{'id':5,'B':'dropped','A':'old'}"));
        lake.send(null, typed("id int32, b string", "{'id':6,'b':'new'}"));
        lake.send(null, typed("id int32, b int32, a string", "{'id':7,'b':0,'a':'old'}"));
        assertThat(lake.rows()).containsExactly("1|old", "2|new", "3|null", "4|new", "5|old", "6|new", "7|old");
    }

    @Test
    void columnsThatSwapNamesKeepTheirFields() {
        Lake lake = lake().create("id INT, a STRING, b STRING");
        alter(lake, "a=t b=a t=b");
        lake.send(null, "{'op':'c','after':{'id':1,'a':'first','b':'second'}}");
        lake.send(null, "{'op':'c','after':{'id':2,'B':'second','A':'first'}}");
        assertThat(lake.columns()).isEqualTo("id INT, b STRING, a STRING");
        assertThat(lake.rows()).containsExactly("1|first|second", "2|first|second");
    }

    @Test
    void aKeyThatIsRenamedTwiceAnswersToTheNameInBetween() {
        Lake lake = lake().create("id INT, v STRING");
        alter(lake, "id=nr, nr=number");
        lake.send("{'nr':1}", "{'op':'c','after':{'nr':1,'v':'x'}}");
        lake.send("{'nr':2}", "{'op':'c','after':{'nr':2,'v':'y'}}");
        lake.send("{'nr':1}", null);
        assertThat(lake.rows()).containsExactly("2|y");
    }

    @Test
    void aFieldThatCameAfterARenameStaysDropped() {
        Lake lake = lake().create("id INT, a STRING");
        alter(lake, "a=c");
        lake.send(null, "{'op':'c','after':{'id':1,'a':'x','c':'another field'}}");
        alter(lake, "-c_2");
        lake.decoder.refresh();
        lake.send(null, "{'op':'c','after':{'id':2,'c':'another field'}}");
        assertThat(lake.rows()).containsExactly("1|x", "2|null");
    }

    /** Commas part the commits. In each, {@code -b} drops a column and {@code a=b} renames one. */
    private static void alter(Lake lake, String commits) {
        for (String commit : commits.split(", ")) {
            lake.table("t")
                    .alter(Stream.of(commit.split(" "))
                            .map(step -> step.startsWith("-")
                                    ? new Alteration.Drop(step.substring(1))
                                    : new Alteration.Rename(step.split("=")[0], step.split("=")[1]))
                            .toArray(Alteration[]::new));
        }
    }

    @Test
    void anAlterTakesEffectWhileTheFeedRuns() {
        Lake lake = lake("schema-changes", "ignore").create("id INT, n INT");
        lake.send(null, "{'op':'c','after':{'id':1,'v':'lost'}}");
        lake.table("t").alter(new Alteration.Widen("n", DataType.BIGINT));
        lake.send(null, "{'op':'c','after':{'id':2,'n':5000000000}}");
        lake.table("t").alter(new Alteration.Add(Column.of("v", DataType.STRING)));
        lake.decoder.refresh();
        lake.send(null, "{'op':'c','after':{'id':3,'v':'kept'}}");
        assertThat(lake.rows()).containsExactly("1|null|null", "2|5000000000|null", "3|null|kept");
    }

    @Test
    void ignoreKeepsTheSchemaAndStillRefusesWhatDoesNotFit() {
        Lake lake = lake("schema-changes", "ignore").create("id INT");
        lake.send(null, typed("id int64, v string", "{'id':1,'v':'x'}"));
        assertThat(lake.reject(null, typed("id int64", "{'id':5000000000}"))).contains("out of range");
        assertThat(lake.rows()).containsExactly("1");
    }

    @Test
    void failNamesTheChange() {
        Lake lake = lake("schema-changes", "fail").create("id INT");
        assertThat(lake.reject(null, typed("id int64", "{'id':1}"))).contains("`id`", "INT", "BIGINT");
        assertThat(lake.reject(null, "{'op':'c','after':{'id':1,'v':'x'}}")).contains("`v`", "--schema-changes");
    }

    @Test
    void aNewFieldWithoutASchemaLosesNothing() {
        Lake lake = new Lake(folder, Format.JSON, "key", "id");
        lake.send(null, "{'id':1,'later':null}");
        lake.send(
                null,
                "{'id':2,'b':true,'d':0.25,'huge':12345678901234567890,'fine':0.12345678901234567890123,'o':[1]}");
        assertThat(lake.columns()).isEqualTo("id BIGINT, b BOOLEAN, d DOUBLE, huge STRING, fine STRING, o STRING");
        assertThat(lake.rows()).contains("2|true|0.25|12345678901234567890|0.12345678901234567890123|[1]");
        lake.send(null, "{'id':3,'d':0.12345678901234567890123}");
        assertThat(lake.rows()).contains("3|null|0.12345678901234567890123|null|null|null");
    }

    @Test
    void letterCaseMattersOnlyWhereItTellsColumnsApart() {
        Lake lake = new Lake(folder, Format.JSON).create("id INT, title STRING");
        lake.send(null, "{'ID':1,'TITLE':'a'}");
        lake.send(null, "{'id':2,'title':'b','Title':'c'}");
        lake.send(null, "{'id':3,'Title':'d'}");
        assertThat(lake.rows()).containsExactly("1|a|null", "2|b|c", "3|null|d");
    }

    @Test
    void nestedTypesGrowToo() {
        Lake lake = lake().create("id INT, v ARRAY<ROW<a INT>>");
        String fields = Envelopes.fields("id int32") + ",{'field':'v','type':'array','items':"
                + Envelopes.struct(Envelopes.fields("b string, a int64")) + "}";
        lake.send(null, Envelopes.typed(fields, "c", "{'id':1,'v':[{'b':'x','a':5000000000}]}"));
        lake.send(null, "{'op':'c','after':{'id':2,'v':[{'a':1},{'c':true}]}}");
        assertThat(lake.columns()).isEqualTo("id INT, v ARRAY<ROW<a BIGINT, b STRING, c BOOLEAN>>");
        assertThat(lake.rows()).containsExactly("1|[[5000000000, x, null]]", "2|[[1, null, null], [null, null, true]]");
    }

    @Test
    void aDecimalGrowsToHoldBothTypesWhileOneCan() {
        Lake lake = lake().create("id INT, v DECIMAL(6,2)");
        String fields = Envelopes.fields("id int32") + ",{'field':'v','type':'bytes','name':"
                + "'org.apache.kafka.connect.data.Decimal','parameters':{'connect.decimal.precision':'%s','scale':'%s'}}";
        lake.send(null, Envelopes.typed(fields.formatted(9, 1), "c", "{'id':1,'v':'Dw=='}"));
        assertThat(lake.reject(null, Envelopes.typed(fields.formatted(38, 34), "c", "{'id':2,'v':'Dw=='}")))
                .contains("`v`", "DECIMAL(10,2)", "--retype 'v DECIMAL(38,34)'");
        assertThat(lake.rows()).containsExactly("1|1.50");
    }

    @Test
    void aReadOnlyDecoderCommitsNothing() {
        Lake lake = lake().create("id INT");
        Decoder<Lake.Folder> decoder =
                Decoder.readOnly(Lake.settings(Format.JSON, "key", "id"), source -> lake.folder(source.name()));
        Message message = new Message().holding(null, Lake.json("{'id':1,'v':2}"));
        decoder.decode(message.at("t", 0, 0, 0), lake.changes);
        assertThat(lake.decoded()).map(Row::toString).containsExactly("[1]");
        decoder.decode(message.at("missing", 0, 0, 0), lake.changes);
        assertThat(lake.changes.tableExists()).isFalse();
        assertThat(lake.table("t").latest().version()).isZero();
    }
}
