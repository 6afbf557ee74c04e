package io.varve.internal.write;

import io.varve.error.ConflictException;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.change.LostValueException;
import io.varve.internal.change.Migration;
import io.varve.internal.change.PartitionField;
import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.Compactor;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.BucketFiles;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.Edit;
import io.varve.internal.log.Log;
import io.varve.internal.log.Snapshot;
import io.varve.internal.merge.ConversionCheck;
import io.varve.internal.merge.FileChanges;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import java.util.List;

/**
 * Commits alterations that may convert columns. Most conversions are one commit, and readers convert the old files. One
 * that holds only some values of the old type is first checked against every file. One that changes the keys' bytes, or
 * the order of changes, writes the table anew.
 */
public final class Retyping {
    private static final long BUFFER_BYTES = 64 << 20;

    private Retyping() {}

    /**
     * Commits all the alterations, or none.
     *
     * @throws InvalidInputException if a value would be lost
     * @throws ConflictException if the table had to be written anew, and was written to meanwhile
     */
    public static Snapshot alter(Log log, List<Alteration> alterations) {
        try {
            Snapshot base = log.latest();
            if (altered(base, alterations).migrationFrom(base.schema().id()).reorders()) {
                return rewrite(log, alterations);
            }
            try {
                return commitChecked(log, alterations);
            } catch (LostValueException perhapsReplaced) {
                // The files also hold values that later changes have replaced, until those are folded in.
                Compactor.foldThrough(log, log.latest().version());
                return commitChecked(log, alterations);
            }
        } catch (LostValueException lost) {
            throw new InvalidInputException(
                    "%s was not altered, since a value would be lost: %s. Choose a type that holds it, or correct that value first."
                            .formatted(log.storage().location(), lost.getMessage()),
                    lost);
        }
    }

    private static Snapshot altered(Snapshot base, List<Alteration> alterations) {
        Edit edit = Alterations.edit(base, alterations);
        return edit == null ? base : base.with(edit);
    }

    /** After a lost race only the files that have come since are read, so the check catches up with a running job. */
    private static Snapshot commitChecked(Log log, List<Alteration> alterations) {
        ConversionCheck check = new ConversionCheck(log.storage());
        return log.commit(base -> {
                    Snapshot next = altered(base, alterations);
                    Migration step = next.migrationFrom(base.schema().id());
                    if (step.reorders()) {
                        throw changedMeanwhile(log);
                    }
                    if (step.mayLoseValues()) {
                        check.require(next.schemas(), base.files());
                    }
                    return Alterations.edit(base, alterations);
                })
                .snapshot();
    }

    private static Snapshot rewrite(Log log, List<Alteration> alterations) {
        log.requireWritable();
        Audit.run(log);
        Snapshot read = Compactor.foldThrough(log, log.latest().version());
        Snapshot draft = altered(read, alterations);
        requireUsableKey(draft);
        List<DataFile> old = read.buckets().values().stream()
                .flatMap(files -> files.all().stream())
                .toList();
        if (old.stream().anyMatch(file -> file.kind() == DataFile.Kind.DELTA)) {
            throw changedMeanwhile(log);
        }
        TableWriter writer = new WriteBuffer(BUFFER_BYTES).open(log, log.storage(), draft);
        for (DataFile file : old) {
            FileChanges.convert(
                    log.storage(),
                    draft.schemas(),
                    file,
                    change -> writer.write(draft.schema().id(), change.array(), 0, change.size()));
        }
        List<DataFile> written =
                Compactor.foldApart(log, draft, BucketFiles.deltasByBucket(Write.placed(writer.flush(), 1, 0)));
        try {
            if (rowsIn(written) != rowsIn(old)) {
                throw new InvalidInputException(
                        "%s was not altered, since keys that differ now would become equal. Choose another type."
                                .formatted(log.storage().location()));
            }
            return log.commit(base -> replacing(log, base, read, draft, written))
                    .snapshot();
        } catch (VarveException failure) {
            Compactor.abandon(log, written, failure);
            throw failure;
        }
    }

    private static long rowsIn(List<DataFile> files) {
        return files.stream()
                .filter(file -> file.kind() == DataFile.Kind.BASE)
                .mapToLong(DataFile::rows)
                .sum();
    }

    private static Edit replacing(Log log, Snapshot base, Snapshot read, Snapshot draft, List<DataFile> written) {
        if (!base.buckets().equals(read.buckets())
                || !base.schema().equals(read.schema())
                || !base.options().equals(read.options())) {
            throw changedMeanwhile(log);
        }
        long version = base.version() + 1;
        Edit.Builder edit = Edit.of(Edit.Kind.OVERWRITE)
                .schema(draft.schema())
                .options(draft.options())
                .replacingRowsOf(base)
                .add(written);
        base.buckets().values().forEach(files -> edit.remove(files.all()));
        written.forEach(file -> edit.fold(file.bucket(), version));
        if (Audit.isDue(base)) {
            edit.stream(Snapshot.AUDIT_STREAM, 0);
        }
        return edit.build();
    }

    private static void requireUsableKey(Snapshot draft) {
        for (PartitionField level : draft.partitions()) {
            Column column = draft.schema().column(level.columnId());
            if (!level.accepts(column.type())) {
                throw new InvalidInputException(
                        "Column `%s` cannot become %s, to which the partition %s does not apply."
                                .formatted(column.name(), column.type(), level.name()));
            }
        }
        for (Column column : draft.schema().key()) {
            if (column.type().kind().isFloat()) {
                throw new InvalidInputException("Column `%s` is part of the key, so it cannot become %s."
                        .formatted(column.name(), column.type()));
            }
        }
    }

    private static ConflictException changedMeanwhile(Log log) {
        return new ConflictException(
                ("A new type for the key or the order-by column writes %s anew, and it was written to meanwhile."
                                + " Nothing was changed. Stop its job, and alter it again.")
                        .formatted(log.storage().location()));
    }

    /**
     * Checks files that were written in an earlier schema, before they become live in {@code base}.
     *
     * @throws ConflictException if a conversion since then would lose one of their values
     */
    public static void requireConvertible(Log log, ConversionCheck check, Snapshot base, List<DataFile> files) {
        try {
            check.require(base.schemas(), files);
        } catch (LostValueException lost) {
            throw conflict(log, lost);
        }
    }

    static ConflictException conflict(Log log, LostValueException lost) {
        return new ConflictException(
                "%s has had a column converted, and cannot take these rows from before that: %s. Nothing was changed. To keep the value, retype the column again."
                        .formatted(log.storage().location(), lost.getMessage()));
    }
}
