package io.varve.internal.log;

import static java.util.Objects.requireNonNullElse;

import io.varve.error.UnsupportedFeatureException;
import io.varve.internal.encoding.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The features that this release knows. A table's {@link Layout} names only those that the table has used. */
enum Feature {
    FORMAT_1(Need.READ),
    /** Leader epochs and times beside the offsets. */
    BOOKMARKS(Need.NOTHING),
    /** Notices and stops. */
    ALERTS(Need.NOTHING),
    /** The version from which writes wait for an audit. */
    AUDIT(Need.NOTHING),
    /** The writes of a warehouse job are marked, so that readers can tell which wait for a warehouse snapshot. */
    WAREHOUSE_SNAPSHOTS(Need.NOTHING),
    /** With no age set, major compactions wait until they pay. The tables of release 0.1.0 keep their ten minutes. */
    AUTO_COMPACTION(Need.NOTHING),
    /** A topic's mark lists its source tables. A writer that did not extend the list would make it false. */
    COVERAGE(Need.WRITE),
    /** A table's own rules. A job that did not know them would store what they keep out. */
    RULES(Need.WRITE),
    /** The live Iceberg view. An expiry that did not know it would delete the files that it names, and keep its own. */
    LIVE_VIEW(Need.WRITE),
    /** Truncates and snapshots beside the offsets. A job that did not know them would never apply them. */
    EVENTS(Need.WRITE),
    /** Some columns hold an ENUM's labels. A job that did not know that would store positions among them. */
    ENUM_LABELS(Need.WRITE),
    /** The rules say which shards have fed the table. */
    SHARD(Need.NOTHING),
    /** The table got its order by an alteration. A reader that did not know it would reorder the changes before that. */
    EARLIER_ORDERS(Need.READ),
    /** Columns that were converted, filled or joined. A reader that did not know would misread the older files. */
    CONVERSIONS(Need.READ),
    /** Where the columns' types came from, and the defaults that a table was made with. */
    TYPE_SOURCES(Need.NOTHING),
    /** A Glue table follows the view. A program that did not know would leave it naming files that have expired. */
    GLUE(Need.WRITE),
    /** Empty buckets that the table no longer lists. A program that does not know goes on listing them. */
    FORGOTTEN_BUCKETS(Need.NOTHING),
    /** Reject files that hold the rejects of several commits. A program that does not know takes all for the first's. */
    MERGED_REJECTS(Need.NOTHING),
    /** The table's files are being deleted. */
    DROPPED(Need.WRITE);

    /** What a program cannot do without knowing a feature. */
    private enum Need {
        READ,
        WRITE,
        NOTHING
    }

    private final Need need;

    Feature(Need need) {
        this.need = need;
    }

    String label() {
        return Words.of(this);
    }

    private boolean isUsedBy(Edit edit) {
        return switch (this) {
            case FORMAT_1, DROPPED -> false;
            case BOOKMARKS ->
                edit.topics().stream().anyMatch(topic -> !topic.bookmarks().isEmpty())
                        || edit.positions().values().stream()
                                .anyMatch(topic -> !topic.bookmarks().isEmpty());
            case ALERTS -> edit.alerts() != null || !edit.notices().isEmpty();
            case AUDIT -> edit.streams().containsKey(Snapshot.AUDIT_STREAM);
            case WAREHOUSE_SNAPSHOTS -> edit.streams().containsKey(Snapshot.WAREHOUSE_STREAM);
            case LIVE_VIEW -> edit.options() != null && edit.options().icebergView() == ViewMode.LIVE;
            case GLUE -> edit.options() != null && edit.options().glue().isPresent();
            case EVENTS -> edit.topics().stream().anyMatch(topic -> topic.events() != null);
            case AUTO_COMPACTION -> edit.kind() == Edit.Kind.CREATE;
            case EARLIER_ORDERS ->
                edit.schemas().stream()
                        .anyMatch(schema -> !schema.earlierOrders().isEmpty());
            case CONVERSIONS ->
                edit.schemas().stream()
                        .anyMatch(
                                schema -> schema.id() > 0 && schema.provenance().changesRows());
            case TYPE_SOURCES ->
                edit.schemas().stream()
                        .anyMatch(schema -> !schema.provenance().inferred().isEmpty()
                                || !schema.provenance().fromFeed().isEmpty());
            case FORGOTTEN_BUCKETS -> !edit.forgotten().isEmpty();
            case MERGED_REJECTS ->
                edit.kind() == Edit.Kind.COMPACT
                        && edit.added().stream().anyMatch(file -> file.kind() == DataFile.Kind.REJECT);
            case RULES -> edit.rules() != null;
            case ENUM_LABELS ->
                edit.rules() != null && !edit.rules().findings().labelled().isEmpty();
            case SHARD ->
                edit.rules() != null && !edit.rules().findings().shard().isEmpty();
            case COVERAGE -> edit.positions().values().stream().anyMatch(topic -> topic.coverage() != null);
        };
    }

    /** The edit, with a new layout if it is the first to use some feature. */
    static Edit stamp(Snapshot base, Edit edit) {
        Layout before = requireNonNullElse(edit.layout(), base.layout());
        Layout after = before;
        for (Feature feature : values()) {
            after = feature.isUsedBy(edit) ? feature.stamp(after) : after;
        }
        return after.equals(before) ? edit : edit.withLayout(after);
    }

    Layout stamp(Layout layout) {
        return new Layout(
                layout.tableId(),
                layout.partitions(),
                layout.bucketCount(),
                addedIf(need == Need.READ, layout.readerFeatures()),
                addedIf(need != Need.NOTHING, layout.writerFeatures()),
                addedIf(need == Need.NOTHING, layout.optionalFeatures()));
    }

    private List<String> addedIf(boolean wanted, List<String> labels) {
        return wanted
                ? Stream.concat(labels.stream(), Stream.of(label())).distinct().toList()
                : labels;
    }

    static void requireKnown(List<String> stamped, String action, String location) {
        List<String> unknown = new ArrayList<>(stamped);
        unknown.removeAll(Stream.of(values()).map(Feature::label).toList());
        if (!unknown.isEmpty()) {
            throw new UnsupportedFeatureException(
                    "To %s %s a program must know the feature %s, and this release of Varve does not. Upgrade Varve."
                            .formatted(action, location, String.join(", ", unknown)));
        }
    }
}
