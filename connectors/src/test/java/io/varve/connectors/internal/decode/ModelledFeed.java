package io.varve.connectors.internal.decode;

import io.varve.internal.log.TableRules.Mode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The messages of random changes to a source table, and the rows that a table in some mode must have after each. */
final class ModelledFeed {
    /** Few keys, so that deleted ones soon come back. */
    private static final int KEYS = 12;

    private static final String PLACEHOLDER = "__debezium_unavailable_value";

    /** How the source tells of its changes. A moving table is partitioned by `region`, and a moving log by `_time`. */
    enum Style {
        /** A delete has filler in all but the key, and an update has no before image. */
        POSTGRES,
        /** REPLICA IDENTITY FULL. */
        POSTGRES_MOVING,
        CANAL,
        CANAL_MOVING;

        boolean isCanal() {
            return this == CANAL || this == CANAL_MOVING;
        }

        boolean isMoving() {
            return this == POSTGRES_MOVING || this == CANAL_MOVING;
        }
    }

    /** A message in single quotes, and the table's rows once it is applied. */
    record Sent(String key, String value, List<List<Object>> rowsAfter) {}

    private record Item(long id, String region, Long n, String body) {
        Item withBody(String other) {
            return new Item(id, region, n, other);
        }
    }

    private record Change(Item before, Item after) {}

    final List<Sent> messages = new ArrayList<>();
    private final Random random;
    private final Mode mode;
    private final Style style;
    private final boolean hashed;
    private final Map<Long, Item> source = new TreeMap<>();
    private final Map<List<Object>, List<Object>> table = new HashMap<>();
    private Instant time = Instant.parse("2026-01-30T00:00:00Z");

    ModelledFeed(Random random, Mode mode, Style style, boolean hashed, int length) {
        this.random = random;
        this.mode = mode;
        this.style = style;
        this.hashed = hashed;
        while (messages.size() < length) {
            // Neighbouring changes may have the same time, or times out of order.
            time = time.plus(Duration.ofMinutes(30L * random.nextInt(-1, 4)));
            step();
        }
    }

    /** The columns of the modelled rows. */
    List<String> columns() {
        Stream<String> added = switch (mode) {
            case MIRROR -> Stream.of();
            case SOFT_DELETE -> Stream.of("_deleted", "_deleted_at");
            case LOG -> Stream.of("_op", "_time", "_topic", "_partition", "_offset", "_row");
        };
        return Stream.concat(Stream.of("id", "region", "n", "body"), added).toList();
    }

    private void step() {
        if (mode == Mode.LOG && !source.isEmpty() && random.nextInt(40) == 0) {
            source.clear();
            log('t', null, 0);
            send(null, style.isCanal() ? canal("TRUNCATE", "null", "null") : debezium('t', null, null));
            return;
        }
        // A statement has up to three rows, which must find keys that are taken, or free.
        String possible = source.size() < 3 ? "c" : source.size() > KEYS - 4 ? "uud" : "ccuuud";
        char op = possible.charAt(random.nextInt(possible.length()));
        if (style.isCanal()) {
            sendCanal(op);
        } else {
            sendPostgres(change(op));
        }
    }

    /** Changes one row of the source. */
    private Change change(char op) {
        Item before = op == 'c' ? null : List.copyOf(source.values()).get(random.nextInt(source.size()));
        Item after = new Item(freeId(), "r" + random.nextInt(3), random.nextLong(1000), "b" + random.nextInt(1000));
        if (op == 'u') {
            after = new Item(
                    random.nextInt(4) == 0 ? after.id : before.id,
                    random.nextBoolean() ? after.region : before.region,
                    random.nextInt(4) == 0 ? null : after.n,
                    random.nextBoolean() ? after.body : before.body);
        }
        if (before != null) {
            source.remove(before.id);
        }
        if (op == 'd') {
            return new Change(before, null);
        }
        source.put(after.id, after);
        return new Change(before, after);
    }

    private long freeId() {
        return random.longs(0, KEYS)
                .filter(id -> !source.containsKey(id))
                .findFirst()
                .orElseThrow();
    }

