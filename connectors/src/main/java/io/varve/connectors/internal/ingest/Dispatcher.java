package io.varve.connectors.internal.ingest;

import io.varve.connectors.internal.decode.BadMessageException;
import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Decoder;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.decode.OnError;
import io.varve.connectors.internal.kafka.MessageBatch;
import io.varve.connectors.internal.sink.Packer;
import io.varve.connectors.internal.sink.Parcel;
import io.varve.error.ConflictException;
import io.varve.error.StorageException;
import io.varve.error.VarveException;
import io.varve.error.VersionExpiredException;
import io.varve.internal.delta.Reject;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.Log;
import io.varve.internal.memory.Heap;
import io.varve.internal.memory.LargeRows;
import io.varve.internal.storage.SideBySide;
import io.varve.internal.warehouse.Ledger;
import io.varve.internal.warehouse.LostPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes messages, packs their changes, and enters each message in its topic's ledger. */
final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    /** The rejects that may wait in memory for a round to end. */
    private static final long MAX_REJECT_BYTES = 1 << 20;

    /** A reject is copied several times on its way to a file. */
    private static final long MAX_KEPT_BYTES = 2 * LargeRows.ALONE_BYTES;

    private final Share share;
    private final FeedMetrics metrics;
    private final SourceRoutes routes;
    private final Decoder<SourceRoute> decoder;
    private final Packer packer;
    private final Changes<SourceRoute> changes = new Changes<>();
    private long rejectBytes;
    private @Nullable String halt;

    Dispatcher(Ingestion ingestion, Share share, FeedMetrics metrics, SourceRoutes routes) {
        this.share = share;
        this.metrics = metrics;
        this.routes = routes;
        decoder = Decoder.of(ingestion.decoder(), routes::destination);
        if (ingestion.sharesTopics()) {
            decoder.lookForSources(topic -> routes.ledger(topic).sources());
            decoder.skip((source, message) ->
                    routes.ledger(message.topic()).skips(source, message.partition(), message.offset()));
            decoder.lookForTables(
                    source -> routes.fromStore("table of " + source, () -> Log.exists(routes.tableOf(source))));
        }
        decoder.reportLostDeletes(routes::noteLostDelete);
        packer = new Packer(share.slots());
    }

    /** Takes a batch. It stops early at a message that fails the job, pauses the whole partition, or waits for an errand. */
    void dispatch(MessageBatch batch, PartitionWatch watch) {
        if (halt != null) {
            return;
        }
        int partition = batch.partition().partition();
        Ledger ledger = routes.startBatch(batch.partition());
        int count = 0;
        while (true) {
            Message message = batch.next();
            long offset = message == null ? batch.end() : message.offset();
            if (watch.missesDeletes(offset) && stopsAtGap(ledger, partition, watch, offset)) {
                break;
            }
            watch.skipTo(offset);
            if (message == null || !take(message, ledger, batch, watch)) {
                break;
            }
            watch.pass(offset, message.timestampMillis());
            count++;
        }
        routes.endBatch();
        ledger.advance(partition, watch.expected(), watch.bookmark(batch.epoch()));
        metrics.noteMessages(count);
    }

    /** Stops whatever needed the offsets from the expected one up to {@code next}, and returns whether anything did. */
    private boolean stopsAtGap(Ledger ledger, int partition, PartitionWatch watch, long next) {
        List<Ledger.Need> concerned = ledger.needs(partition).stream()
                .filter(need -> need.offset() < next && need.isOfTable())
                .toList();
        for (Ledger.Need need : concerned) {
            Ledger.Need missed = need.at(Math.max(need.offset(), watch.expected()), need.bookmark());
            VarveException loss = LostPosition.deletesDropped(missed, next, watch.retentionMillis());
            if (!ledger.stopBefore(missed, loss)) {
                halt = loss.getMessage();
            }
        }
        return !concerned.isEmpty();
    }

    /** Returns whether the partition goes on past the message. */
    private boolean take(Message message, Ledger ledger, MessageBatch batch, PartitionWatch watch) {
        Reject reject = null;
        try {
            routes.errands().startMessage(message.offset());
            decode(message);
            routes.errands().endMessage();
        } catch (Errands.Waiting later) {
            changes.dropChanges();
            return false;
        } catch (RuntimeException failure) {
            routes.errands().endMessage();
            if (failure instanceof StorageException
                    || failure instanceof ConflictException
                    || failure instanceof VersionExpiredException
                    || Log.isGone(failure)) {
                throw failure;
            }
            if (changes.source() == null && ledger.skips(null, message.partition(), message.offset())) {
                return true;
            }
            reject = reject(message, failure);
            if (!(failure instanceof BadMessageException)
                    || routes.onError(message.topic(), changes.source()) != OnError.QUARANTINE) {
                return stop(reject, failure, ledger, watch.bookmark(batch.epoch()));
            }
            noteReject(reject, message);
        }
        SourceRoute route = changes.destination();
        if (route != null && changes.count() > 0) {
            routes.orderRisks().check(message, changes, route);
            route.pack(changes, packer);
        }
        changes.dropChanges();
        ledger.book(changes.source(), route != null, message.partition(), message.offset(), reject);
        if (reject == null && changes.notable() != null && changes.notable() != Changes.Notable.KEPT_SNAPSHOT) {
            // The table's rows are not touched here: the event is committed with the offsets, and applied from there.
            ledger.note(routes.eventIn(message));
        }
        return true;
    }

    /** A large message of very many values can outgrow the heap that its size allows for. A restart would only meet it again. */
    private void decode(Message message) {
        try {
            decoder.decode(message, changes);
        } catch (OutOfMemoryError failure) {
            if (message.bytes() <= LargeRows.ALONE_BYTES) {
                throw failure;
            }
            changes.dropChanges();
            throw new VarveException(
                    "The message has %s bytes, and decoding it needs more than this heap of %s MB. Give Java more, as in JAVA_OPTS=-Xmx%sm."
                            .formatted(message.bytes(), Heap.BYTES >> 20, Heap.BYTES >> 18),
                    failure);
        }
    }

    /**
     * A message that may hold private values leaves only its position and the reason, and so does one that is too large to
     * keep. A failure that the decoder did not foresee stops the table too, since a restart would come to the same end.
     */
    private Reject reject(Message message, RuntimeException failure) {
        boolean withheld = changes.destination() == null ? routes.hasPrivateTables() : changes.isPrivate();
        String reason;
        if (failure instanceof BadMessageException bad && withheld) {
            reason = bad.withoutValues();
        } else if (failure instanceof VarveException) {
            reason = String.valueOf(failure.getMessage());
        } else if (withheld) {
            reason = "%s at %s."
                    .formatted(
                            failure.getClass().getName(),
                            Stream.of(failure.getStackTrace()).limit(3).toList());
        } else {
            LOG.info("The decoder failed.", failure);
            reason = failure + ". --verbose shows the details.";
        }
        boolean kept = !withheld && message.bytes() <= MAX_KEPT_BYTES;
        return new Reject(
                message.topic(),
                message.partition(),
                message.offset(),
                message.timestampMillis(),
                reason,
                kept ? message.key() : null,
                kept ? message.value() : null);
    }

    private boolean stop(Reject reject, RuntimeException failure, Ledger ledger, Bookmark bookmark) {
        int schemaId = changes.tableExists() ? changes.schemaId() : -1;
        String reason = reject.describe();
        if (!(failure instanceof Target.TooManyTables)
                && ledger.stopAt(changes.source(), schemaId, reject.partition(), reject.offset(), bookmark, reason)) {
            return !ledger.needs(reject.partition()).isEmpty();
        }
        halt = failure instanceof BadMessageException
                ? reason + "\nNothing at or after it in that partition is committed. Mend the cause and start again, or"
                        + " set such messages aside with --on-error quarantine, or let only this table wait with --on-error pause."
                : reason;
        return false;
    }

    /** Logs each table's first reject, and then ever fewer. */
    private void noteReject(Reject reject, Message message) {
        rejectBytes += reject.bytes();
        SourceRoute route = changes.destination();
        String table =
                route == null ? "topic " + reject.topic() : route.storage().location();
        long count = metrics.noteReject(table);
        if (message.bytes() > MAX_KEPT_BYTES) {
            LOG.warn(
                    "{} It is quarantined, but is too large to keep in {}, so replay it while Kafka has it.",
                    reject.describe(),
                    table);
        } else if (Long.bitCount(count) == 1) {
            LOG.warn("{} It is quarantined ({} so far for {}).", reject.describe(), count, table);
        }
    }

    boolean isFull() {
        return packer.isFull() || rejectBytes > MAX_REJECT_BYTES;
    }

    /** Why the job is to fail, if it is. */
    @Nullable
    String halt() {
        return halt;
    }

    void refreshSchemas(long sinceNanos) {
        decoder.refresh(sinceNanos);
    }

    /** Ends a round. {@code caughtUp} says that the input has ended. */
    List<Parcel> takeParcels(boolean caughtUp) {
        List<Parcel> parcels = new ArrayList<>();
        packer.flush(parcels::add);
        SideBySide.forEach(
                routes.ledgers().values().stream().filter(Ledger::lacksTable).toList(),
                routes.parallelism(),
                Ledger::findTable);
        for (Ledger ledger : routes.ledgers().values()) {
            ledger.receipts(caughtUp && halt == null)
                    .forEach(receipt ->
                            parcels.add(new Parcel.Receipt(share.index(), receipt.write(), receipt.rejects())));
        }
        rejectBytes = 0;
        metrics.noteCounts(decoder);
        return parcels;
    }
}
