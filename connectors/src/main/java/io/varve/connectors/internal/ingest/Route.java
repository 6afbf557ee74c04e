package io.varve.connectors.internal.ingest;

import static java.util.Objects.requireNonNull;

import io.varve.connectors.internal.decode.Changes;
import io.varve.connectors.internal.decode.Destination;
import io.varve.connectors.internal.decode.Message;
import io.varve.connectors.internal.kafka.LostPosition;
import io.varve.connectors.internal.kafka.Topic;
import io.varve.connectors.internal.sink.Packer;
import io.varve.internal.log.Log;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.TableWrite;
import io.varve.internal.warehouse.Warehouse;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One table as one reader knows it. The table need not exist yet, since the decoder makes it on first sight. */
final class Route implements Destination {
    private final Storage storage;
    private final TableWrite.Turn turn;
    private final Map<String, String> settings;
    private final Routes routes;
    private final Map<String, Account> accounts = new HashMap<>();
    private @Nullable Log log;
    private Packer.@Nullable Table parcels;

    Route(Storage storage, TableWrite.Turn turn, Map<String, String> settings, Routes routes) {
        this.storage = storage;
        this.turn = turn;
        this.settings = settings;
        this.routes = routes;
    }

    @Override
    public Storage storage() {
        return storage;
    }

    TableWrite.Turn turn() {
        return turn;
    }

    /** What the table's log keeps beside its offsets. */
    Map<String, String> settings() {
        return settings;
    }

    /** Only a table of a shared topic can be ahead of the reader. */
    @Override
    public boolean holds(Message message) {
        return routes.sharesTopics() && account(message.topic()).next(message.partition()) > message.offset();
    }

    @Override
    public void noteOrigin(String table) {
        routes.requireOneOrigin(this, table);
    }

    /** Asks the store until the answer is yes. */
    boolean exists() {
        if (log == null && Log.exists(storage)) {
            log = Log.open(storage);
        }
        return log != null;
    }

    /** Makes sure that a hidden table exists. */
    Route created() {
        if (log == null) {
            log = Warehouse.openHidden(storage);
        }
        return this;
    }

    Account account(String topicName) {
        Account account = accounts.get(topicName);
        if (account == null) {
            Topic topic = routes.topic(topicName);
            TopicPosition position =
                    exists() ? requireNonNull(log).latest().topics().get(topicName) : null;
            if (position != null && !topic.issued(position)) {
                throw LostPosition.topicRecreated(routes.location(), topicName);
            }
            account = new Account(this, topic, position);
            accounts.put(topicName, account);
        }
        return account;
    }

    void pack(Changes<?> changes, Packer packer) {
        if (parcels == null) {
            log = log == null ? Log.open(storage) : log;
            parcels = packer.table(log);
        }
        int schemaId = changes.schemaId();
        for (int i = 0; i < changes.count(); i++) {
            parcels.add(schemaId, changes.array(), changes.offset(i), changes.length(i));
        }
    }
}
