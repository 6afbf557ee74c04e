package io.varve.internal.change;

import io.varve.internal.encoding.ByteSink;
import io.varve.internal.encoding.ByteSource;
import io.varve.schema.DataType;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a column's value follows from a row that was stored in an earlier schema. {@link Migration} builds these. Not thread-safe. */
public abstract class Derivation {
    /** The stored row. */
    public interface Input {
        /** The column's value, in no union, or null if it has none. The next call may move the source. */
        @Nullable
        ByteSource value(int columnId);

        /** Whether the row is a change that marks the column unchanged. */
        default boolean isUnchanged(int columnId) {
            return false;
        }
    }

    private Derivation() {}

    /** The value, in no union, or null if there is none. It lasts until the next call on this or on the input. */
    public abstract @Nullable ByteSource value(Input row);

    /** Whether a partial change leaves the column as it was. */
    abstract boolean isUnchanged(Input row);

    /** The ids of the stored columns that it reads. */
    public abstract Set<Integer> inputs();

    /** A column as the row has it, which is null if the row's schema lacks it. */
    static Derivation stored(int columnId) {
        return new Derivation() {
            @Override
            public @Nullable ByteSource value(Input row) {
                return row.value(columnId);
            }

            @Override
            boolean isUnchanged(Input row) {
                return row.isUnchanged(columnId);
            }

            @Override
            public Set<Integer> inputs() {
                return Set.of(columnId);
            }
        };
    }

    /**
     * This value, converted to another type. A value that the type cannot hold becomes null, or is an error if the
     * column's {@code strictName} is given.
     */
    Derivation converted(DataType from, DataType to, @Nullable String strictName) {
        Transcoder.Rewrite rewrite = Transcoder.values(from, to);
        return new Step(this) {
            @Override
            public @Nullable ByteSource value(Input row) {
                ByteSource in = earlier.value(row);
                if (in == null) {
                    return null;
                }
                try {
                    rewrite.rewrite(in, scratch.clear());
                    return source.reset(scratch.array(), 0);
                } catch (LostValueException lost) {
                    if (strictName != null) {
                        throw new LostValueException("in column `" + strictName + "`, " + lost.getMessage());
                    }
                    return null;
                }
            }
        };
    }

    /** This value, or else a constant. */
    Derivation orElse(byte[] constant) {
        return new Step(this) {
            @Override
            public @Nullable ByteSource value(Input row) {
                ByteSource in = earlier.value(row);
                return in != null || isUnchanged(row) ? in : source.reset(constant, 0);
            }
        };
    }

    /**
     * The successor's value, or else this one. If the successor holds only its default, this value wins, since no
     * message brought that default.
     */
    Derivation joined(Derivation successor, byte @Nullable [] itsDefault) {
        return new Step(this) {
            @Override
            public @Nullable ByteSource value(Input row) {
                if (isUnchanged(row)) {
                    return null;
                }
                return (hasOwnValue(row) || earlier.value(row) == null ? successor : earlier).value(row);
            }

            @Override
            boolean isUnchanged(Input row) {
                return (earlier.isUnchanged(row) && !hasOwnValue(row))
                        || (successor.isUnchanged(row) && earlier.value(row) == null);
            }

            private boolean hasOwnValue(Input row) {
                ByteSource in = successor.value(row);
                if (in == null || itsDefault == null) {
                    return in != null;
                }
                int end = Math.min(in.position() + itsDefault.length, in.array().length);
                return !Arrays.equals(in.array(), in.position(), end, itsDefault, 0, itsDefault.length);
            }

            @Override
            public Set<Integer> inputs() {
                Set<Integer> both = new HashSet<>(earlier.inputs());
                both.addAll(successor.inputs());
                return both;
            }
        };
    }

    private abstract static class Step extends Derivation {
        final Derivation earlier;
        final ByteSink scratch = new ByteSink(0);
        final ByteSource source = new ByteSource();

        Step(Derivation earlier) {
            this.earlier = earlier;
        }

        @Override
        boolean isUnchanged(Input row) {
            return earlier.isUnchanged(row);
        }

        @Override
        public Set<Integer> inputs() {
            return earlier.inputs();
        }
    }
}
