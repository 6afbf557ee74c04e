package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.BadMessageException;
import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Decoder;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.kafka.Fetcher;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.connectors.internal.sink.Packer;
import io.varve.connectors.internal.sink.Parcel;
import io.varve.error.InvalidInputException;
import io.varve.error.VarveException;
import io.varve.internal.delta.Reject;
import io.varve.internal.warehouse.TableWrite;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes messages, packs their changes, and books each message to exactly one table's account. */
final class Dispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    /** The rejects that may wait in memory, for a round to end or for their table to be made. */
    private static final long MAX_REJECT_BYTES = 1 << 20;

    private final Ingestion ingestion;
    private final Share share;
    private final FeedMetrics metrics;
    private final Routes routes;
    private final Decoder<Route> decoder;
    private final Packer packer;

    private final Changes<Route> changes = new Changes<>();
    private final Map<String, Account> homes = new HashMap<>();

    /** The accounts that owe a receipt. One whose table does not exist yet stays here until it does. */
    private final Set<Account> owing = new HashSet<>();

    /** Topics that have shown no table yet. One of heartbeats never does, though a table may have its last name. */
    private final Set<String> unproven = new HashSet<>();

    private long rejectBytes;
    private @Nullable String halt;

    Dispatcher(Ingestion ingestion, Share share, FeedMetrics metrics) {
        this.ingestion = ingestion;
        this.share = share;
        this.metrics = metrics;
        routes = new Routes(ingestion);
        decoder = Decoder.of(ingestion.decoder(), routes::destination);
        packer = new Packer(share.readers());
    }

    /** Reads where a topic's table ends, unless that is known. */
    void open(Topic topic) {
        Account home = homes.get(topic.name());
        if (home == null) {
            home = routes.home(topic);
            homes.put(topic.name(), home);
            if (!home.isStored() && ingestion.target() instanceof Target.ManyTables && !routes.sharesTopics()) {
                unproven.add(topic.name());
            }
        }
        owing.add(home);
    }

    Account home(String topic) {
        return requireNonNull(homes.get(topic));
    }

    /** Takes a batch, or stops before a bad message. */
    void dispatch(Fetcher.Batch batch) {
        TopicPartition partition = batch.partition();
        long next = batch.end();
        if (halt != null) {
            return;
        }
        Account home = home(partition.topic());
        owing.add(home);
        long own = 0;
        boolean showedTable = false;
        int count = 0;
        for (Message message; (message = batch.next()) != null; count++) {
            Reject reject = decode(message);
            if (halt != null) {
                next = message.offset();
                break;
            }
            Route route = changes.destination();
            showedTable |= route != null;
            if (route != null && changes.count() > 0) {
                route.pack(changes, packer);
            }
            if (!routes.sharesTopics() || !bookAway(message, route, reject)) {
                own++;
                if (reject != null) {
                    home.add(reject);
                }
            }
        }
        home.advance(partition.partition(), next, own);
        metrics.noteMessages(count);
        if (showedTable) {
            unproven.remove(partition.topic());
        }
    }

    /** Returns the message as a reject if it is to be quarantined. */
    private @Nullable Reject decode(Message message) {
        try {
            decoder.decode(message, changes);
            return null;
        } catch (InvalidInputException failure) {
            Reject reject = new Reject(
                    message.topic(),
                    message.partition(),
                    message.offset(),
                    message.timestampMillis(),
                    String.valueOf(failure.getMessage()),
                    message.key(),
                    message.value());
            if (!(failure instanceof BadMessageException)) {
                halt = describe(reject);
            } else if (ingestion.onError() == Ingestion.OnError.FAIL) {
                halt = describe(reject)
                        + "\nNothing at or after it in that partition is committed. Mend the cause and start again, or"
                        + " set such messages aside with --on-error quarantine.";
            } else {
                byte[] value = reject.value();
                rejectBytes += value == null ? 0 : value.length;
                long count = metrics.noteReject();
                if (Long.bitCount(count) == 1) {
                    LOG.warn("{} It is quarantined ({} so far in this reader).", describe(reject), count);
                }
            }
            return reject;
        } catch (VarveException notTheMessages) {
            throw notTheMessages;
        } catch (RuntimeException unforeseen) {
            // A restart would come to the same message, and the same end.
            LOG.info("The decoder failed.", unforeseen);
            halt = "Cannot take the message at topic %s, partition %s, offset %s: %s. --verbose shows the details."
                    .formatted(message.topic(), message.partition(), message.offset(), unforeseen);
            return null;
        }
    }

    private static String describe(Reject reject) {
        return "Cannot take the message at topic %s, partition %s, offset %s: %s"
                .formatted(reject.topic(), reject.partition(), reject.offset(), reject.reason());
    }

    /** Books a message of a shared topic to its own table. Returns false if it is the low-water mark's to count. */
    private boolean bookAway(Message message, @Nullable Route route, @Nullable Reject reject) {
        if (changes.skipped()) {
            return true;
        }
        if (route != null && (changes.tableExists() || route.exists())) {
            book(route, message.topic(), message.partition(), message.offset(), reject);
            return true;
        }
        if (reject != null) {
            quarantine(reject);
        }
        return reject != null;
    }

    private void book(Route route, String topic, int partition, long offset, @Nullable Reject reject) {
        Account account = route.account(topic);
        if (offset >= account.next(partition)) {
            account.take(partition, offset);
            owing.add(account);
            if (reject != null) {
                account.add(reject);
            }
        }
    }

    /** Finds a place for a reject that has no table. */
    private void quarantine(Reject reject) {
        Route quarantine = routes.quarantine();
        if (quarantine != null) {
            book(quarantine, reject.topic(), reject.partition(), reject.offset(), reject);
        } else {
            throw new InvalidInputException(describe(reject)
                    + "\nIt cannot be quarantined, since no message so far gives a table to keep it in. Check --format,"
                    + " or make the table with `varve create`.");
        }
    }

    /** At the end of input, stops waiting for the tables that rejects are held for. */
    void settle() {
        if (halt == null) {
            evictRejects(0);
        }
    }

    private void evictRejects(long aboveBytes) {
        for (Account account : List.copyOf(owing)) {
            if (account.rejectBytes() > aboveBytes && !isReady(account)) {
                account.takeRejects().forEach(this::quarantine);
            }
        }
    }

    private boolean isReady(Account account) {
        return (account.route().turn() != TableWrite.Turn.TABLE
                        || !unproven.contains(account.topic().name()))
                && account.route().exists();
    }

    boolean isFull() {
        return packer.isFull() || rejectBytes > MAX_REJECT_BYTES;
    }

    boolean hasHalted() {
        return halt != null;
    }

    /** Why the job is to fail, if it is. */
    @Nullable
    String halt() {
        return halt;
    }

    void refreshSchemas() {
        decoder.refresh();
    }

    /** Ends a round. */
    List<Parcel> takeParcels() {
        evictRejects(MAX_REJECT_BYTES);
        List<Parcel> parcels = new ArrayList<>();
        packer.flush(parcels::add);
        for (Account account : owing.stream().filter(this::isReady).toList()) {
            owing.remove(account);
            Parcel receipt = account.receipt(share.index());
            if (receipt != null) {
                parcels.add(receipt);
            }
        }

        rejectBytes = 0;
        metrics.noteCounts(decoder);
        return parcels;
    }
}
