package io.varve.internal.log;

import io.varve.error.UnsupportedFeatureException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The features that this release knows. A table's {@link Layout} names only those that the table uses. */
enum Feature {
    FORMAT_1;

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static void requireKnown(List<String> stamped, String action, String location) {
        List<String> unknown = new ArrayList<>(stamped);
        unknown.removeAll(Stream.of(values()).map(Feature::label).toList());
        if (!unknown.isEmpty()) {
            throw new UnsupportedFeatureException(
                    "To %s %s a program must know the feature %s, and this release of Varve does not. Upgrade Varve."
                            .formatted(action, location, String.join(", ", unknown)));
        }
    }
}
