package io.varve.connectors.internal.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.varve.internal.change.ChangeLayout;
import io.varve.internal.encoding.ByteSource;
import io.varve.internal.log.Log;
import io.varve.internal.log.TopicProgress;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.warehouse.Warehouse;
import io.varve.internal.write.TableWriter;
import io.varve.internal.write.Write;
import io.varve.internal.write.WriteBuffer;
import io.varve.schema.Row;
import io.varve.schema.TableDefinition;
import io.varve.table.Cursor;
import io.varve.table.Table;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A decoder with a folder of real tables behind it. As in a job on a remote store, a message is decoded again after each
 * thing that it needs of the store, so every test also shows that this changes no row, count or notice.
 */
final class Lake {
    static final String TOPIC = "shop.public.t";

    /** One table's folder, which skips the offsets below {@code held}. */
    final class Folder implements Destination {
        private final Storage storage;
        private TableWriter writer;
        long held;

        Folder(Path path) {
            storage = Storages.open(path.toString());
        }

        @Override
        public Storage storage() {
            return storage;
        }

        @Override
        public boolean holds(Message message) {
            return message.offset() < held;
        }

        @Override
        @SuppressWarnings("unchecked")
        public <T> T fromStore(String name, Supplier<T> work) {
            if (errands == null) {
                return work.get();
            }
            if (errands.containsKey(name)) {
                return (T) errands.get(name).get();
            }
            try {
                T result = work.get();
                errands.put(name, () -> result);
            } catch (RuntimeException failure) {
                errands.put(name, () -> {
                    throw failure;
                });
            }
            throw new Waiting();
        }
    }

    private static final class Waiting extends RuntimeException {}

    final Map<String, Folder> folders = new TreeMap<>();
    final Changes<Folder> changes = new Changes<>();
    final Decoder<Folder> decoder;
    private final Path root;
    private final WriteBuffer buffer = new WriteBuffer(16 << 20);
    private long offset;
    private Map<String, Supplier<?>> errands;

    /** Takes the names and the values of settings in turn. */
    Lake(Path root, Format format, String... settings) {
        this(root, settings(format, settings));
    }

    Lake(Path root, DecoderSettings settings) {
        this.root = root;
        decoder = Decoder.of(settings, source -> folder(source.name()));
    }

