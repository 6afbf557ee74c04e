package io.varve.internal.iceberg;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Json;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.DataFile;
import io.varve.schema.Schema;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;

/** Writes a view's manifest and manifest list. The names and field ids are those of Iceberg's specification. */
final class Manifests {
    private static final int STATUS_ADDED = 1;
    private static final int CONTENT_DATA = 0;

    private final String location;
    private final long number;
    private final Schema schema;
    private final IcebergPartitions partitions;
    private final List<DataFile> bases;

    /** {@code number} serves as the snapshot's id and its sequence number. */
    Manifests(String location, long number, Schema schema, IcebergPartitions partitions, List<DataFile> bases) {
        this.location = location;
        this.number = number;
        this.schema = schema;
        this.partitions = partitions;
        this.bases = bases;
    }

    byte[] manifest() throws IOException {
        Json dataFile = record(
                "r2",
                List.of(
                        field(134, "content", "int"),
                        field(100, "file_path", "string"),
                        field(101, "file_format", "string"),
                        field(102, "partition", record("r102", partitions.avroFields())),
                        field(103, "record_count", "long"),
                        field(104, "file_size_in_bytes", "long"),
                        byColumn(109, "value_counts", 119, "long"),
                        byColumn(110, "null_value_counts", 121, "long"),
                        byColumn(137, "nan_value_counts", 138, "long"),
                        byColumn(125, "lower_bounds", 126, "bytes"),
                        byColumn(128, "upper_bounds", 129, "bytes")));
        Json entry = record(
                "manifest_entry",
                List.of(
                        field(0, "status", "int"),
                        field(1, "snapshot_id", List.of("null", "long")),
                        field(3, "sequence_number", List.of("null", "long")),
                        field(4, "file_sequence_number", List.of("null", "long")),
                        field(2, "data_file", dataFile)));
        Map<String, String> header = Map.of(
                "schema", IcebergTypes.schema(schema).toString(),
                "schema-id", Integer.toString(schema.id()),
                "partition-spec",
                        partitions.specFields().stream().map(Json::toString).collect(Collectors.joining(",", "[", "]")),
                "partition-spec-id", "0",
                "content", "data");
        return container(entry, header, bases.size(), this::writeEntry);
    }

    private void writeEntry(ByteSink out, int index) {
        DataFile file = bases.get(index);
        out.writeLong(STATUS_ADDED);
        for (int i = 0; i < 3; i++) {
            out.writeByte(Values.PRESENT);
            out.writeLong(number);
        }
        out.writeLong(CONTENT_DATA);
        out.writeString(location + "/" + file.path());
        out.writeString("PARQUET");
        partitions.writeAvro(index, out);
        out.writeLong(file.rows());
        out.writeLong(file.bytes());
        ColumnStatistics.write(file, schema, out);
    }

    byte[] list(String manifestPath, int manifestBytes) throws IOException {
        Json entry = record(
                "manifest_file",
                List.of(
                        field(500, "manifest_path", "string"),
                        field(501, "manifest_length", "long"),
                        field(502, "partition_spec_id", "int"),
                        field(517, "content", "int"),
                        field(515, "sequence_number", "long"),
                        field(516, "min_sequence_number", "long"),
                        field(503, "added_snapshot_id", "long"),
                        field(504, "added_files_count", "int"),
                        field(505, "existing_files_count", "int"),
                        field(506, "deleted_files_count", "int"),
                        field(512, "added_rows_count", "long"),
                        field(513, "existing_rows_count", "long"),
                        field(514, "deleted_rows_count", "long")));
        long rows = bases.stream().mapToLong(DataFile::rows).sum();
        Map<String, String> header =
                Map.of("snapshot-id", Long.toString(number), "sequence-number", Long.toString(number));
        return container(entry, header, bases.isEmpty() ? 0 : 1, (out, index) -> {
            out.writeString(location + "/" + manifestPath);
            LongStream.of(manifestBytes, 0, CONTENT_DATA, number, number, number, bases.size(), 0, 0, rows, 0, 0)
                    .forEach(out::writeLong);
        });
    }

    /** The full names of the data files in a manifest. {@code name} is the manifest's, for messages. */
    static List<String> dataFiles(byte[] manifest, String name) {
        List<String> files = new ArrayList<>();
        try (DataFileStream<GenericRecord> entries =
                new DataFileStream<>(new ByteArrayInputStream(manifest), new GenericDatumReader<>())) {
            entries.forEach(entry -> files.add(
                    ((GenericRecord) entry.get("data_file")).get("file_path").toString()));
        } catch (IOException | AvroRuntimeException malformed) {
            throw new DamagedFileException(name, "it is not an Iceberg manifest", malformed);
        }
        return files;
    }

    private static Json record(String name, List<Json> fields) {
        return new Json().put("type", "record").put("name", name).put("fields", fields);
    }

    private static Json field(int id, String name, Object type) {
        return new Json().put("name", name).put("type", type).put("field-id", id);
    }

    /** An optional map from column ids. Its value's id follows its key's. */
    private static Json byColumn(int id, String name, int keyId, String valueType) {
        Json pair = record(
                "k" + keyId + "_v" + (keyId + 1),
                List.of(field(keyId, "key", "int"), field(keyId + 1, "value", valueType)));
        Json map = new Json().put("type", "array").put("items", pair).put("logicalType", "map");
        return field(id, name, List.of("null", map));
    }

    /** Deflate is the codec that every reader of Iceberg has. */
    private static byte[] container(Json type, Map<String, String> header, int count, ObjIntConsumer<ByteSink> encode)
            throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
            writer.setCodec(CodecFactory.deflateCodec(CodecFactory.DEFAULT_DEFLATE_LEVEL));
            writer.setMeta("format-version", "2");
            header.forEach(writer::setMeta);
            writer.create(new org.apache.avro.Schema.Parser().parse(type.toString()), bytes);
            ByteSink datum = new ByteSink();
            for (int i = 0; i < count; i++) {
                encode.accept(datum.clear(), i);
                writer.appendEncoded(ByteBuffer.wrap(datum.array(), 0, datum.size()));
            }
        }
        return bytes.toByteArray();
    }
}
