package io.varve.connectors.internal.decode;

import io.varve.internal.encoding.Words;

/** What the messages of a topic look like. */
public enum Format {
    DEBEZIUM_JSON,
    DEBEZIUM_AVRO,
    CANAL_JSON,
    MAXWELL_JSON,
    OGG_JSON,
    DMS_JSON,
    JSON,
    AVRO;

    public static Format parse(String text) {
        return Words.parse(values(), "--format", text);
    }

    /** Whether each message names its table, so that a topic may carry many. Otherwise the topic names it. */
    public boolean namesTables() {
        return this == CANAL_JSON || this == MAXWELL_JSON || this == OGG_JSON || this == DMS_JSON;
    }

    /** Whether a message is Debezium's envelope. */
    public boolean isDebezium() {
        return this == DEBEZIUM_JSON || this == DEBEZIUM_AVRO;
    }

    /** Whether a message is one event of MySQL's binlog, whose earlier image lists only the columns that changed. */
    boolean isBinlog() {
        return this == CANAL_JSON || this == MAXWELL_JSON;
    }

    /** Whether a message is just a row, with no envelope. */
    boolean isFlat() {
        return this == JSON || this == AVRO;
    }

    boolean isAvro() {
        return this == DEBEZIUM_AVRO || this == AVRO;
    }

    /** The name on the command line. */
    @Override
    public String toString() {
        return Words.of(this);
    }
}
