package io.varve.jobs.console;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The base of every command. A command succeeds by returning and fails by throwing. */
@Command(
        sortOptions = false,
        usageHelpWidth = 100,
        synopsisHeading = "%nUsage: ",
        descriptionHeading = "%n",
        parameterListHeading = "%n",
        footerHeading = "%nExamples:%n")
public abstract class VarveCommand implements Callable<Integer> {
    private static final int LAST = 1000;

    @Spec
    private CommandSpec spec;

    @Option(names = "--verbose", order = LAST, description = "Shows logs, and a failure's stack trace.")
    boolean verbose;

    @Option(
            names = {"-h", "--help"},
            order = LAST + 1,
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    protected abstract void run() throws Exception;

    @Override
    public final Integer call() throws Exception {
        run();
        return 0;
    }

    protected final Invocation invocation() {
        return Invocation.of(spec);
    }

    protected final Console console() {
        return invocation().console();
    }

    /** The error to throw for flags that do not go together. It gives exit status 2. */
    protected final ParameterException wrongCall(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
