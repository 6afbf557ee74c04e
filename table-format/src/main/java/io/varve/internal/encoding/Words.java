package io.varve.internal.encoding;

import io.varve.error.InvalidInputException;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** Enum constants as users write them and as the log stores them: {@code debezium-json}. */
public final class Words {
    private Words() {}

    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The reverse of {@link #of}, for stored text. It throws {@link IllegalArgumentException} for any other word. */
    public static <T extends Enum<T>> T read(Class<T> type, String word) {
        return Enum.valueOf(type, word.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    /** Reads what a user gave for a flag. */
    public static <T extends Enum<T>> T parse(T[] choices, String flag, String text) {
        for (T choice : choices) {
            if (of(choice).equalsIgnoreCase(text.strip())) {
                return choice;
            }
        }
        throw new InvalidInputException("%s cannot be `%s`. Choose from: %s."
                .formatted(flag, text, Arrays.stream(choices).map(Words::of).collect(Collectors.joining(", "))));
    }
}
