package io.varve.jobs.golden;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** The files that release 0.1.0 wrote, and those of the features that came after it. Tests work on copies. */
final class Golden {
    static final Path FOLDER = Path.of("src/test/golden/0.1.0");

    /** What is in the folder, in an order in which it can be written. */
    static final List<String> NAMES = List.of(
            "types",
            "keys",
            "evolved",
            "prices",
            "overwritten",
            "viewed",
            "orders",
            "warehouse",
            "mirror",
            "ingest-savepoint");

    static final Path FEATURES = Path.of("src/test/golden/after-0.1.0");

    static final List<String> FEATURE_NAMES = List.of(
            "converted",
            "reordered",
            "audited",
            "forgotten",
            "rejected",
            "dropped",
            "live",
            "glued",
            "fed",
            "sharded",
            "truncated",
            "shop",
            "bank",
            "troubled",
            "pending",
            "moving",
            "depot",
            "unmade");

    private Golden() {}

    /** Copies one of the folders into {@code scratch}, and returns the copy. */
    static Path copy(String name, Path scratch) {
        return copy(FOLDER, name, scratch);
    }

    static Path copy(Path release, String name, Path scratch) {
        try {
            for (Path file : files(release.resolve(name))) {
                Path target = scratch.resolve(release.relativize(file));
                Files.createDirectories(target.getParent());
                Files.copy(file, target);
            }
            return scratch.resolve(name);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    static String checksum(Path release, String... names) throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        for (Path file : files(release)) {
            Path relative = release.relativize(file);
            if (Stream.of(names).anyMatch(relative::startsWith)) {
                digest.update(relative.toString().getBytes(UTF_8));
                digest.update(Files.readAllBytes(file));
            }
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    /** A message for a table of the golden warehouse. */
    static String canalInsert(String table, int id) {
        return """
                {"database":"shop","table":"%s","type":"INSERT","pkNames":["id"],\
                "mysqlType":{"id":"int","name":"varchar(20)"},"data":[{"id":"%s","name":"%s %s"}]}""".formatted(table, id, table, id);
    }
}
