package io.varve.internal.warehouse;

import io.varve.internal.delta.Reject;
import java.util.List;

/** What a reader has consumed for one table since its last receipt, with the messages among it that were rejected. */
public record Receipt(TableWrite write, List<Reject> rejects) {}
