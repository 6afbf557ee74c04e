package io.varve.internal.change;

import io.varve.internal.encoding.ByteSink;

/**
 * A view of one change in a {@link ChangeLayout}, which its owner overwrites as it moves on. The fields are open because
 * every merge loop goes through them.
 */
public final class Change {
    public final ByteSink key = new ByteSink();
    public byte[] bytes = new byte[0];
    public int start;

    /** The offset of the change's kind. */
    public int body;

    public int end;

    /** The version of the write that it came with. In a tombstone file, the time at which it was folded. */
    public long stamp;

    public boolean isDelete() {
        return bytes[body] == ChangeLayout.DELETE;
    }

    public boolean isPartial() {
        return ChangeLayout.isPartial(bytes, body);
    }

    /** Points at the whole content of {@code sink}, whose key fields take {@code keyBytes}. */
    public void pointAt(ByteSink sink, int keyBytes) {
        bytes = sink.array();
        start = 0;
        body = keyBytes;
        end = sink.size();
    }
}
