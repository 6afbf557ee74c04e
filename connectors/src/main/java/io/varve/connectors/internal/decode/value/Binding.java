package io.varve.connectors.internal.decode.value;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Fields;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Pairs columns with the cells of one row image, under one schema of the feed. A column takes the field that has its
 * feed name. Failing that it takes, in any letter case, one that has this name, or else its present name, or else a
 * name that it had in between. A field goes to no column if two have an equal claim to it. The field of a dropped
 * column is passed over, unless another column was renamed to it.
 */
public final class Binding {
    private static final int NO_COLUMN = -1;

    /** Why a column answers to a name, with the strongest reason first. */
    private enum Reason {
        FEED_NAME,
        PRESENT_NAME,
        FORMER_NAME
    }

    private record Claim(int column, Reason reason) {
        static final Claim NONE = new Claim(NO_COLUMN, Reason.FORMER_NAME);

        Claim against(Claim other) {
            if (reason != other.reason) {
                return reason.compareTo(other.reason) < 0 ? this : other;
            }
            return column == other.column ? this : new Claim(NO_COLUMN, reason);
        }
    }

    private final Fields fields;
    private final List<Column> columns;
    private final Set<String> ignored;
    private final Site site;
    private final Map<String, Claim> byLooseName = new HashMap<>();
    private final Cell[] cells;
    private final Converter[] converters;

    /** The cells of names that no column has exactly, each with the column that answers to it, if any. */
    private Cell[] strays = new Cell[0];

    private int[] strayColumns = new int[0];
    private boolean[] strayDropped = new boolean[0];

    /** Whether a stray went to a column, or needs none. */
    private boolean[] placed = new boolean[0];

    private int fieldsVersion = -1;

    /** Binds a table's own columns. Those that come from metadata wait for {@link #fill}. */
    public Binding(Input input, Fields fields, List<Column> columns, FeedType feed, Set<String> ignored, Rules rules) {
        this(fields, columns, feed, ignored, new Site(input, rules, List.of(), new ArrayList<>()));
    }

    Binding(Fields fields, List<Column> columns, FeedType feed, Set<String> ignored, Site site) {
        this.fields = fields;
        this.columns = columns;
        Set<String> exact = columns.stream()
                .filter(column -> column.origin() == Column.Origin.ROW)
                .map(Column::feedName)
                .collect(Collectors.toSet());
        this.ignored = ignored.stream()
                .filter(name -> !exact.contains(name))
                .map(Binding::loose)
                .collect(Collectors.toSet());
        this.site = site;
        cells = new Cell[columns.size()];
        converters = new Converter[columns.size()];
        String[] names = new String[columns.size()];
        for (int i = 0; i < names.length; i++) {
            Column column = columns.get(i);
            names[i] = column.feedName();
            if (column.origin() == Column.Origin.ROW) {
                claimNames(i);
            }
        }
        List<String> others = feed.children().keySet().stream()
                .filter(name -> !exact.contains(name) && site.table().admits(name))
                .toList();
        for (String name : others.stream()
                .sorted(Comparator.comparing(other -> claim(other).reason()))
                .toList()) {
            int index = claim(name).column();
            if (index != NO_COLUMN && !feed.children().containsKey(names[index])) {
                names[index] = name;
            }
        }
        Set<String> taken = takenNames();
        for (String name : others) {
            int index = claim(name).column();
            if (!this.ignored.contains(loose(name)) && (index == NO_COLUMN || !names[index].equals(name))) {
                site.growth().add(addition(name, site.rules().columnType(feed.child(name)), taken));
            }
        }
        for (int i = 0; i < names.length; i++) {
            boolean own =
                    columns.get(i).origin() == Column.Origin.ROW && site.table().admits(names[i]);
            cells[i] = own ? fields.cell(names[i]) : new Cell(site.input());
            converters[i] = new Converter(columns.get(i), own ? feed.child(names[i]) : FeedType.UNKNOWN, site);
        }
    }

