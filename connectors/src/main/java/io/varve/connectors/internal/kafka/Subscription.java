package io.varve.connectors.internal.kafka;

import io.varve.error.InvalidInputException;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** The topics that a job reads: some by name, or all whose whole name matches a pattern. */
public record Subscription(List<String> names, @Nullable Pattern pattern) implements Predicate<String>, Serializable {
    public static Subscription named(List<String> names) {
        return new Subscription(names.stream().distinct().toList(), null);
    }

    public static Subscription matching(String pattern) {
        try {
            return new Subscription(List.of(), Pattern.compile(pattern));
        } catch (PatternSyntaxException wrong) {
            throw new InvalidInputException(
                    "--topic-pattern `%s` is not a regular expression: %s.".formatted(pattern, wrong.getDescription()),
                    wrong);
        }
    }

    @Override
    public boolean test(String topic) {
        return pattern == null ? names.contains(topic) : pattern.matcher(topic).matches();
    }

    /** The topics as they are now. One that is named must exist. */
    public Collection<Topic> resolve(Brokers brokers) {
        Map<String, Topic> found = brokers.describe(
                pattern == null
                        ? names
                        : brokers.topicNames().stream().filter(this).toList());
        for (String name : names) {
            if (!found.containsKey(name)) {
                throw new InvalidInputException(
                        "Kafka has no topic %s, and Varve never creates one. Check --topic and --brokers."
                                .formatted(name));
            }
        }
        return found.values();
    }

    @Override
    public String toString() {
        return pattern == null ? String.join(", ", names) : pattern.pattern();
    }
}
