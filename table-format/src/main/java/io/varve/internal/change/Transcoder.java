package io.varve.internal.change;

import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.encoding.Values;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rewrites changes and values from one schema in another, matching fields by id. Not thread-safe. */
public final class Transcoder {
    private final ChangeLayout from;
    private final Fields values;

    /** {@code to} is a later schema of the same table. */
    public Transcoder(ChangeLayout from, ChangeLayout to) {
        this.from = from;
        values = new Fields(from.values(), to.values());
    }

    /** Appends the change at {@code in} to {@code out}, and leaves {@code in} at its end. */
    public void change(ByteSource in, ByteSink out) {
        int start = in.position();
        from.skipKey(in);
        ChangeLayout.skipHeader(in);
        out.writeRaw(in.array(), start, in.position() - start);
        values.rewrite(in, out);
    }

    /** Rewrites one value that is in no union. */
    public interface Rewrite {
        void rewrite(ByteSource in, ByteSink out);
    }

    /** The rewrite for values of a type that has since become {@code to}. */
    public static Rewrite values(DataType from, DataType to) {
        if (from.kind() == DataType.Kind.FLOAT && to.kind() == DataType.Kind.DOUBLE) {
            return (in, out) -> out.writeDouble(in.readFloat());
        }
        if (!from.kind().isNested() || from.equals(to)) {
            return (in, out) -> {
                int start = in.position();
                in.skipValue(from);
                out.writeRaw(in.array(), start, in.position() - start);
            };
        }
        if (from.kind() == DataType.Kind.ROW) {
            return new Fields(from.children(), to.children());
        }
        int last = from.children().size() - 1;
        Rewrite key = last == 0 ? (in, out) -> {} : values(from.child(0), to.child(0));
        Rewrite element = values(from.child(last), to.child(last));
        return (in, out) -> {
            for (int count = in.readInt(); count != 0; count = in.readInt()) {
                out.writeLong(count);
                for (int i = 0; i < count; i++) {
                    key.rewrite(in, out);
                    nullable(element, in, out);
                }
            }
            out.writeByte(0);
        };
    }

    private static void nullable(Rewrite value, ByteSource in, ByteSink out) {
        boolean present = in.readPresence();
        out.writeByte(present ? Values.PRESENT : Values.NULL);
        if (present) {
            value.rewrite(in, out);
        }
    }

    /** Fields keep their order and new ones come last, so one pass does. */
    private static final class Fields implements Rewrite {
        private final List<Column> from;
        private final @Nullable Rewrite[] kept;
        private final int added;

        Fields(List<Column> from, List<Column> to) {
            this.from = from;
            kept = new Rewrite[from.size()];
            int next = 0;
            for (int i = 0; i < kept.length && next < to.size(); i++) {
                if (from.get(i).id() == to.get(next).id()) {
                    kept[i] = values(from.get(i).type(), to.get(next++).type());
                }
            }
            added = to.size() - next;
        }

        @Override
        public void rewrite(ByteSource in, ByteSink out) {
            for (int i = 0; i < kept.length; i++) {
                Rewrite value = kept[i];
                if (value == null) {
                    in.skipNullable(from.get(i).type());
                } else {
                    nullable(value, in, out);
                }
            }
            for (int i = 0; i < added; i++) {
                out.writeByte(Values.NULL);
            }
        }
    }
}
