package io.varve.jobs.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;

/**
 * Looks for a value in stored bytes without Varve's readers, which would pass over dropped columns and replaced rows.
 * Avro's own reader opens Avro blocks. Parquet pages are zstd frames, so every frame is opened, wherever it is.
 */
public final class Traces {
    private static final Pattern ZSTD_MAGIC = Pattern.compile("\\x28\\xB5\\x2F\\xFD");
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{4,}");

    private Traces() {}

    /**
     * The files below {@code folder} that hold {@code text} in UTF-8: plainly, compressed, in base64, or in any nesting
     * of those. A file or a folder whose own name holds it counts too. Nothing may write to the folder meanwhile.
     */
    public static List<Path> filesHolding(Path folder, String text) {
        String sought = charPerByte(text.getBytes(UTF_8));
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(path -> !path.equals(folder))
                    .filter(path -> String.valueOf(path.getFileName()).contains(text)
                            || (Files.isRegularFile(path) && fileHolds(path, sought)))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static boolean fileHolds(Path file, String sought) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            return holds(bytes, sought) || (charPerByte(bytes).startsWith("Obj\1") && blocksHold(bytes, sought));
        } catch (IOException failure) {
            throw new UncheckedIOException("Cannot search " + file, failure);
        }
    }

    private static boolean blocksHold(byte[] avro, String sought) throws IOException {
        try (DataFileStream<Object> blocks =
                new DataFileStream<>(new ByteArrayInputStream(avro), new GenericDatumReader<>())) {
            while (blocks.hasNext()) {
                if (holds(ISO_8859_1.decode(blocks.nextBlock()).toString().getBytes(ISO_8859_1), sought)) {
                    return true;
                }
            }
            return false;
        }
    }

    private static boolean holds(byte[] bytes, String sought) {
        String content = charPerByte(bytes);
        return content.contains(sought)
                || ZSTD_MAGIC.matcher(content).results().anyMatch(at -> holds(frameAt(bytes, at.start()), sought))
                || BASE64.matcher(content)
                        .results()
                        .filter(run -> run.end() - run.start() > sought.length())
                        .anyMatch(run -> base64Holds(run.group(), sought));
    }

    /** The byte before the base64, such as a length, may look like a part of it, so each alignment is tried. */
    private static boolean base64Holds(String run, String sought) {
        for (int start = 0; start < 4; start++) {
            int end = (run.length() - start) % 4 == 1 ? run.length() - 1 : run.length();
            if (holds(Base64.getDecoder().decode(run.substring(start, end)), sought)) {
                return true;
            }
        }
        return false;
    }

    private static byte[] frameAt(byte[] bytes, int start) {
        int length;
        try {
            length = (int) Zstd.findFrameCompressedSize(bytes, start, bytes.length - start);
        } catch (ZstdException onlyLooksLikeOne) {
            return new byte[0];
        }
        try (InputStream frame = new ZstdInputStream(new ByteArrayInputStream(bytes, start, length))) {
            return frame.readAllBytes();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String charPerByte(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }
}
