package io.varve.internal.log;

/**
 * How a call of {@link Log#commit} ended. A lost race is tried again there, and an unknown outcome is an {@link
 * io.varve.error.UnknownOutcomeException}, so that no caller can overlook it.
 */
public sealed interface CommitOutcome {
    Snapshot snapshot();

    /** The commit is in the log, and made this snapshot. */
    record Landed(Snapshot snapshot) implements CommitOutcome {}

    /** The caller saw this snapshot, and found nothing to commit. */
    record Declined(Snapshot snapshot) implements CommitOutcome {}
}
