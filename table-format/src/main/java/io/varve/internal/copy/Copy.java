package io.varve.internal.copy;

import io.varve.error.InvalidInputException;
import io.varve.error.TableNotFoundException;
import io.varve.internal.history.Versions;
import io.varve.internal.log.Log;
import io.varve.internal.storage.Storage;
import io.varve.internal.warehouse.Warehouse;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Copies a table, or each table of a warehouse, in rounds. A round inspects every target before it writes anything, pins
 * the versions, has the workers send all files, and then writes the logs. Pins last until {@link #close}, so that a
 * later round can send every commit since the one before.
 */
public final class Copy implements AutoCloseable {
    private static final List<String> ONE_TABLE = List.of("");
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");

    private final Storage source;
    private final Storage target;
    private final CopyOptions options;
    private final Map<String, TableCopy> tables = new ConcurrentHashMap<>();
    private final ScheduledExecutorService heartbeat = Executors.newSingleThreadScheduledExecutor();

    public Copy(Storage source, Storage target, CopyOptions options) {
        this.source = source;
        this.target = target;
        Set<String> said = ConcurrentHashMap.newKeySet();
        Consumer<String> once = warning -> {
            if (said.add(warning)) {
                options.warnings().accept(warning);
            }
        };
        this.options = new CopyOptions(options.asOf(), options.preserve(), once);
        long seconds = Pin.RENEWAL.toSeconds();
        var unused = heartbeat.scheduleWithFixedDelay(
                () -> tables.values().forEach(table -> table.pin().renew()), seconds, seconds, TimeUnit.SECONDS);
    }

    /** What {@link #round} would do. Writes nothing anywhere. */
    public CopyReport dryRun() {
        try {
            List<CopyReport.Table> planned = new ArrayList<>();
            for (TableCopy table : inspect(names())) {
                planned.add(table.dryRun());
            }
            return new CopyReport(planned, List.of(), Duration.ZERO);
        } catch (IOException failure) {
            throw target.failure("plan a copy of " + source.location(), failure);
        }
    }

    /** Brings the target up to the wanted version. After any failure it is whole, and a new round goes on from there. */
    public CopyReport round(Workers workers) throws InterruptedException {
        try {
            while (true) {
                List<TableCopy> begun = new ArrayList<>();
                List<Transfer> transfers = begin(begun);
                List<Workers.Shift> shifts;
                try {
                    shifts = transfers.isEmpty() ? List.of() : workers.run(transfers);
                } catch (RuntimeException failure) {
                    if (begun.stream().anyMatch(TableCopy::isStale)) {
                        continue;
                    }
                    throw failure;
                }
                return finish(begun, shifts);
            }
        } catch (IOException failure) {
            throw target.failure("make a copy of " + source.location(), failure);
        }
    }

    private List<Transfer> begin(List<TableCopy> begun) throws IOException {
        List<String> names = names();
        begun.addAll(inspect(names));
        List<Transfer> transfers = new ArrayList<>();
        for (TableCopy table : begun) {
            transfers.addAll(table.begin());
        }
        if (!names.equals(ONE_TABLE)) {
            // A table that was made meanwhile may have messages that a topic's mark has passed.
            List<String> late = new ArrayList<>(names());
            late.removeIf(name -> names.contains(name) || Warehouse.isMark(name));
            for (TableCopy table : inspect(late)) {
                begun.add(table);
                transfers.addAll(table.begin());
            }
            new Warehouse(source).claims().copyTo(target);
        }
        transfers.sort(Transfer.LARGEST_FIRST);
        return transfers;
    }

    /** Writes the logs in the opposite order to that in which their versions were chosen. */
    private static CopyReport finish(List<TableCopy> begun, List<Workers.Shift> shifts) throws IOException {
        long since = System.nanoTime();
        List<CopyReport.Table> done = new ArrayList<>();
        for (int i = begun.size() - 1; i >= 0; i--) {
            done.add(0, begun.get(i).finish());
        }
        long start = shifts.stream().mapToLong(Workers.Shift::startMillis).min().orElse(0);
        long end = shifts.stream().mapToLong(Workers.Shift::endMillis).max().orElse(0);
        return new CopyReport(done, shifts, Duration.ofMillis(end - start).plusNanos(System.nanoTime() - since));
    }

    /** The paths of the tables to copy, in the order in which their versions are to be chosen. */
    private List<String> names() throws IOException {
        Replica.requireApart(source, target);
        if (tables.containsKey("") || (tables.isEmpty() && Log.exists(source))) {
            return ONE_TABLE;
        }
        List<String> skipped = new ArrayList<>();
        List<String> names = WarehouseContents.tables(source, tables.keySet(), skipped::add);
        if (names.isEmpty()) {
            throw new TableNotFoundException(source.location());
        }
        WarehouseContents.requireOwn(target, names);
        skipped.forEach(name -> options.warnings().accept(source.nameOf(name) + " is not a table, and is not copied."));
        String asOf = options.asOf();
        return asOf == null ? names : existingAt(asOf, names);
    }

    private List<String> existingAt(String time, List<String> names) {
        if (!DATE.matcher(time.strip()).lookingAt()) {
            throw new InvalidInputException(
                    "Each table of the warehouse %s has versions and tags of its own. Give --as-of a time, or copy one table."
                            .formatted(source.location()));
        }
        List<String> existing = new ArrayList<>();
        List<InvalidInputException> younger = new ArrayList<>();
        for (String name : names) {
            try {
                Versions.resolve(table(name).source(), time);
                existing.add(name);
            } catch (InvalidInputException madeLater) {
                younger.add(madeLater);
            }
        }
        if (existing.isEmpty()) {
            throw younger.get(0);
        }
        younger.forEach(reason -> options.warnings().accept(reason.getMessage() + " It is not copied."));
        return existing;
    }

    private List<TableCopy> inspect(List<String> names) throws IOException {
        List<TableCopy> inspected = names.stream().map(this::table).toList();
        for (TableCopy table : inspected) {
            table.inspect();
        }
        return inspected;
    }

    private TableCopy table(String name) {
        return tables.computeIfAbsent(
                name, unused -> new TableCopy(name, Log.open(source.child(name)), target.child(name), options));
    }

    /** Releases the pins. */
    @Override
    public void close() {
        heartbeat.shutdownNow();
        tables.values().forEach(table -> table.pin().release());
    }
}
