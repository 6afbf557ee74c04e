package io.varve.connectors.internal.decode.format;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the last few distinct spans were parsed into, so that a span which repeats costs one comparison. */
final class Recent<T> {
    /** Old and new schemas interleave, but never very many. */
    private static final int KEPT = 8;

    private final List<byte[]> spans = new ArrayList<>();
    private final List<T> values = new ArrayList<>();
    private final Function<Cell, T> parse;
    private @Nullable T last;
    private int lastLength;
    private long lastWord;

    Recent(Function<Cell, T> parse) {
        this.parse = parse;
    }

    T of(Cell cell) {
        int length = cell.length();
        // Most names fit in a word, and most are the same as in the message before.
        long word = length == 0 ? 0 : Input.word(cell.bytes(), cell.start()) << (Long.SIZE - Byte.SIZE * length);
        if (last == null || length > Long.BYTES || length != lastLength || word != lastWord) {
            last = findOrParse(cell);
            lastLength = length;
            lastWord = word;
        }
        return last;
    }

    private T findOrParse(Cell cell) {
        for (int i = 0; i < spans.size(); i++) {
            if (cell.spans(spans.get(i))) {
                return values.get(i);
            }
        }
        T value = parse.apply(cell);
        if (spans.size() == KEPT) {
            spans.remove(KEPT - 1);
            values.remove(KEPT - 1);
        }
        spans.add(0, Arrays.copyOfRange(cell.bytes(), cell.start(), cell.end()));
        values.add(0, value);
        return value;
    }
}
