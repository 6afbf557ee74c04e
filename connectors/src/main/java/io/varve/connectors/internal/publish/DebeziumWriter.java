package io.varve.connectors.internal.publish;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Row;
import io.varve.schema.Schema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Writes the changes of one schema as Debezium's keys and envelopes, each with its schema. Not thread-safe. */
final class DebeziumWriter {
    private static final JsonFactory JSON = new JsonFactory();

    private final ChangeLayout layout;
    private final String table;
    private final SerializedString keySchema;
    private final SerializedString envelopeSchema;
    private final ByteSource in = new ByteSource();
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    DebeziumWriter(Schema schema, String table, String topic) {
        layout = new ChangeLayout(schema);
        this.table = table;
        keySchema =
                new SerializedString(DebeziumSchemas.key(topic, schema.key()).toString());
        // Fields go in the order of the table's columns, so that a table made from the topic has that order too.
        envelopeSchema = new SerializedString(
                DebeziumSchemas.envelope(topic, schema.columns()).toString());
    }

    byte[] key(Change change) throws IOException {
        try (JsonGenerator out = start(keySchema)) {
            in.reset(change.bytes, change.start);
            for (Column column : layout.key()) {
                out.writeFieldName(column.name());
                writeValue(column.type(), Values.read(column.type(), in), out);
            }
        }
        return bytes.toByteArray();
    }

    byte[] envelope(String op, @Nullable Change before, @Nullable Change after, long version, long timeMillis)
            throws IOException {
        try (JsonGenerator out = start(envelopeSchema)) {
            writeImage("before", before, out);
            writeImage("after", after, out);
            out.writeObjectFieldStart("source");
            out.writeStringField("connector", "varve");
            out.writeStringField("table", table);
            out.writeNumberField("ts_ms", timeMillis);
            out.writeNumberField("commit", version);
            out.writeEndObject();
            out.writeStringField("op", op);
            out.writeNumberField("ts_ms", timeMillis);
        }
        return bytes.toByteArray();
    }

    /** Opens the message and its payload; closing the generator ends both. */
    private JsonGenerator start(SerializedString schema) throws IOException {
        bytes.reset();
        JsonGenerator out = JSON.createGenerator(bytes);
        out.writeStartObject();
        out.writeFieldName("schema");
        out.writeRawValue(schema);
        out.writeObjectFieldStart("payload");
        return out;
    }

    private void writeImage(String name, @Nullable Change change, JsonGenerator out) throws IOException {
        out.writeFieldName(name);
        if (change == null) {
            out.writeNull();
        } else {
            writeRow(layout.readRow(in.reset(change.bytes, change.start)), out);
        }
    }

    private static void writeRow(Row row, JsonGenerator out) throws IOException {
        out.writeStartObject();
        for (int i = 0; i < row.columns().size(); i++) {
            out.writeFieldName(row.columns().get(i).name());
            writeValue(row.columns().get(i).type(), row.get(i), out);
        }
        out.writeEndObject();
    }

    private static void writeValue(DataType type, @Nullable Object value, JsonGenerator out) throws IOException {
        if (value == null) {
            out.writeNull();
            return;
        }
        switch (type.kind()) {
            case DECIMAL -> out.writeBinary(((BigDecimal) value).unscaledValue().toByteArray());
            case DATE -> out.writeNumber(((LocalDate) value).toEpochDay());
            case TIME -> out.writeNumber(TimeUnit.MICROSECONDS.convert((Duration) value));
            case TIMESTAMP -> {
                Instant time = ((LocalDateTime) value).toInstant(ZoneOffset.UTC);
                out.writeNumber(
                        DebeziumSchemas.inMillis(type)
                                ? time.toEpochMilli()
                                : time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
            }
            case TIMESTAMP_LTZ -> out.writeString(value.toString());
            case ARRAY -> {
                out.writeStartArray();
                for (Object element : (List<?>) value) {
                    writeValue(type.child(0), element, out);
                }
                out.writeEndArray();
            }
            case MAP -> writeMap(type, (Map<?, ?>) value, out);
            case ROW -> writeRow((Row) value, out);
            default -> out.writeObject(value);
        }
    }

    /** Connect writes a map with text keys as an object, and any other as an array of pairs. */
    private static void writeMap(DataType type, Map<?, ?> map, JsonGenerator out) throws IOException {
        DataType.Kind keys = type.child(0).kind();
        if (keys == DataType.Kind.STRING || keys == DataType.Kind.TIMESTAMP_LTZ) {
            out.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                out.writeFieldName(entry.getKey().toString());
                writeValue(type.child(1), entry.getValue(), out);
            }
            out.writeEndObject();
            return;
        }
        out.writeStartArray();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            out.writeStartArray();
            writeValue(type.child(0), entry.getKey(), out);
            writeValue(type.child(1), entry.getValue(), out);
            out.writeEndArray();
        }
        out.writeEndArray();
    }
}
