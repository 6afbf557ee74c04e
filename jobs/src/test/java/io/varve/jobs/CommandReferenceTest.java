package io.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.varve.internal.log.TableOptions;
import io.varve.jobs.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Keeps the end of docs/commands.md equal to the commands' own help. */
class CommandReferenceTest {
    private static final Path PAGE = Path.of("../docs/commands.md");
    private static final String MARK = "<!-- CommandReferenceTest writes the rest of this page from the code. -->\n";

    @Test
    void pageMatchesTheCode() throws IOException {
        String page = Files.readString(PAGE);
        String expected = page.substring(0, page.indexOf(MARK)) + MARK + reference();
        if (Boolean.getBoolean("update.docs")) {
            Files.writeString(PAGE, expected);
        }
        assertThat(Files.readString(PAGE))
                .withFailMessage("docs/commands.md is out of date. Run:"
                        + " mvn -Dquick -pl jobs -am test -Dtest=CommandReferenceTest -Dupdate.docs")
                .isEqualTo(expected);
    }

    private static String reference() {
        StringBuilder text =
                new StringBuilder("\n## Table options\n\n| Option | Default | Meaning |\n| --- | --- | --- |\n");
        for (TableOptions.Option<?> option : TableOptions.ALL) {
            text.append("| `%s` | `%s` | %s |\n".formatted(option.name(), option.otherwise(), option.description()));
        }
        for (String name : Commands.names()) {
            String help = Cli.run(name, "--help")
                    .out()
                    .lines()
                    .filter(line -> !line.matches(" +(--retry-status=N|--verbose|-h, --help) .*"))
                    .map(String::stripTrailing)
                    .collect(Collectors.joining("\n"));
            text.append("\n## ")
                    .append(name)
                    .append("\n\n```text\n")
                    .append(help)
                    .append("\n```\n");
        }
        return text.toString();
    }
}
