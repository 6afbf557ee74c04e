package io.varve.internal.compaction;

import io.varve.internal.base.BaseWriter;
import io.varve.internal.change.Bucket;
import io.varve.internal.delta.NewFiles;
import io.varve.internal.encoding.Batch;
import io.varve.internal.log.DataFile;
import io.varve.schema.Schema;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes rows, given in key order, as bases of about the target size. */
final class BaseRunWriter implements Closeable {
    private final NewFiles target;
    private final Bucket bucket;
    private final Schema schema;
    private final long targetBytes;
    private final List<DataFile> written = new ArrayList<>();
    private @Nullable BaseWriter writer;

    BaseRunWriter(NewFiles target, Bucket bucket, Schema schema, long targetBytes) {
        this.target = target;
        this.bucket = bucket;
        this.schema = schema;
        this.targetBytes = targetBytes;
    }

    void write(Batch batch) throws IOException {
        if (writer == null) {
            writer = new BaseWriter(target.storage(), target.path(DataFile.Kind.BASE, bucket), bucket, schema);
        }
        writer.write(batch);
        if (writer.bytes() >= targetBytes) {
            endFile();
        }
    }

    /** Whether a file is under way, which a small neighbour could join. */
    boolean isOpen() {
        return writer != null;
    }

    void endFile() throws IOException {
        if (writer != null) {
            written.add(writer.finish());
            close();
        }
    }

    /** The files that have been ended. */
    List<DataFile> written() {
        return written;
    }

    @Override
    public void close() throws IOException {
        if (writer != null) {
            writer.close();
            writer = null;
        }
    }
}
