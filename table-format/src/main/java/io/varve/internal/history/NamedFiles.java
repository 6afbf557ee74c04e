package io.varve.internal.history;

import io.varve.error.InvalidInputException;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** The names of tags and consumers, each of which is a file in a folder of the table. */
record NamedFiles(String what, String folder, String suffix) {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    static boolean isValid(String name) {
        return NAME.matcher(name).matches();
    }

    String path(String name) {
        if (!isValid(name)) {
            throw new InvalidInputException(
                    "'%s' cannot name a %s. Use up to 128 ASCII letters, digits, '.', '_' and '-', starting with a letter or a digit."
                            .formatted(name, what));
        }
        return folder + "/" + name + suffix;
    }

    List<String> list(Storage storage) {
        try {
            return storage.list(folder).stream()
                    .map(Storage.Entry::name)
                    .filter(name -> name.endsWith(suffix))
                    .map(name -> name.substring(0, name.length() - suffix.length()))
                    .filter(NamedFiles::isValid)
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw storage.failure("list the " + what + "s", failure);
        }
    }

    InvalidInputException unknown(Storage storage, String name) {
        return unknown(storage, name, list(storage));
    }

    InvalidInputException unknown(Storage storage, String name, List<String> known) {
        return new InvalidInputException("Table %s has no %s '%s'. %s"
                .formatted(
                        storage.location(),
                        what,
                        name,
                        known.isEmpty() ? "It has none." : "It has: " + String.join(", ", known) + "."));
    }

    void delete(Storage storage, String name) {
        try {
            storage.delete(path(name));
        } catch (IOException failure) {
            throw storage.failure("drop " + what + " " + name, failure);
        }
    }
}