    static DecoderSettings settings(Format format, String... namesAndValues) {
        DecoderSettings settings = DecoderSettings.of(format);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            settings = settings.with(namesAndValues[i], namesAndValues[i + 1]);
        }
        return settings;
    }

    Folder folder(String name) {
        return folders.computeIfAbsent(name, unseen -> new Folder(root.resolve(Warehouse.folderOf(name))));
    }

    Table table(String name) {
        return Table.open(folder(name).storage.location());
    }

    /** Makes the table {@code t}, whose key is {@code id}. */
    Lake create(String columns) {
        return create("t", TableDefinition.of(Ddl.columns(columns), List.of("id")));
    }

    Lake create(String name, TableDefinition definition) {
        Log.create(folder(name).storage, definition.withBuckets(1));
        return this;
    }

    /** Sends to {@code t}. Single quotes stand for double ones. */
    void send(String key, String value) {
        send(TOPIC, json(key), json(value));
    }

    void send(String topic, byte[] key, byte[] value) {
        decode(topic, key, value);
        Folder folder = changes.destination();
        for (int i = 0; i < changes.count(); i++) {
            if (folder.writer == null) {
                folder.writer = buffer.open(Log.open(folder.storage));
            }
            folder.writer.write(changes.schemaId(), changes.array(), changes.offset(i), changes.length(i));
        }
    }

    /** Decodes without storing. The bytes lie amid others, as in a Kafka batch. */
    void decode(String topic, byte[] key, byte[] value) {
        Message message = new Message().at(topic, 3, offset, 1_700_000_000_000L + offset);
        offset++;
        errands = new HashMap<>();
        try {
            while (!decodes(message.viewing(amid(key), amid(value)))) {
                assertThat(errands).hasSizeLessThan(20);
            }
        } finally {
            errands = null;
        }
    }

    private boolean decodes(Message message) {
        try {
            decoder.decode(message, changes);
            return true;
        } catch (Waiting later) {
            return false;
        }
    }

    private static ByteBuffer amid(byte[] bytes) {
        return bytes == null
                ? null
                : ByteBuffer.allocate(bytes.length + 2)
                        .put((byte) '[')
                        .put(bytes)
                        .put((byte) '}')
                        .slice(1, bytes.length);
    }

    /** Sends a message that must be bad, and returns why. */
    String reject(String key, String value) {
        return reject(json(key), json(value));
    }

    String reject(byte[] key, byte[] value) {
        BadMessageException bad = catchThrowableOfType(BadMessageException.class, () -> send(TOPIC, key, value));
        assertThat(bad).as("the message's refusal").isNotNull();
        assertThat(changes.count()).isZero();
        return bad.getMessage();
    }

    static byte[] json(String singleQuoted) {
        return singleQuoted == null ? null : singleQuoted.replace('\'', '"').getBytes(UTF_8);
    }

    /** The last message's changes, as rows of the table. */
    List<Row> decoded() {
        return IntStream.range(0, changes.count())
                .mapToObj(i -> {
                    ByteSource in = new ByteSource().reset(changes.array(), changes.offset(i));
                    Row row = changes.layout().readRow(in);
                    assertThat(in.position()).isEqualTo(changes.offset(i) + changes.length(i));
                    return row;
                })
                .toList();
    }

    boolean isDelete(int index) {
        ByteSource in = new ByteSource().reset(changes.array(), changes.offset(index));
        changes.layout().skipKey(in);
        return in.readByte() == ChangeLayout.DELETE;
    }

    /** Commits {@code t} with its offset, as a job does that stops at the last message. That message is sent next. */
    void stopAtLastMessage(int... otherPartitions) {
        offset--;
        commit(otherPartitions);
    }

    /** Commits {@code t} with the offset of the next message. */
    void commit(int... otherPartitions) {
        Folder folder = folder("t");
        Log log = Log.open(folder.storage);
        Map<Integer, Long> to = new TreeMap<>(Map.of(3, offset));
        IntStream.of(otherPartitions).forEach(partition -> to.put(partition, 0L));
        TopicProgress progress =
                new TopicProgress(TOPIC, "id", log.cached().position(TOPIC).offsets(), to, Map.of());
        Write.of(folder.writer == null ? List.of() : folder.writer.flush())
                .consuming("job", 0, List.of(progress))
                .commit(log);
    }

    /** Goes on from an offset, and skips the messages that the log of {@code t} says it has. */
    void resumeAt(long next) {
        offset = next;
        Folder folder = folder("t");
        folder.held =
                Log.open(folder.storage).cached().position(TOPIC).offsets().getOrDefault(3, 0L);
    }

    /** Writes the files of {@code t} and forgets them, as a job does that dies before its commit. */
    void abandon() {
        if (folder("t").writer != null) {
            folder("t").writer.flush();
        }
    }

    /** Commits, and scans. */
    List<Row> scan(String name) {
        Folder folder = folder(name);
        if (folder.writer != null) {
            Write.of(folder.writer.flush()).commit(Log.open(folder.storage));
        }
        return all(table(name).latest().scan());
    }

    static <T> List<T> all(Cursor<T> cursor) {
        List<T> items = new ArrayList<>();
        try (cursor) {
            cursor.forEach(items::add);
        }
        return items;
    }

    /** The rows of {@code t}, each as its values between bars. */
    List<String> rows() {
        return rows("t");
    }

    List<String> rows(String name) {
        return scan(name).stream()
                .map(row -> row.values().stream()
                        .map(value -> String.valueOf(plain(value)))
                        .collect(Collectors.joining("|")))
                .toList();
    }

    /** The notices of {@code t}, each as its kind and its count. */
    List<String> notices() {
        return Log.open(folder("t").storage).cached().alerts().notices().stream()
                .map(notice -> notice.kind() + " " + notice.count())
                .toList();
    }

    String columns() {
        return table("t").latest().schema().columns().stream()
                .map(column -> column.name() + " " + column.type().toString().replace("`", ""))
                .collect(Collectors.joining(", "));
    }

    /** A value in a form that prints well. */
    static Object plain(Object value) {
        if (value instanceof byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        }
        if (value instanceof BigDecimal number) {
            return number.toPlainString();
        }
        if (value instanceof Row row) {
            return plain(row.values());
        }
        return value instanceof List<?> list ? list.stream().map(Lake::plain).toList() : value;
    }
}
