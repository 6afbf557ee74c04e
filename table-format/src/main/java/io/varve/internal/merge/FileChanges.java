package io.varve.internal.merge;

import io.varve.internal.change.BatchCodec;
import io.varve.internal.change.Change;
import io.varve.internal.change.ChangeLayout;
import io.varve.internal.change.Migration;
import io.varve.internal.change.Transcoder;
import io.varve.internal.delta.ReadContext;
import io.varve.internal.delta.RunReader;
import io.varve.internal.encoding.Batch;
import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.DataFile;
import io.varve.internal.storage.Storage;
import io.varve.schema.Column;
import io.varve.schema.Schema;
import java.util.List;
import java.util.function.Consumer;

/** Reads whole files as changes, each in its own schema, and converts them without letting a value be lost. */
public final class FileChanges {
    private FileChanges() {}

    /**
     * Gives the visitor each row or change of a file, in the last of the schemas. The visitor's buffer is reused.
     *
     * @throws LostValueException if a value would be lost
     */
    public static void convert(Storage storage, List<Schema> schemas, DataFile file, Consumer<ByteSink> visitor) {
        Transcoder transcoder = Transcoder.strict(toLast(schemas, file));
        ByteSource in = new ByteSource();
        ByteSink out = new ByteSink();
        ReadContext context = new ReadContext(any -> storage, schemas, new ChangeLayout(schemas.get(file.schemaId())));
        read(context, file, change -> {
            transcoder.change(in.reset(change.bytes, change.start), out.clear());
            visitor.accept(out);
        });
    }

    static Migration toLast(List<Schema> schemas, DataFile file) {
        return Migration.of(schemas, file.schemaId(), schemas.get(schemas.size() - 1));
    }

    private static void read(ReadContext context, DataFile file, Consumer<Change> visitor) {
        if (file.kind() != DataFile.Kind.BASE) {
            try (RunReader changes = new RunReader(context, List.of(file), Long.MIN_VALUE)) {
                for (changes.seek(new byte[0]); changes.valid(); changes.next()) {
                    visitor.accept(changes.change());
                }
            }
            return;
        }
        List<Column> columns = context.layout().schema().columns();
        BatchCodec codec = new BatchCodec(context.layout(), columns);
        Change row = new Change();
        try (BaseRows rows = new BaseRows(context, file, columns)) {
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int i = 0; i < batch.size(); i++) {
                    codec.encode(batch, i, row);
                    visitor.accept(row);
                }
            }
        }
    }
}
