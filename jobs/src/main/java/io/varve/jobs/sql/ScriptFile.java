package io.varve.jobs.sql;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.error.InvalidInputException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a file of statements, however an editor has saved it. */
final class ScriptFile {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private ScriptFile() {}

    static String read(Path file) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            // No UTF-8 text starts with FE or FF, and every UTF-16 file's byte-order mark does.
            boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
            return withoutMark((wide ? UTF_16 : UTF_8)
                            .newDecoder()
                            .decode(ByteBuffer.wrap(bytes))
                            .toString())
                    .replaceAll("\r\n?", "\n");
        } catch (NoSuchFileException missing) {
            throw new InvalidInputException("There is no file " + file + ".", missing);
        } catch (AccessDeniedException denied) {
            throw new InvalidInputException("Cannot read " + file + ": permission denied.", denied);
        } catch (CharacterCodingException garbled) {
            throw new InvalidInputException("File " + file + " is not UTF-8 text. Save it as UTF-8.", garbled);
        } catch (IOException failure) {
            throw new InvalidInputException("Cannot read " + file + ": " + failure.getMessage(), failure);
        }
    }

    static String withoutMark(String text) {
        return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    }
}
