package io.varve.connectors.internal.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.compaction.Audit;
import io.varve.internal.log.Log;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyChangesTest {
    private static final String INSERT = message("'I','after':{'id':1,'a':'a','b':'b'}");
    private static final String MOVE = message("'U','before':{'id':1},'after':{'id':2,'a':'x'}");

    @TempDir
    Path folder;

    private static String message(String rest) {
        return "{'table':'SHOP.t','primary_keys':['id'],'op_type':" + rest + "}";
    }

    private Lake withOneRow() {
        Lake lake = new Lake(folder, Format.OGG_JSON);
        lake.send(null, INSERT);
        return lake;
    }

    @Test
    void valuesInTheBeforeImageNeedNoOldRow() {
        Lake lake = withOneRow();
        lake.send(null, message("'U','before':{'id':1,'b':'b'},'after':{'id':2,'a':'x'}"));
        assertThat(lake.rows()).containsExactly("2|x|b");
    }

    @Test
    void theOldRowIsUsedOnlyOnceAllEarlierChangesAreCommitted() {
        Lake lake = withOneRow();
        assertThat(lake.reject(null, MOVE)).contains("changes the row's key", "run it again");
        lake.stopAtLastMessage();
        assertThat(lake.rows()).containsExactly("1|a|b");

        lake.send(null, message("'U','before':{},'after':{'id':1,'b':'newer'}"));
        assertThat(lake.reject(null, MOVE)).contains("run it again");
        lake.stopAtLastMessage();
        lake.send(null, MOVE);
        assertThat(lake.rows()).containsExactly("2|x|newer");
        assertThat(lake.decoder.count(Counter.UNAVAILABLE_VALUES)).isZero();
    }

    @Test
    void anotherSourcesUncommittedChangeToTheSameTableCounts() {
        Lake lake = withOneRow();
        lake.reject(null, MOVE);
        lake.stopAtLastMessage();
        lake.send(null, message("'U','after':{'id':1,'b':'newer'}").replace("SHOP", "OTHER"));
        assertThat(lake.reject(null, MOVE)).contains("run it again");
    }

    @Test
    void aKeyChangeMayBringANewColumn() {
        Lake lake = withOneRow();
        String move = message("'U','before':{'id':1},'after':{'id':2,'c':'new'}");
        lake.reject(null, move);
        assertThat(lake.columns()).doesNotContain("c STRING");
        lake.stopAtLastMessage();
        lake.send(null, move);
        assertThat(lake.rows()).containsExactly("2|a|b|new");
    }

    @Test
    void aKeyChangeThatIsSentTwiceKeepsTheValues() {
        Lake lake = withOneRow();
        for (int sent = 0; sent < 2; sent++) {
            lake.reject(null, MOVE);
            lake.stopAtLastMessage();
            lake.send(null, MOVE);
        }
        assertThat(lake.rows()).containsExactly("2|x|b");
    }

    @Test
    void severalPartitionsOrAnEarlierOffsetLeaveTheOldRowAlone() {
        Lake lake = withOneRow();
        lake.reject(null, MOVE);
        lake.stopAtLastMessage();
        assertThat(new Lake(folder, Format.OGG_JSON).reject(null, MOVE)).contains("has gone past", "varve sql");
        lake.reject(null, message("'?'"));
        lake.stopAtLastMessage(4);
        assertThat(lake.reject(null, MOVE)).contains("several Kafka partitions", "varve sql");
        assertThat(lake.rows()).containsExactly("1|a|b");
    }

    @Test
    void aRowOfATableWithoutOffsetsIsLeftAlone() {
        Lake lake = new Lake(folder, Format.OGG_JSON).create("id INT, a STRING, b STRING");
        lake.table("t").newWriter().upsert(1, "a", "b").commit();
        assertThat(lake.reject(null, MOVE)).contains("no offsets yet", "varve sql");
        assertThat(lake.rows()).containsExactly("1|a|b");
    }

    @Test
    void debeziumsDeleteAndCreateLeaveANotice() {
        Lake lake = new Lake(folder, Format.DEBEZIUM_JSON, "unavailable-value", "?").create("id INT, v STRING");
        lake.send(null, "{'op':'c','after':{'id':1,'v':'large'}}");
        lake.send(null, "{'op':'d','before':{'id':1}}");
        lake.send(null, "{'op':'c','after':{'id':2,'v':'?'}}");
        assertThat(lake.rows()).containsExactly("2|null");
        Log log = Log.open(lake.folder("t").storage());
        Audit.run(log);
        assertThat(log.cached().alerts().notices())
                .map(notice -> notice.kind() + " " + notice.count())
                .containsExactly("missing-values 1");
    }

    @Test
    void debeziumsPlaceholderInBothImagesIsTreatedAlike() {
        Lake lake = new Lake(folder, Format.DEBEZIUM_JSON, "unavailable-value", "?").create("id INT, v STRING");
        lake.send(null, "{'op':'c','after':{'id':1,'v':'large'}}");
        String move = "{'op':'u','before':{'id':1,'v':'?'},'after':{'id':2,'v':'?'}}";
        lake.reject(null, move);
        lake.stopAtLastMessage();
        lake.send(null, move);
        assertThat(lake.rows()).containsExactly("2|large");
    }
}