    private void claimNames(int index) {
        Column column = columns.get(index);
        BiConsumer<String, Reason> claim =
                (name, reason) -> byLooseName.merge(loose(name), new Claim(index, reason), Claim::against);
        if (!ignored.contains(loose(column.feedName()))) {
            claim.accept(column.feedName(), Reason.FEED_NAME);
        }
        if (!ignored.contains(loose(column.name()))) {
            claim.accept(column.name(), Reason.PRESENT_NAME);
        }
        site.rules().renames().forEach((name, id) -> {
            if (id == column.id()) {
                claim.accept(name, name.equals(column.name()) ? Reason.PRESENT_NAME : Reason.FORMER_NAME);
            }
        });
    }

    private Claim claim(String field) {
        Claim claim = byLooseName.getOrDefault(loose(field), Claim.NONE);
        boolean wouldShow = claim.column != NO_COLUMN
                && site.table().hashes(field)
                && !site.table().hashes(columns.get(claim.column).feedName());
        return wouldShow ? Claim.NONE : claim;
    }

    /** What the feed's schema has and the table's lacks. */
    public List<Alteration> growth() {
        return site.rules().growing() ? site.growth() : List.of();
    }

    /** Has a column filled from elsewhere than the row. */
    public void fill(int index, Cell cell, FeedType feed) {
        cells[index] = cell;
        converters[index] = new Converter(columns.get(index), feed, site);
    }

    public Cell cell(int index) {
        return cells[index];
    }

    public Converter converter(int index) {
        return converters[index];
    }

    /** After a scan, copies loosely named fields to their columns. Returns whether any value is left without one. */
    public boolean resolve() {
        if (fieldsVersion != fields.version()) {
            findStrays();
        }
        boolean left = false;
        for (int i = 0; i < strays.length; i++) {
            Cell stray = strays[i];
            if (stray.isPresent()) {
                int index = strayColumns[i];
                boolean fills = index != NO_COLUMN && !cells[index].isPresent();
                if (fills) {
                    fields.fill(cells[index], stray);
                }
                placed[i] = fills || strayDropped[i];
                left |= !placed[i] && stray.hasValue();
            }
        }
        return left;
    }

    /** Resolves, and throws {@link Outgrown} if a value is left without a column and the rules want that known. */
    public void resolveOrGrow() {
        if (resolve() && site.rules().growing()) {
            Set<String> taken = takenNames();
            List<Alteration> additions = new ArrayList<>();
            for (int i = 0; i < strays.length; i++) {
                if (strays[i].hasValue() && !placed[i]) {
                    additions.add(addition(strays[i].name(), FeedType.infer(strays[i]), taken));
                }
            }
            throw new Outgrown(additions);
        }
    }

    private void findStrays() {
        Set<Cell> bound = new HashSet<>(List.of(cells));
        strays = fields.all().stream()
                .filter(cell -> !bound.contains(cell) && site.table().admits(cell.name()))
                .filter(cell -> !ignored.contains(loose(cell.name()))
                        || claim(cell.name()).column() != NO_COLUMN)
                .sorted(Comparator.comparing(cell -> claim(cell.name()).reason()))
                .toArray(Cell[]::new);
        strayColumns = new int[strays.length];
        strayDropped = new boolean[strays.length];
        placed = new boolean[strays.length];
        for (int i = 0; i < strays.length; i++) {
            strayColumns[i] = claim(strays[i].name()).column();
            strayDropped[i] = ignored.contains(loose(strays[i].name()));
        }
        fieldsVersion = fields.version();
    }

    private Set<String> takenNames() {
        return columns.stream().map(Column::name).collect(Collectors.toCollection(HashSet::new));
    }

    /** A renamed column or a metadata column may have the field's name already. */
    private Alteration addition(String field, DataType type, Set<String> taken) {
        String name = field;
        for (int suffix = 2; !taken.add(name); suffix++) {
            name = field + "_" + suffix;
        }
        return new Alteration.Add(
                site.path(),
                FeedType.column(field, site.table().typeOf(field, type)).withName(name));
    }

    /** Whether a name is a column's own or that of its field in the feed, in any letter case. */
    public static boolean isNamed(Column column, String name) {
        return name.equalsIgnoreCase(column.feedName()) || name.equalsIgnoreCase(column.name());
    }

    private static String loose(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
