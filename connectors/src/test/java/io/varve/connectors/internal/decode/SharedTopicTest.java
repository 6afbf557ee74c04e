package io.varve.connectors.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.SourceTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedTopicTest {
    private static final String TOPIC = "shop.everything";

    @TempDir
    Path root;

    private static String create(String table, int id) {
        return "{'op':'c','after':{'id':%s,'of':'%s'},'source':{'db':'main','schema':'public','table':'%s'}}"
                .formatted(id, table, table);
    }

    private static void send(Lake lake, String key, String value) {
        lake.send(TOPIC, Lake.json(key), Lake.json(value));
    }

    private static String namedKey(String name, int id) {
        return "{'schema':{'type':'struct','name':'%s.Key','fields':[%s]},'payload':{'id':%s}}"
                .formatted(name, Envelopes.fields("id int32"), id);
    }

    @Test
    void eachMessageGoesToTheTableThatItsSourceNames() {
        Lake lake = new Lake(root, Format.DEBEZIUM_JSON, "table-from", "source", "exclude-tables", "main.public.c");
        for (String table : List.of("a", "b", "c")) {
            send(lake, "{'id':1,'route':'shop.public.%s'}".formatted(table), create(table, 1));
            send(lake, "{'id':2}", "{'schema':null,'payload':" + create(table, 2) + "}");
        }
        send(lake, "{'serverName':'shop'}", "{'ts_ms':1}");

        assertThat(lake.folders).containsOnlyKeys("a", "b");
        assertThat(lake.rows("a")).containsExactly("1|a", "2|a");
        assertThat(lake.rows("b")).containsExactly("1|b", "2|b");
        assertThat(lake.reject("{'id':1}", "{'op':'c','after':{'id':1}}")).contains("source.table");
    }

    @Test
    void tombstoneDeletesOnlyInTheTableThatItsKeyNames() {
        Lake lake = new Lake(root, Format.DEBEZIUM_JSON, "table-from", "source");
        for (int id = 1; id <= 3; id++) {
            send(lake, "{'id':" + id + "}", create("a", id));
            send(lake, "{'id':" + id + "}", create("b", id));
        }
        assertThat(lake.rows("a")).hasSameSizeAs(lake.rows("b"));

        Lake later = new Lake(root, Format.DEBEZIUM_JSON, "table-from", "source");
        later.decoder.lookForSources(
                topic -> List.of(SourceTable.of("main.public.a"), SourceTable.of("main.public.b")));
        send(later, "{'id':1,'__dbz__physicalTableIdentifier':'shop.public.a'}", null);
        send(later, namedKey("shop.public.b", 2), null);
        send(later, "{'id':3}", null);
        later.send("shop.public.a", Lake.json(namedKey("shop.public.a", 3)), null);

        assertThat(later.rows("a")).containsExactly("2|a", "3|a");
        assertThat(later.rows("b")).containsExactly("1|b", "3|b");
        assertThat(later.decoder.count(Counter.SKIPPED_TOMBSTONES)).isEqualTo(2);
    }

    @Test
    void tablesThatAreMergedWithoutTheSettingLeaveANotice() {
        Lake lake = new Lake(root, Format.DEBEZIUM_JSON);
        lake.send("{'id':1}", create("t", 1));
        assertThat(lake.notices()).isEmpty();

        lake.send("{'id':1}", create("t", 1).replace("main", "other"));
        lake.send("{'id':1}", create("u", 1));
        assertThat(lake.notices()).containsExactly("merged-sources 1");
        assertThat(lake.reject(null, "{'op':'t','source':{'table':'t'}}")).contains("the others keep their rows");
    }

    @Test
    void avroEnvelopesAreToldApartToo() {
        Schema source = SchemaBuilder.record("Source")
                .fields()
                .requiredString("db")
                .requiredString("table")
                .endRecord();
        Schema keys = SchemaBuilder.record("Key")
                .fields()
                .requiredInt("id")
                .requiredString("from")
                .endRecord();
        try (LoopbackRegistry registry = new LoopbackRegistry()) {
            Lake lake = new Lake(root, Format.DEBEZIUM_AVRO, "registry", registry.url(), "table-from", "source");
            int keyId = registry.register(keys);
            byte[] key = null;
            for (String table : List.of("a", "b")) {
                Schema row = SchemaBuilder.record("Value")
                        .fields()
                        .requiredInt("id")
                        .requiredString(table)
                        .endRecord();
                Schema envelope = SchemaBuilder.record("Envelope")
                        .fields()
                        .name("after")
                        .type()
                        .optional()
                        .type(row)
                        .name("source")
                        .type(source)
                        .noDefault()
                        .requiredString("op")
                        .endRecord();
                GenericRecord event = new GenericRecordBuilder(envelope)
                        .set(
                                "after",
                                new GenericRecordBuilder(row)
                                        .set("id", 1)
                                        .set(table, "in " + table)
                                        .build())
                        .set(
                                "source",
                                new GenericRecordBuilder(source)
                                        .set("db", "main")
                                        .set("table", table)
                                        .build())
                        .set("op", "c")
                        .build();
                key = LoopbackRegistry.frame(
                        keyId,
                        new GenericRecordBuilder(keys)
                                .set("id", 1)
                                .set("from", "shop.main." + table)
                                .build());
                lake.send(TOPIC, key, LoopbackRegistry.frame(registry.register(envelope), event));
            }
            assertThat(lake.rows("b")).containsExactly("1|in b");

            lake.send(TOPIC, key, null);
            assertThat(lake.rows("a")).containsExactly("1|in a");
            assertThat(lake.rows("b")).isEmpty();
        }
    }

    @Test
    void tombstoneThatNamesNoTableIsALostDeleteUnlessItFollowsItsDelete() {
        Lake lake = new Lake(root, Format.DEBEZIUM_JSON, "table-from", "source");
        List<Long> lost = new ArrayList<>();
        lake.decoder.reportLostDeletes(tombstone -> lost.add(tombstone.offset()));
        send(lake, "{'id':1}", create("a", 1).replace("'c'", "'d'").replace("after", "before"));
        send(lake, "{'id':1}", null);
        assertThat(lost).isEmpty();
        send(lake, "{'id':1}", null);
        assertThat(lost).containsExactly(2L);
    }
}
