package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.value.Binding;
import io.varve.connectors.internal.decode.value.Hasher;
import io.varve.error.InvalidInputException;
import io.varve.internal.change.Conversions;
import io.varve.internal.change.Migration;
import io.varve.internal.log.Alterations;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.TableRules;
import io.varve.internal.storage.Storage;
import io.varve.schema.Alteration;
import io.varve.schema.Column;
import io.varve.schema.DataType;
import io.varve.schema.Partition;
import io.varve.schema.Schema;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a table that exists into line with the settings that a job has for it, or refuses the one that cannot be applied. */
public final class SettingsCheck {
    private static final Logger LOG = LoggerFactory.getLogger(SettingsCheck.class);

    private final Snapshot base;
    private final Schema schema;
    private final String location;
    private final TableRules rules;
    private final List<Alteration> alterations = new ArrayList<>();
    private final List<Notice> notices = new ArrayList<>();

    private SettingsCheck(Snapshot base, String location, TableRules rules) {
        this.base = base;
        this.location = location;
        this.rules = rules;
        schema = base.schema();
    }

    /** Commits whatever the settings change, and returns the newest snapshot. */
    public static Snapshot apply(Log log, TableSettings given, DecoderSettings job) {
        return Alterations.apply(log, base -> {
                    TableRules rules = given.over(base.rules(), base.schemas(), secretCheck(job));
                    requireSecret(rules, job, log.storage());
                    SettingsCheck check = new SettingsCheck(base, log.storage().location(), rules);
                    check.layout(given.layout());
                    check.mode();
                    check.columns(given);
                    return new Alterations.Revision(check.alterations, rules, check.notices);
                })
                .snapshot();
    }

    static String secretCheck(DecoderSettings job) {
        String secret = job.hashSecret();
        return secret == null ? "" : Hasher.checkOf(secret);
    }

    static void requireSecret(TableRules rules, DecoderSettings job, Storage table) {
        if (!rules.hashed().isEmpty() && job.hashSecret() == null) {
            throw new InvalidInputException(
                    "%s hashes the columns %s, so its messages can be read only with its `hash-secret`. Give that in --config."
                            .formatted(table.location(), rules.hashed()));
        }
        if (!rules.hashed().isEmpty() && !rules.secretCheck().equals(secretCheck(job))) {
            throw new InvalidInputException(
                    ("The `hash-secret` is not the one that %s was hashed with, so equal values would"
                                    + " get different hashes. Give the old secret; or, to change it, drop the table and fill it again.")
                            .formatted(table.location()));
        }
    }

    private void layout(TableSettings.Layout given) {
        List<Column> key = schema.key().stream()
                .filter(column -> !rules.movingKey().contains(column.feedName()))
                .toList();
        requireSame(
                "key",
                given.key() == null || areNamed(key, given.key()),
                key.stream().map(Column::name).toList());
        requireSame("buckets", given.buckets() == null || given.buckets() == base.bucketCount(), base.bucketCount());
        List<Column> order = schema.orderBy().stream().toList();
        if (given.orderBy() != null && !areNamed(order, List.of(given.orderBy()))) {
            throw new InvalidInputException(
                    "The setting `order-by` cannot be applied to %s, where it is %s. Change the setting to that, or change the table with `varve alter --order-by`."
                            .formatted(
                                    location, order.stream().map(Column::name).toList()));
        }
        Function<Function<Column, String>, List<Partition>> partitions = name -> base.partitions().stream()
                .map(level ->
                        new Partition(level.transform(), name.apply(schema.column(level.columnId())), level.width()))
                .toList();
        List<Partition> wanted = given.partitions();
        requireSame(
                "partition-by",
                wanted == null
                        || wanted.equals(partitions.apply(Column::name))
                        || wanted.equals(partitions.apply(Column::feedName)),
                partitions.apply(Column::name));
        given.options().forEach((name, value) -> {
            if (!value.equalsIgnoreCase(base.options().effective(base.layout()).get(name))) {
                requireSame(
                        "table-type",
                        !name.equals("table-type"),
                        base.options().effective().getOrDefault(name, ""));
                alterations.add(new Alteration.SetOption(name, value));
            }
        });
    }

