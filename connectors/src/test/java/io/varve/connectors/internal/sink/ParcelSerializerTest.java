package io.varve.connectors.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.TopicProgress;
import io.varve.internal.warehouse.TableWrite;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

class ParcelSerializerTest {
    @Test
    void receiptCrossesTheWireWhole() throws IOException {
        TopicProgress progress = new TopicProgress(
                "shop",
                "id",
                Map.of(0, 1L, 7, 1L << 40),
                Map.of(0, 5L, 7, 1L << 41),
                Map.of("include", "é".repeat(70_000)));
        Parcel receipt = new Parcel.Receipt(
                3, new TableWrite("/lake/東京", TableWrite.Turn.LOW_WATER, List.of(), 9, List.of(progress)), List.of());
        DataOutputSerializer out = new DataOutputSerializer(16);
        new ParcelSerializer().serialize(receipt, out);
        assertThat(new ParcelSerializer().deserialize(new DataInputDeserializer(out.getCopyOfBuffer())))
                .isEqualTo(receipt);
    }
}
