package io.varve.internal.encoding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.InvalidInputException;
import io.varve.internal.change.KeyCodec;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.io.BinaryData;
import org.junit.jupiter.api.Test;

class ValuesTest {
    private static Object roundTrip(DataType type, Object value) {
        ByteSink out = new ByteSink();
        Values.write(Column.of("c", type), value, out);
        return Values.read(type, new ByteSource().reset(out.array(), 0));
    }

    @Property(seed = "1", tries = 300)
    void everyCountOfMicrosecondsSurvives(@ForAll long micros) {
        for (DataType type : List.of(DataType.time(6), DataType.timestamp(6), DataType.timestampLtz(6))) {
            ByteSink out = new ByteSink();
            Values.write(Column.of("c", type), Values.ofLong(type, micros), out);
            assertThat(new ByteSource().reset(out.array(), 0).readLong()).isEqualTo(micros);
        }
    }

    @Property(seed = "4", tries = 20)
    void longsOfEveryLengthAreWrittenAsAvroWritesThem(@ForAll long bits) {
        for (int shift = 0; shift < Long.SIZE; shift++) {
            for (long value : new long[] {bits >> shift, 1L << shift, (1L << shift) - 1, -1L << shift}) {
                byte[] expected = new byte[10];
                int length = BinaryData.encodeLong(value, expected, 0);
                ByteSink out = new ByteSink(0);
                out.writeLong(value);
                assertThat(out.toArray()).isEqualTo(Arrays.copyOf(expected, length));
            }
        }
    }

    @Property(seed = "2", tries = 300)
    void smallDecimalsAreWrittenAsBigIntegerWritesThem(@ForAll long unscaled) {
        ByteSink out = new ByteSink();
        out.writeDecimal(unscaled);
        assertThat(new ByteSource().reset(out.array(), 0).readBytes())
                .isEqualTo(BigInteger.valueOf(unscaled).toByteArray());
        assertThat(new ByteSource().reset(out.array(), 0).readDecimal()).isEqualTo(unscaled);
    }

    @Property(seed = "3", tries = 300)
    void orderBytesOrderAsDoublesDo(@ForAll double left, @ForAll double right) {
        Column column = Column.of("c", DataType.DOUBLE);
        assertThat(Integer.signum(
                        Arrays.compareUnsigned(KeyCodec.ofValue(column, left), KeyCodec.ofValue(column, right))))
                .isEqualTo(Double.compare(left + 0.0, right + 0.0));
    }

    @Test
    void aValueThatDoesNotFitIsRefusedByName() {
        Map<DataType, Object> misfits = Map.of(
                DataType.TINYINT,
                128,
                DataType.INT,
                1L << 31,
                DataType.BIGINT,
                1.0,
                DataType.FLOAT,
                0.1,
                DataType.STRING,
                1,
                DataType.decimal(3, 1),
                new BigDecimal("0.05"),
                DataType.decimal(3, 2),
                new BigDecimal("10"),
                DataType.timestampLtz(3),
                Instant.ofEpochSecond(0, 1000),
                DataType.DATE,
                LocalDate.MAX);
        misfits.forEach((type, value) -> assertThatThrownBy(() -> roundTrip(type, value))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContainingAll("`c`", type.toString()));
    }

    @Test
    void textThatWasCutInsideACharacterIsRefused() {
        String face = Character.toString(0x1F600);
        assertThat(roundTrip(DataType.STRING, face)).isEqualTo(face);
        assertThatThrownBy(() -> roundTrip(DataType.STRING, face.substring(0, 1)))
                .isInstanceOf(InvalidInputException.class);
    }
}
