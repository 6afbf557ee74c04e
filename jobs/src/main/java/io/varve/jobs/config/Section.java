package io.varve.jobs.config;

import io.varve.error.InvalidInputException;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/**
 * The converter of an option that a config file gives as named entries, each with settings of its own. The settings are
 * the flags of {@link #flags}, and an entry reaches the converter as its name and those flags.
 */
public abstract class Section<T> implements ITypeConverter<T> {
    /** No argument of a real command line can hold this character. */
    static final String SEPARATOR = "\0";

    /** A new object that declares an entry's flags, and gives the entry's value once they are parsed. */
    protected abstract Function<String, T> flags();

    @Override
    public final T convert(String entry) {
        List<String> parts = List.of(entry.split(SEPARATOR, -1));
        if (parts.size() < 2) {
            throw new TypeConversionException("give it in the file of --config.");
        }
        return parse(parts.get(0), parts.subList(1, parts.size()));
    }

    /** @throws InvalidInputException if the flags are wrong */
    final T parse(String name, List<String> args) {
        Function<String, T> flags = flags();
        try {
            new CommandLine(flags)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .setExpandAtFiles(false)
                    .parseArgs(args.stream().filter(arg -> !arg.isEmpty()).toArray(String[]::new));
        } catch (ParameterException wrong) {
            throw new InvalidInputException(String.valueOf(wrong.getMessage()).replace("option '--", "'"), wrong);
        }
        return flags.apply(name);
    }
}
