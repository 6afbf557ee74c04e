package io.varve.connectors.internal.sink;

import io.varve.error.StorageException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/**
 * A temporary file that keeps a large change out of the heap while it waits at either end of the shuffle. One that is never
 * closed goes when it is collected. It is read and written in pieces, since Java copies through a buffer of the same size
 * outside the heap, and keeps that.
 */
final class RowFile implements AutoCloseable {
    /** No collector treats an array of this size as a huge object. */
    static final int PIECE_BYTES = 256 << 10;

    private final FileChannel file;
    private int size;

    RowFile() {
        try {
            file = FileChannel.open(
                    Files.createTempFile("varve-row-", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw explain(failure);
        }
    }

    int size() {
        return size;
    }

    void append(byte[] bytes, int offset, int length) {
        try {
            for (int done = 0; done < length; ) {
                done += file.write(ByteBuffer.wrap(bytes, offset + done, Math.min(PIECE_BYTES, length - done)));
            }
            size += length;
        } catch (IOException failure) {
            throw explain(failure);
        }
    }

    byte[] read(int position, int length) {
        byte[] bytes = new byte[length];
        try {
            for (int done = 0; done < length; ) {
                int count =
                        file.read(ByteBuffer.wrap(bytes, done, Math.min(PIECE_BYTES, length - done)), position + done);
                if (count < 0) {
                    throw new EOFException("it ends early");
                }
                done += count;
            }
        } catch (IOException failure) {
            throw explain(failure);
        }
        return bytes;
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException failure) {
            throw explain(failure);
        }
    }

    private static StorageException explain(IOException failure) {
        return new StorageException(
                "Cannot keep a large row in a temporary file: " + failure
                        + ". Point java.io.tmpdir at a writable disk.",
                failure);
    }
}
