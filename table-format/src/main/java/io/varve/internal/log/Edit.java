package io.varve.internal.log;

import io.varve.internal.change.Bucket;
import io.varve.schema.Schema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a commit does to the table.
 *
 * @param folded the new folded-through version of some buckets
 * @param forgotten buckets with no files, which the table no longer lists
 * @param messages the Kafka messages that it consumed for this table
 * @param topics offsets that move on
 * @param positions topics whose position is replaced; one with no offsets is forgotten
 * @param streams for writers that are not fed by Kafka, the sequence number that each has reached
 * @param notices notices to add to those of the same kinds
 * @param alerts replaces all the notices and stops
 */
public record Edit(
        Kind kind,
        List<DataFile> added,
        List<DataFile> removed,
        Map<Bucket, Long> folded,
        List<Bucket> forgotten,
        @Nullable Layout layout,
        List<Schema> schemas,
        @Nullable TableOptions options,
        @Nullable Horizon horizon,
        String jobId,
        long messages,
        List<TopicProgress> topics,
        Map<String, TopicPosition> positions,
        Map<String, Long> streams,
        List<Notice> notices,
        @Nullable Alerts alerts,
        @Nullable TableRules rules) {
    /** Why a commit was made. */
    public enum Kind {
        CREATE,
        WRITE,
        OVERWRITE,
        COMPACT,
        ALTER,
        RESTORE,
        EXPIRE,
        OFFSETS;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static Builder of(Kind kind) {
        return new Builder(kind);
    }

    Edit withLayout(Layout other) {
        return new Edit(
                kind, added, removed, folded, forgotten, other, schemas, options, horizon, jobId, messages, topics,
                positions, streams, notices, alerts, rules);
    }

    /** Gathers the parts of an edit, all of which are optional. */
    public static final class Builder {
        private final Kind kind;
        private final List<DataFile> added = new ArrayList<>();
        private final List<DataFile> removed = new ArrayList<>();
        private final Map<Bucket, Long> folded = new TreeMap<>();
        private final List<Bucket> forgotten = new ArrayList<>();
        private final List<Schema> schemas = new ArrayList<>();
        private final Map<String, TopicPosition> positions = new TreeMap<>();
        private final Map<String, Long> streams = new LinkedHashMap<>();
        private final List<Notice> notices = new ArrayList<>();
        private @Nullable Alerts alerts;
        private @Nullable TableRules rules;
        private @Nullable Layout layout;
        private @Nullable TableOptions options;
        private @Nullable Horizon horizon;
        private String jobId = "";
        private long messages;
        private List<TopicProgress> topics = List.of();

        private Builder(Kind kind) {
            this.kind = kind;
        }

        public Builder add(Collection<DataFile> files) {
            added.addAll(files);
            return this;
        }

        public Builder remove(Collection<DataFile> files) {
            removed.addAll(files);
            return this;
        }

        public Builder fold(Bucket bucket, long through) {
            folded.put(bucket, through);
            return this;
        }

        public Builder forget(Collection<Bucket> buckets) {
            forgotten.addAll(buckets);
            return this;
        }

        public Builder layout(Layout value) {
            layout = value;
            return this;
        }

        public Builder schema(Schema schema) {
            schemas.add(schema);
            return this;
        }

        public Builder options(TableOptions value) {
            options = value;
            return this;
        }

        public Builder horizon(Horizon value) {
            horizon = value;
            return this;
        }

        /**
         * Says that the commit changes the rows of {@code base} other than by adding deltas. That voids the compactions, and the
         * writes that read rows, which began before it.
         */
        public Builder replacingRowsOf(Snapshot base) {
            return horizon(new Horizon(base.floor(), base.horizon().fence(), base.version() + 1));
        }

        public Builder consumed(String job, long count, List<TopicProgress> progress) {
            jobId = job;
            messages = count;
            topics = List.copyOf(progress);
            return this;
        }

        public Builder position(String topic, TopicPosition position) {
            positions.put(topic, position);
            return this;
        }

        public Builder stream(String streamId, long sequence) {
            streams.put(streamId, sequence);
            return this;
        }

        public Builder notice(Notice notice) {
            notices.add(notice);
            return this;
        }

        public Builder alerts(Alerts value) {
            alerts = value;
            return this;
        }

        public Builder rules(TableRules value) {
            rules = value;
            return this;
        }

        public Edit build() {
            return new Edit(
                    kind,
                    List.copyOf(added),
                    List.copyOf(removed),
                    Collections.unmodifiableMap(folded),
                    List.copyOf(forgotten),
                    layout,
                    List.copyOf(schemas),
                    options,
                    horizon,
                    jobId,
                    messages,
                    topics,
                    Collections.unmodifiableMap(positions),
                    Collections.unmodifiableMap(streams),
                    List.copyOf(notices),
                    alerts,
                    rules);
        }
    }
}
