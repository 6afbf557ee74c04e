package io.varve.internal.delta;

import io.varve.error.DamagedFileException;
import io.varve.internal.encoding.AvroContainer;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.Crc32c;
import io.varve.internal.encoding.Values;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Log;
import io.varve.internal.storage.FileInput;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and writes reject files. A file is held in memory, so callers keep them to a few megabytes. */
public final class Rejects {
    private static final String SCHEMA = """
            {"type":"record","name":"Reject","fields":[{"name":"topic","type":"string"},{"name":"partition","type":"int"},\
            {"name":"offset","type":"long"},{"name":"timestamp","type":"long"},{"name":"reason","type":"string"},\
            {"name":"key","type":["null","bytes"]},{"name":"value","type":["null","bytes"]}]}""";

    private Rejects() {}

    /** Writes a file that a commit has yet to add. */
    public static DataFile write(Log log, List<Reject> rejects) {
        ByteSink records = new ByteSink();
        for (Reject reject : rejects) {
            records.writeString(reject.topic());
            records.writeLong(reject.partition());
            records.writeLong(reject.offset());
            records.writeLong(reject.timestamp());
            records.writeString(reject.reason());
            writeNullable(reject.key(), records);
            writeNullable(reject.value(), records);
        }
        ByteSink file = new ByteSink();
        file.writeRaw(new AvroContainer(log.newId()).file(SCHEMA, rejects.size(), records));
        NewFiles target = NewFiles.in(log, log.latest().version());
        String path = target.path(DataFile.Kind.REJECT, DataFile.NO_BUCKET);
        return new DataFile(
                DataFile.Kind.REJECT,
                path,
                DataFile.NO_BUCKET,
                0,
                rejects.size(),
                file.size(),
                target.write(path, file),
                new byte[0],
                new byte[0],
                0,
                0,
                DataFile.Run.NONE,
                List.of());
    }

    private static void writeNullable(byte @Nullable [] bytes, ByteSink out) {
        out.writeByte(bytes == null ? Values.NULL : Values.PRESENT);
        if (bytes != null) {
            out.writeBytes(bytes);
        }
    }

    public static List<Reject> read(Storage storage, DataFile file) {
        byte[] bytes = new byte[Math.toIntExact(file.bytes())];
        try (FileInput input = file.open(storage)) {
            input.readFully(0, bytes, 0, bytes.length);
        } catch (IOException failure) {
            throw storage.failure("read " + file.path(), failure);
        }
        if (Crc32c.of(bytes) != file.crc32c()) {
            throw new DamagedFileException(storage.nameOf(file.path()), "it does not match its checksum");
        }
        return AvroContainer.readFile(
                bytes,
                in -> new Reject(
                        in.readString(),
                        in.readInt(),
                        in.readLong(),
                        in.readLong(),
                        in.readString(),
                        in.readPresence() ? in.readBytes() : null,
                        in.readPresence() ? in.readBytes() : null));
    }
}