    /** Canal sends a statement's rows together, and in `old` only the columns that changed. */
    private void sendCanal(char op) {
        List<String> data = new ArrayList<>();
        List<String> old = new ArrayList<>();
        for (int row = 0, rows = random.nextInt(1, 4); row < rows; row++) {
            Change change = change(op);
            Item shown = op == 'd' ? change.before : change.after;
            data.add(json(fields(shown)));
            if (op == 'u') {
                Map<String, Object> changed = fields(change.before);
                changed.entrySet().removeAll(fields(shown).entrySet());
                old.add(json(changed));
            }
            apply(op, change, shown, row);
        }
        String type = op == 'c' ? "INSERT" : op == 'u' ? "UPDATE" : "DELETE";
        send(null, canal(type, data.toString(), op == 'u' ? old.toString() : "null"));
    }

    /** Debezium sends a key change as a delete and an insert, and a placeholder for a `body` that is as it was. */
    private void sendPostgres(Change change) {
        Item before = change.before;
        Item after = change.after;
        boolean full = style.isMoving();
        boolean toasted = before != null && after != null && Objects.equals(before.body, after.body);
        if (before != null && after != null && before.id == after.id) {
            apply('u', change, toasted && !full ? after.withBody(null) : after, 0);
            send(after, debezium('u', full ? before : null, toasted ? after.withBody(PLACEHOLDER) : after));
            return;
        }
        if (before != null) {
            apply('d', new Change(before, null), full ? before : new Item(before.id, null, null, null), 0);
            send(before, debezium('d', full ? before : new Item(before.id, "", 0L, ""), null));
            send(before, null);
        }
        if (after != null) {
            boolean lost = toasted && !full;
            Item known = lost ? after.withBody(null) : after;
            char op = messages.size() < 3 ? 'r' : 'c';
            source.put(known.id, known);
            apply(op, new Change(null, known), known, 0);
            send(after, debezium(op, null, lost ? after.withBody(PLACEHOLDER) : after));
        }
    }

    /** The model of the three modes. A log has the values that the message {@code shows}. */
    private void apply(char op, Change change, Item shows, int row) {
        if (mode == Mode.LOG) {
            log(op, shows, row);
            return;
        }
        if (change.before != null) {
            table.remove(keyOf(change.before));
            if (mode == Mode.SOFT_DELETE && (change.after == null || change.after.id != change.before.id)) {
                table.put(keyOf(change.before), rowOf(change.before, true, time));
            }
        }
        if (change.after != null) {
            table.put(
                    keyOf(change.after), mode == Mode.MIRROR ? rowOf(change.after) : rowOf(change.after, false, null));
        }
    }

    private void log(char op, Item shows, int row) {
        long offset = messages.size();
        table.put(List.of(offset, row), rowOf(shows, String.valueOf(op), time, Lake.TOPIC, 3, offset, row));
    }

    private List<Object> keyOf(Item item) {
        return style.isMoving() ? List.of(item.id, item.region) : List.of(item.id);
    }

    private List<Object> rowOf(Item item, Object... added) {
        Object[] own = item == null
                ? new Object[4]
                : new Object[] {hashed ? Entries.hashes("" + item.id) : item.id, item.region, item.n, item.body};
        return Stream.concat(Arrays.stream(own), Arrays.stream(added)).toList();
    }

    private void send(Item key, String value) {
        messages.add(new Sent(key == null ? null : "{'id':" + key.id + "}", value, List.copyOf(table.values())));
    }

    private String debezium(char op, Item before, Item after) {
        Function<Item, String> image = item -> item == null ? "null" : json(fields(item));
        return "{'before':%s,'after':%s,'source':{'connector':'postgresql','ts_ms':%s},'op':'%s','ts_ms':1}"
                .formatted(image.apply(before), image.apply(after), time.toEpochMilli(), op);
    }

    private String canal(String type, String data, String old) {
        return """
                {'database':'shop','table':'t','type':'%s','es':%s,'ts':1,'pkNames':['id'],'data':%s,'old':%s,
                 'mysqlType':{'id':'bigint','region':'char(2)','n':'bigint','body':'text'}}""".formatted(type, time.toEpochMilli(), data, old);
    }

    private static Map<String, Object> fields(Item item) {
        Map<String, Object> fields = new TreeMap<>();
        fields.put("id", item.id);
        fields.put("region", item.region);
        fields.put("n", item.n);
        fields.put("body", item.body);
        return fields;
    }

    private String json(Map<String, Object> fields) {
        return fields.entrySet().stream()
                .map(field -> {
                    Object value = field.getValue();
                    boolean quoted = value instanceof String || (value != null && style.isCanal());
                    return (quoted ? "'%s':'%s'" : "'%s':%s").formatted(field.getKey(), value);
                })
                .collect(Collectors.joining(",", "{", "}"));
    }
}