    private static boolean areNamed(List<Column> columns, List<String> names) {
        return columns.size() == names.size()
                && columns.stream().allMatch(column -> names.stream().anyMatch(name -> Binding.isNamed(column, name)));
    }

    private void mode() {
        TableRules.Mode stored = base.rules().mode();
        if (rules.mode() != stored) {
            requireSame(
                    "mode",
                    stored == TableRules.Mode.MIRROR && rules.mode() == TableRules.Mode.SOFT_DELETE && !hasRows(),
                    stored);
            ModeColumns.of(rules.mode()).forEach(column -> alterations.add(new Alteration.Add(column)));
        }
    }

    private void requireSame(String setting, boolean same, Object stored) {
        if (!same) {
            throw new InvalidInputException(
                    ("The setting `%s` cannot be applied to %s, where it is %s and was fixed when the"
                                    + " table was made. Change the setting to that; or drop the table, and the job fills it again.")
                            .formatted(setting, location, stored));
        }
    }

    private boolean hasRows() {
        return base.buckets().values().stream().anyMatch(files -> !files.all().isEmpty());
    }

    private void columns(TableSettings given) {
        for (Column column : schema.columns()) {
            String field = column.feedName();
            if (column.origin() == Column.Origin.METADATA) {
                continue;
            }
            if (!rules.admits(field)) {
                drop(column);
            } else if (rules.hashes(field) != base.rules().hashes(field)) {
                require(
                        !hasRows(),
                        column,
                        "hash-columns",
                        "would hold both hashes and plain values. Drop it with `varve alter` first, or drop the table to fill it again");
                require(column.type().equals(DataType.STRING), column, "hash-columns", "must be STRING to hold hashes");
            } else if (given.types() != null) {
                DataType declared = rules.typeOf(field, column.type());
                if (!declared.toString().equals(column.type().toString())) {
                    require(
                            Conversions.isPossible(column.type(), declared)
                                    && Conversions.isLossless(column.type(), declared)
                                    && !Migration.reorders(schema, column, declared),
                            column,
                            "types",
                            "is %s, which does not widen to %s. Declare the type that it has; or convert it with `varve alter --retype`, which checks that no value is lost"
                                    .formatted(column.type(), declared));
                    alterations.add(new Alteration.Retype(column.name(), declared));
                }
            }
        }
        // A column that was dropped so that its hashing could change comes back under the new rule.
        for (String field : schema.ignoredFeedNames()) {
            if (rules.hashes(field) != base.rules().hashes(field)
                    && rules.admits(field)
                    && schema.find(field).isEmpty()) {
                alterations.add(new Alteration.Add(Column.of(field, rules.typeOf(field, DataType.STRING))));
            }
        }
    }

    private void drop(Column column) {
        boolean needed =
                schema.keyIds().contains(column.id()) || schema.orderColumns().contains(column);
        require(
                !needed,
                column,
                rules.columns().isEmpty() ? "exclude-columns" : "columns",
                "is part of the key or orders the changes, so it cannot be left out");
        Set<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        base.schemas().forEach(old -> old.columns().forEach(had -> known.addAll(List.of(had.name(), had.feedName()))));
        for (String name : rules.columns()) {
            // A drop cannot be undone, so a slip in the list must not cause one.
            require(
                    known.contains(name),
                    column,
                    "columns",
                    "would be dropped, while the list names `%s`, which the table has never had. If that is no slip, drop the column with `varve alter` first"
                            .formatted(name));
        }
        LOG.warn("Column `{}` of {} is dropped, since the table's settings leave it out.", column.name(), location);
        alterations.add(new Alteration.Drop(column.name()));
        if (base.version() > 0) {
            notices.add(Notice.of(
                    "excluded-column",
                    1,
                    Instant.now(),
                    "Column `%s` was dropped, since the table's settings now leave it out.".formatted(column.name()),
                    "Its values are still in the table's files, history and rejects. To remove them, follow \"Erasing\" in"
                            + " the manual, which begins with `varve compact --rewrite`."));
        }
    }

    private void require(boolean holds, Column column, String setting, String obstacle) {
        if (!holds) {
            throw new InvalidInputException("The setting `%s` cannot be applied to %s: column `%s` %s."
                    .formatted(setting, location, column.name(), obstacle));
        }
    }
}
