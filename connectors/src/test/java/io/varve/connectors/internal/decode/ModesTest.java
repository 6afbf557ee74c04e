package io.varve.connectors.internal.decode;

import static io.varve.connectors.internal.decode.Entries.hashes;
import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.compaction.Audit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.TableRules.Mode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rules of modes and hashes that {@link ModesModelTest} does not reach. */
class ModesTest {
    @TempDir
    Path folder;

    private Lake lake(Format format, Mode mode, String... hashed) {
        return new Lake(folder.resolve(format.toString()), Entries.hashing(format, mode, hashed));
    }

    @Test
    void equalNumbersHaveEqualHashesInEveryTypeAndFormat() {
        String[] columns = {"id", "big", "money", "free", "real"};
        Lake typed = lake(Format.DEBEZIUM_JSON, Mode.MIRROR, columns);
        String fields = Envelopes.fields("id int32, big int64")
                + """
                ,{'field':'money','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}}
                ,{'field':'free','type':'struct','name':'io.debezium.data.VariableScaleDecimal','fields':[%s]},
                """.formatted(Envelopes.fields("scale int32, value bytes"))
                + Envelopes.fields("real double");
        typed.send(
                "{'id':40}",
                Envelopes.typed(
                        fields, "c", "{'id':40,'big':40,'money':'D6A=','free':{'scale':1,'value':'AZA='},'real':4e1}"));
        Lake schemaless = lake(Format.JSON, Mode.MIRROR, columns);
        schemaless.send("{'id':40}", "{'id':40,'big':'40','money':40.00,'free':0.4e2,'real':40.0}");
        Lake canal = lake(Format.CANAL_JSON, Mode.MIRROR, columns);
        canal.send(null, """
                {'table':'t','type':'INSERT','pkNames':['id'],
                 'mysqlType':{'id':'int(5) zerofill','big':'bigint unsigned','money':'decimal(9,2)','free':'decimal(65,4)','real':'double'},
                 'data':[{'id':'00040','big':'40','money':'40.00','free':'40.0000','real':'40.0'}]}""");

        for (Lake lake : List.of(typed, schemaless, canal)) {
            assertThat(lake.rows()).containsExactly(hashes("40", "40", "40", "40", "40"));
        }
    }

    @Test
    void textIsHashedAsItIsAndNullStaysNull() {
        Lake lake = lake(Format.JSON, Mode.MIRROR, "v");
        lake.send("{'id':1}", "{'id':1,'v':'040.0'}");
        lake.send("{'id':2}", "{'id':2,'v':'\\u00e9'}");
        lake.send("{'id':3}", "{'id':3,'v':null}");
        assertThat(lake.rows()).containsExactlyInAnyOrder("1|" + hashes("040.0"), "2|" + hashes("é"), "3|null");
    }

    @Test
    void aTombstoneDeletesByAHashedKeyInEachOfItsForms() {
        Lake lake = lake(Format.DEBEZIUM_JSON, Mode.MIRROR, "id");
        for (int id = 1; id <= 5; id++) {
            lake.send("{'id':" + id + "}", Envelopes.typed(Envelopes.fields("id int32"), "c", "{'id':" + id + "}"));
        }
        lake.send("{'id':1}", null);
        lake.send("{'schema':%s,'payload':{'id':2}}".formatted(Envelopes.struct(Envelopes.fields("id int32"))), null);
        lake.send("3", null);
        lake.send("Struct{id=4}", null);
        assertThat(lake.rows()).containsExactly(hashes("5"));
    }

    private List<String> rowsOfPlainJson(Mode mode) {
        Lake lake = lake(Format.JSON, mode);
        lake.send("{'id':1}", "{'id':1,'v':'a'}");
        lake.send("{'id':1}", null);
        lake.send("{'id':2}", "{'id':2,'v':'b'}");
        lake.send("{'id':2}", "{'id':2,'v':'','__deleted':'true'}");
        lake.send("{'id':3}", null);
        lake.send("{'id':3}", "{'id':3}");
        return lake.rows().stream()
                .map(row -> row.replace("2023-11-14T22:13:", ""))
                .toList();
    }

    @Test
    void plainJsonIsSoftDeletedAtKafkasTime() {
        assertThat(rowsOfPlainJson(Mode.SOFT_DELETE))
                .containsExactlyInAnyOrder("1|a|true|20.001Z", "2|b|true|20.003Z", "3|null|false|null");
    }

    @Test
    void plainJsonIsLoggedAsUpdatesAndDeletes() {
        assertThat(rowsOfPlainJson(Mode.LOG))
                .containsExactlyInAnyOrder(
                        "1|a|u|20Z|shop.public.t|3|0|0",
                        "1|null|d|20.001Z|shop.public.t|3|1|0",
                        "2|b|u|20.002Z|shop.public.t|3|2|0",
                        "2||d|20.003Z|shop.public.t|3|3|0",
                        "3|null|d|20.004Z|shop.public.t|3|4|0",
                        "3|null|u|20.005Z|shop.public.t|3|5|0");
    }

    @Test
    void aLoneTombstoneMarksItsRowWithNoTime() {
        Lake lake = lake(Format.DEBEZIUM_JSON, Mode.SOFT_DELETE);
        lake.send("{'id':1}", "{'op':'c','after':{'id':1,'v':'a'}}");
        lake.send("{'id':1}", null);
        assertThat(lake.rows()).containsExactly("1|a|true|null");
    }

    @Test
    void aRowThatTakesTheKeyOfADeletedOneDoesNotGetItsValues() {
        Lake lake = lake(Format.DEBEZIUM_JSON, Mode.SOFT_DELETE);
        lake.send("{'id':1}", "{'op':'c','after':{'id':1,'v':'of the deleted row'}}");
        lake.send("{'id':1}", "{'op':'d','before':{'id':1}}");
        lake.commit();
        lake.send("{'id':1}", "{'op':'c','after':{'id':1,'v':'__debezium_unavailable_value'}}");
        assertThat(lake.rows()).containsExactly("1|null|false|null");
        assertThat(lake.decoder.count(Counter.UNAVAILABLE_VALUES)).isEqualTo(1);
        Log log = Log.open(lake.folder("t").storage());
        Audit.run(log);
        assertThat(log.cached().alerts().notices()).map(Notice::kind).containsExactly("missing-values");
    }
}
