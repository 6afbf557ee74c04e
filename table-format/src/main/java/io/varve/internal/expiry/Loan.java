package io.varve.internal.expiry;

import io.varve.error.VarveException;
import io.varve.internal.expiry.StoredFiles.Found;
import io.varve.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Room on a full disk for expiry's own commits. A few files that expiry means to delete are deleted early, and their
 * bytes are held in memory. Those that the commits do not confirm as unneeded are written back.
 */
final class Loan {
    /** Room for two commits and a marker, with the blocks and folders that a file system adds to them. */
    private static final long COMMIT_BYTES = 64 << 10;

    /** With the size of a state file, this bounds the memory that a loan takes. */
    private static final long MAX_FILE_BYTES = 128 << 20;

    /** Java has no exception for ENOSPC or EDQUOT. HDFS speaks of a quota too. */
    private static final Pattern FULL = Pattern.compile("No space left|quota", Pattern.CASE_INSENSITIVE);

    private final Storage storage;
    private final Map<String, byte[]> borrowed = new TreeMap<>();

    Loan(Storage storage) {
        this.storage = storage;
    }

    /** Whether a write failed for lack of room. */
    static boolean isNeededAfter(Exception failure) {
        Throwable cause = failure instanceof IOException ? failure : failure.getCause();
        return cause != null && FULL.matcher(String.valueOf(cause.getMessage())).find();
    }

    /** Deletes the smallest of {@code files}, until there is room for the commits and a state file of this size. */
    void borrow(List<Found> files, long stateBytes) throws IOException {
        long missing = COMMIT_BYTES + stateBytes;
        for (Found file :
                files.stream().sorted(Comparator.comparingLong(Found::bytes)).toList()) {
            if (missing <= 0 || file.bytes() > MAX_FILE_BYTES) {
                return;
            }
            byte[] content = storage.readIfPresent(file.path());
            if (content != null) {
                borrowed.put(file.path(), content);
                storage.delete(file.path());
                missing -= content.length;
            }
        }
    }

    /** Leaves these files deleted. */
    void forgive(List<Found> files) {
        files.forEach(file -> borrowed.remove(file.path()));
    }

    /** Writes back the files that were not forgiven. */
    void giveBack() {
        List<String> lost = new ArrayList<>();
        IOException failure = null;
        for (Map.Entry<String, byte[]> file : borrowed.entrySet()) {
            try {
                storage.put(file.getKey(), file.getValue());
            } catch (IOException refused) {
                lost.add(file.getKey());
                failure = refused;
            }
        }
        if (failure != null) {
            throw new VarveException(
                    ("Expiry deleted old files of %s to make room for its commits, and then could neither confirm that"
                                    + " nor put them back (%s): %s. Stop whatever else fills the disk, run `varve expire`"
                                    + " again, and check the table with `varve verify`.")
                            .formatted(storage.location(), failure.getMessage(), String.join(", ", lost)),
                    failure);
        }
    }
}
