package io.varve.connectors.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.Log;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourcePositionTest {
    @TempDir
    Path folder;

    private Lake ordered(Format format, String... settings) {
        return new Lake(
                folder,
                Lake.settings(format, settings)
                        .with("metadata", "pos=source.position")
                        .with(new NewTableLayout(1, List.of(), "pos", Map.of())));
    }

    private static void send(Lake lake, String op, int id, String value, Integer lastCommit, int lsn) {
        lake.send(
                "{'id':" + id + "}",
                "{'op':'%s','%s':{'id':%s,'v':'%s'},'source':{'connector':'postgresql','sequence':'[%s,\\'%s\\']','lsn':%s}}"
                        .formatted(
                                op,
                                op.equals("d") ? "before" : "after",
                                id,
                                value,
                                lastCommit == null ? null : "\\'" + lastCommit + "\\'",
                                lsn,
                                lsn));
    }

    private static List<Object> values(Lake lake) {
        return lake.scan("t").stream().map(row -> row.get("v")).toList();
    }

    @ParameterizedTest(name = "restarting: {0}")
    @ValueSource(booleans = {false, true})
    void aTransactionThatOverlapsASnapshotBeatsItAndLosesToTheNext(boolean restarts) {
        Lake lake = ordered(Format.DEBEZIUM_JSON);
        List<Consumer<Lake>> steps = List.of(
                to -> IntStream.of(1, 2, 3).forEach(id -> send(to, "r", id, "first snapshot", null, 500)),
                to -> send(to, "u", 1, "overlapping", null, 400),
                to -> send(to, "u", 1, "overlapping again", null, 410),
                to -> send(to, "d", 2, "", null, 420),
                to -> send(to, "u", 3, "committed next", 510, 300),
                to -> send(to, "u", 1, "sent twice", null, 400),
                to -> assertThat(values(to)).containsExactly("overlapping again", "committed next"),
                to -> IntStream.of(1, 3).forEach(id -> send(to, "r", id, "second snapshot", null, 900)),
                to -> send(to, "u", 3, "overlapping that", 510, 800));
        for (int step = 0; step < steps.size(); step++) {
            steps.get(step).accept(lake);
            if (restarts) {
                lake.scan("t");
                lake = ordered(Format.DEBEZIUM_JSON);
                lake.resumeAt(10L * (step + 1));
            }
        }
        lake.send("{'id':1}", null);
        assertThat(values(lake)).containsExactly("second snapshot", "overlapping that");
    }

    @Test
    void avroHasPositionsToo() {
        Schema envelope = new Schema.Parser().parse("""
                {'type':'record','name':'Envelope','fields':[
                  {'name':'after','type':{'type':'record','name':'Row','fields':[{'name':'id','type':'int'},{'name':'v','type':'string'}]}},
                  {'name':'source','type':{'type':'record','name':'Source','fields':[{'name':'connector','type':'string'},
                    {'name':'file','type':'string'},{'name':'pos','type':'long'},{'name':'row','type':'int','default':0}]}},
                  {'name':'op','type':'string'}]}""".replace('\'', '"'));
        try (LoopbackRegistry registry = new LoopbackRegistry()) {
            int id = registry.register(envelope);
            Lake lake = ordered(Format.DEBEZIUM_AVRO, "registry", registry.url(), "key", "id");
            for (String file : List.of("bin.000009", "bin.000010", "bin.000008")) {
                GenericRecord event = new GenericRecordBuilder(envelope)
                        .set(
                                "after",
                                new GenericRecordBuilder(
                                                envelope.getField("after").schema())
                                        .set("id", 1)
                                        .set("v", file)
                                        .build())
                        .set(
                                "source",
                                new GenericRecordBuilder(
                                                envelope.getField("source").schema())
                                        .set("connector", "mysql")
                                        .set("file", file)
                                        .set("pos", 255L)
                                        .build())
                        .set("op", "u")
                        .build();
                lake.send(Lake.TOPIC, null, LoopbackRegistry.frame(id, event));
            }
            assertThat(lake.rows()).containsExactly("1|bin.000010|0000000a-00000000000000ff-2-00000000");
        }
    }

    @Test
    void aSourceWithNoPositionIsRefusedByName() {
        assertThat(ordered(Format.DEBEZIUM_JSON)
                        .reject(
                                "{'id':'1'}",
                                "{'op':'c','after':'{\\'_id\\':1}','source':{'connector':'mongodb','ord':1}}"))
                .contains("mongodb", "source.position");
        assertThat(ordered(Format.MAXWELL_JSON, "key", "id")
                        .reject(null, "{'database':'d','table':'t','type':'insert','data':{'id':1}}"))
                .contains("output_binlog_position");
    }

    @Test
    void aRunningDecoderFollowsTheAlteration() {
        Lake lake = new Lake(folder, Format.DEBEZIUM_JSON);
        send(lake, "c", 1, "before", 900, 910);
        lake.scan("t");
        lake.table("t")
                .alter(
                        new Alteration.Add(Column.of("pos", DataType.STRING).fromMetadata("source.position")),
                        new Alteration.OrderBy("pos"));
        lake.decoder.refresh();
        send(lake, "u", 1, "newer", 200, 210);
        send(lake, "u", 1, "older", 100, 110);
        assertThat(values(lake)).containsExactly("newer");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | postgresql | null     | 'type':'struct','name':'io.debezium.data.VariableScaleDecimal','fields':[]
            true  | postgresql | null     | 'type':'bytes','name':'io.debezium.data.Bits','parameters':{'length':'2147483647'}
            true  | postgresql | null     | 'type':'array','name':'io.debezium.data.FloatVector','items':{'type':'float'}
            true  | postgresql | null     | 'type':'array','items':{'type':'boolean'}
            false | postgresql | {'id':1} | 'type':'array','items':{'type':'boolean'}
            false | mysql      | null     | 'type':'array','items':{'type':'boolean'}
            false | postgresql | null     | 'type':'array','items':{'type':'string'}
            false | postgresql | null     | 'type':'bytes','name':'io.debezium.data.Bits','parameters':{'length':'8'}
            false | postgresql | null     | 'type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}
            """)
    void aNullThatMayBeAnUnchangedValueLeavesANotice(boolean noticed, String connector, String before, String type) {
        Lake lake = new Lake(folder, Format.DEBEZIUM_JSON);
        lake.send(
                "{'id':1}",
                "{'schema':%s,'payload':{'op':'u','before':%s,'after':{'id':1,'v':null},'source':{'connector':'%s'}}}"
                        .formatted(
                                Envelopes.schema(
                                        "{'field':'id','type':'int32'},{'field':'v','optional':true," + type + "}"),
                                before,
                                connector));
        assertThat(Log.open(lake.folder("t").storage())
                        .latest()
                        .alerts()
                        .notices()
                        .toString()
                        .contains("toast-nulls"))
                .isEqualTo(noticed);
    }
}
