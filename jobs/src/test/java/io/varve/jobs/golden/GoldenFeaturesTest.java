package io.varve.jobs.golden;

import static io.varve.jobs.testing.Cli.rows;
import static io.varve.jobs.testing.Cli.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.varve.internal.change.Bucket;
import io.varve.internal.compaction.Audit;
import io.varve.internal.compaction.CompactionFailure;
import io.varve.internal.delta.Rejects;
import io.varve.internal.iceberg.IcebergView;
import io.varve.internal.log.Bookmark;
import io.varve.internal.log.DataFile;
import io.varve.internal.log.GlueName;
import io.varve.internal.log.Layout;
import io.varve.internal.log.Log;
import io.varve.internal.log.Notice;
import io.varve.internal.log.Snapshot;
import io.varve.internal.log.SourceEvent;
import io.varve.internal.log.SourceTable;
import io.varve.internal.log.Stop;
import io.varve.internal.log.TopicPosition;
import io.varve.internal.log.Trail;
import io.varve.internal.status.Status;
import io.varve.internal.storage.Storage;
import io.varve.internal.storage.Storages;
import io.varve.internal.transactions.Cut;
import io.varve.internal.transactions.Flaw;
import io.varve.internal.transactions.KafkaPartition;
import io.varve.internal.transactions.Stamp;
import io.varve.internal.warehouse.Claims;
import io.varve.internal.warehouse.CutNote;
import io.varve.internal.warehouse.GlueUpkeep;
import io.varve.internal.warehouse.ServerNote;
import io.varve.internal.warehouse.ViewUpkeep;
import io.varve.internal.warehouse.Warehouse;
import io.varve.jobs.testing.Cli;
import io.varve.jobs.testing.SharedKafka;
import io.varve.table.Pull;
import io.varve.table.Table;
import io.varve.table.TableConsumer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What has been stored since release 0.1.0. If one of these fails, mend the code: neither the files nor the values change.
 * The tables name a broker that is gone, so no test runs a command that would ask it.
 */
class GoldenFeaturesTest {
    @TempDir
    Path scratch;

    private Path golden(String name) {
        return Golden.copy(Golden.FEATURES, name, scratch);
    }

    private static Storage storage(Path folder) {
        return Storages.open(folder.toString());
    }

    private static Snapshot state(Path table) {
        return Log.open(storage(table)).cached();
    }

    /** Each line that a command prints, as the values of some of its fields with a space between them. */
    private static List<String> fields(String pointers, Object... command) {
        return rows(command).stream()
                .map(row -> Stream.of(pointers.split(" "))
                        .map(pointer -> row.at("/" + pointer))
                        .map(value -> value.isContainerNode() ? value.toString() : value.asText())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    @Test
    void theFilesAreUnchanged() throws Exception {
        assertThat(Golden.FEATURES.toFile().list()).containsExactlyInAnyOrderElementsOf(Golden.FEATURE_NAMES);
        assertThat(Golden.checksum(Golden.FEATURES, Golden.FEATURE_NAMES.toArray(String[]::new)))
                .isEqualTo("2781fbd2ef1ca24f98de950ca0306f233f87898077a939996a1271781ef73056");
    }

    @Test
    void everyFeatureHasAGoldenTableAndIsInTheManual() throws Exception {
        List<String> stamped = new ArrayList<>();
        for (Path file : Golden.files(Golden.FEATURES)) {
            if (file.getParent().endsWith("_log")) {
                Layout layout = state(file.getParent().getParent()).layout();
                stamped.addAll(layout.writerFeatures());
                stamped.addAll(layout.optionalFeatures());
            }
        }
        List<String> known = Stream.of(
                        Class.forName("io.varve.internal.log.Feature").getEnumConstants())
                .map(feature -> feature.toString().toLowerCase(Locale.ROOT).replace('_', '-'))
                .toList();
        assertThat(Set.copyOf(stamped)).as("the golden tables' features").containsExactlyInAnyOrderElementsOf(known);

        List<String> tableRows = known.stream()
                .filter(feature -> !feature.equals("format-1"))
                .map(feature -> "| `" + feature + "` |")
                .toList();
        for (String page : List.of("format.md", "upgrading.md")) {
            String text = Files.readString(Path.of("../docs", page));
            assertThat(tableRows)
                    .as("the features that %s lacks", page)
                    .filteredOn(row -> !text.contains(row))
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "converted",
                "reordered",
                "audited",
                "forgotten",
                "rejected",
                "live",
                "fed",
                "sharded",
                "truncated",
                "shop/bins",
                "shop/tickets",
                "shop/users",
                "shop/visits",
                "bank/accounts",
                "bank/wallets",
                "pending",
                "moving",
                "depot/parts"
            })
    void verifiesAndKeepsItsRowsThroughHousekeeping(String name) {
        golden(name.split("/", -1)[0]);
        Path path = scratch.resolve(name);
        run("verify", path);
        List<String> before = run("scan", path).lines();
        Table table = Table.open(path.toString());
        table.compact();
        table.expire(Duration.ZERO);
        run("verify", path);
        assertThat(run("scan", path, "--read-optimized").lines()).isNotEmpty().isEqualTo(before);
    }

    @Test
    void olderFilesAreReadThroughAConversionAFillAndAJoin() {
        Path table = golden("converted");
        assertThat(run("scan", table).out()).isEqualTo("""
                {"id":1,"code":"10","tier":"basic","alias":"ann"}
                {"id":2,"code":"-20","tier":"gold","alias":"bo"}
                {"id":3,"code":"x30","tier":null,"alias":"cy"}
                """);
        assertThat(fields("code tier nick", "scan", table, "--as-of", 3))
                .containsExactly("10 null ann", "-20 gold null");

        Table.open(table.toString()).newWriter().upsert(1, "y", null, "al").commit();
        assertThat(fields("op before/code after/code", "changes", table, "--from", 4, "--before"))
                .containsExactly("u 10 y", "c  x30");
    }

    @Test
    void changesKeepTheOrderUnderWhichTheyWereCommitted() {
        Path table = golden("reordered");
        assertThat(fields("id v seq", "scan", table)).containsExactly("1 second 5", "2 kept 5");

        Table.open(table.toString())
                .newWriter()
                .upsert(1, "third", 6)
                .upsert(2, "late", 1)
                .commit();
        assertThat(fields("id v", "scan", table)).containsExactly("1 third", "2 kept");
    }

    @Test
    void theNextAuditCountsOnlyTheWriteThatWaited() {
        Path table = golden("audited");
        assertThat(fields("id v", "scan", table)).containsExactly("1 a", "2 b", "3 c");
        assertThat(fields("kind count", "notices", table)).containsExactly("late-changes 1");

        Audit.run(Log.open(storage(table)));
        assertThat(fields("kind count", "notices", table)).containsExactly("late-changes 2");
    }

    @Test
    void aConsumerGoesOnFromItsStep() throws IOException {
        Path table = golden("audited");
        // A crash after the step was put would have left this behind.
        Files.writeString(table.resolve("_consumers/billing.json"), """
                {"position":1,"pendingEnd":1,"updatedMillis":1,"step":1}""");
        TableConsumer billing = Table.open(table.toString()).consumer("billing");
        Pull pending = billing.next().orElseThrow();
        assertThat(List.of(pending.from(), pending.to())).containsExactly(1L, 2L);

        billing.acknowledge(pending);
        assertThat(fields("after/v", "changes", table, "--consumer", "billing")).containsExactly("c");
    }

    @Test
    void aForgottenBucketIsNotListedAndTakesRowsAgain() {
        Path table = golden("forgotten");
        assertThat(state(table).buckets().keySet())
                .extracting(Bucket::partition)
                .containsExactly("region=west");

        Table.open(table.toString()).newWriter().upsert("east", 3).commit();
        assertThat(fields("region id", "scan", table)).containsExactly("east 3", "west 2");
    }

    @Test
    void aNewTableLeavesItsMajorCompactionsToThePolicy() {
        assertThat(fields("options/major-compaction-age", "describe", golden("forgotten")))
                .containsExactly("auto");
    }

    @Test
    void mergedRejectsKeepTheVersionsThatStoredThem() {
        Path table = golden("rejected");
        assertThat(fields("offset value", "rejects", table)).containsExactly("7 not json", "9 {");
        assertThat(state(table).rejects()).hasSize(1);
        assertThat(Rejects.readStored(storage(table), state(table).rejects().get(0)))
                .extracting(Rejects.Stored::version)
                .containsExactly(1L, 3L);
    }

    @Test
    void aDropThatWasCutShortTakesNoWriteAndCanBeFinished() {
        Path table = golden("dropped");
        assertThat(Cli.refusal("alter", table, "--add", "v STRING")).contains("dropped");

        new Warehouse(storage(scratch)).drop("dropped");
        assertThat(table).doesNotExist();
    }

    @Test
    void aLiveViewIsBuiltOnAndKeepsItsTag() {
        PlacedTable table = new PlacedTable(golden("live"));
        assertThat(table.icebergRows("main")).containsExactlyInAnyOrder("1=a", "2=B", "3=c", "4=d");
        Set<DataFile> patchAndDeletes = IcebergView.ownFiles(table.log());
        assertThat(patchAndDeletes).hasSize(2);

        table.upsert(List.of(List.of(5, "e")));
        assertThat(IcebergView.ownFiles(table.log())).containsAnyElementsOf(patchAndDeletes);
        table.upsert(List.of(List.of(1, "A"), List.of(4, "D")));
        assertThat(table.icebergRows("main")).containsExactlyInAnyOrder("1=A", "2=B", "3=c", "4=D", "5=e");
        assertThat(table.icebergRows("first")).containsExactlyInAnyOrder("1=a", "2=b", "3=c");
    }

    /** It writes nothing, since a write would go on to call Glue. */
    @Test
    void aTableKnowsItsGlueTable() {
        Path table = golden("glued");
        assertThat(fields("id", "scan", table)).containsExactly("1");
        assertThat(state(table).options().glue()).contains(new GlueName("analytics", "glued"));
        assertThat(table.resolve("_log/glue-table.json"))
                .hasContent("{\"database\":\"analytics\",\"table\":\"glued\"}");
    }

    @Test
    void whatAJobLearnedOfItsFeedIsKept() {
        Path fed = golden("fed");
        assertThat(fields("id v", "scan", fed)).containsExactly("1 a");
        assertThat(state(fed).schema().provenance().fromFeed()).containsExactlyInAnyOrder(1, 2);
        assertThat(state(fed).position("fed").bookmark(0)).isEqualTo(new Bookmark(0, 1_798_610_697_801L));
        assertThat(Claims.firstOrigin(storage(fed), "topic other")).isEqualTo("topic fed: table shop.fed");
        assertThat(state(golden("sharded")).rules().findings().shard()).isEqualTo("region=eu");
    }

    @Test
    void anAppliedTruncateIsRemembered() {
        Path table = golden("truncated");
        assertThat(fields("id", "scan", table)).containsExactly("2");
        assertThat(fields("op before/id after/id", "changes", table, "--from", 1, "--before"))
                .containsExactly("d 1 ", "c  2");
        assertThat(state(table).position("truncated").events())
                .extracting(SourceEvent::kind, SourceEvent::offset, SourceEvent::isPending)
                .containsExactly(tuple(SourceEvent.Kind.TRUNCATE, 1L, false));
    }

    @Test
    void aSharedTopicKeepsItsCoverageClaimsAndStop() {
        Path shop = golden("shop");
        TopicPosition mark = state(shop.resolve("_topics/canal")).position("canal");
        assertThat(mark.offsets()).isEqualTo(Map.of(0, 7L));
        assertThat(mark.coverage().whole()).isTrue();
        assertThat(mark.coverage().trail(new SourceTable("shop", "users"), 0)).isEqualTo(new Trail(1, 6, 6, 6));
        assertThat(mark.coverage().trail(new SourceTable("shop", "bins"), 0)).isEqualTo(new Trail(0, 1, 6, 7));
        assertThat(state(shop.resolve("bins")).alerts().stops())
                .extracting(Stop::topic, Stop::offset, Stop::paused, Stop::atMessage)
                .containsExactly(tuple("canal", 6L, true, true));
        assertThatThrownBy(() -> new Warehouse(storage(shop)).claims().claimSource("bins", "depot.bins"))
                .hasMessageContaining("shop.bins and depot.bins");
    }

    @Test
    void aJobWithNoSettingsFollowsTheStoredRules() {
        Path shop = golden("shop");
        assertThat(state(shop.resolve("tickets")).rules().findings().labelled()).containsExactly(2);
        String topic = SharedKafka.newTopic("golden-shop", 1);
        for (String message : List.of(
                FeatureWriter.user("DELETE", 1),
                FeatureWriter.user("INSERT", 3),
                FeatureWriter.ticket(2, 1),
                Golden.canalInsert("visits", 1))) {
            SharedKafka.send(topic, null, message);
        }

        run(
                "ingest",
                "--brokers=" + SharedKafka.address(),
                "--topic=" + topic,
                "--warehouse=" + shop,
                "--format=canal-json",
                "--hash-secret=" + FeatureWriter.HASH_KEY,
                "--until-caught-up",
                "--parallelism=1");

        assertThat(run("scan", shop.resolve("users")).out()).isEqualTo("""
                {"id":1,"email":"579418a47e660ef59cf335f6f1f4fec24d3ac7e5ca1c99cb2471bdae8fc4f6fb","_deleted":true,"_deleted_at":"1970-01-01T00:00:01.000Z"}
                {"id":2,"email":"f21fa5d50d31bdf05a87a2d41d9309d3332683b753ab6e69b1120074f31adbce","_deleted":true,"_deleted_at":"1970-01-01T00:00:01.000Z"}
                {"id":3,"email":"d334f1604183885158ac6d1e363d285279a18e419127f08745b1e60b2190cc9c","_deleted":false,"_deleted_at":null}
                """);
        assertThat(fields("id state", "scan", shop.resolve("tickets"))).containsExactly("1 closed", "2 open");
        assertThat(fields("_op _topic _offset id", "scan", shop.resolve("visits")))
                .containsExactlyInAnyOrder("c canal 4 1", "c " + topic + " 3 1");
        assertThat(run("scan", shop.resolve("visits")).out()).doesNotContain("name");
    }

    @Test
    void aWarehouseKeepsItsSnapshotsAndTags() {
        Path bank = golden("bank");
        assertThat(fields("consistent versions", "history", bank))
                .containsExactly(
                        "false {\"accounts\":0,\"wallets\":0}",
                        "true {\"accounts\":1,\"wallets\":1}",
                        "true {\"accounts\":2,\"wallets\":2}");
        assertThat(fields("balance", "scan", bank.resolve("accounts"))).containsExactly("-25");
        assertThat(fields("balance", "scan", bank.resolve("wallets"), "--as-of", "opening"))
                .containsExactly("10");

        run("tag", bank, "closing");
        assertThat(fields("name consistent", "tag", bank)).containsExactly("closing true", "opening true");
        assertThat(fields("balance", "scan", bank.resolve("wallets"), "--as-of", "closing"))
                .containsExactly("25");
    }

    @Test
    void aWarehouseKnowsWhereTheMessagesOfATopicSayTheyAreFrom() {
        Claims claims = new Warehouse(storage(golden("bank"))).claims();
        assertThatThrownBy(() -> claims.claimOrigin("wallets", "db.shop.wallets", "purses", false))
                .hasMessageContaining("wallets and purses");
    }

    @Test
    void theNoteOfTransactionsGivesTheCutAndWhatItWaitsFor() {
        CutNote note = CutNote.read(new Warehouse(storage(golden("bank"))), "db.transaction-0db29b89");
        assertThat(note.cut().isWhole()).isTrue();
        assertThat(note.cut().offsetOfEvents()).isEqualTo(4);
        assertThat(note.cut().offsets())
                .isEqualTo(Map.of(
                        new KafkaPartition("db.shop.accounts", 0), 2L, new KafkaPartition("db.shop.wallets", 0), 2L));
        assertThat(note.trouble().kind()).isEqualTo(CutNote.Kind.LACKING);
    }

    @Test
    void theNoteOfTransactionsKnowsWhichSnapshotItTookToBeComplete() {
        Cut cut =
                CutNote.read(new Warehouse(storage(golden("depot"))), "loaded").cut();

        cut.add(FeatureWriter.LOADED, Stamp.of(Stamp.Kind.LOOSE, 1, "shop.loaded", 1000));
        cut.advance();

        assertThat(cut.takeFlaws()).containsOnlyKeys(new Flaw(Flaw.Kind.LATE, "shop.loaded"));
    }

    @Test
    void theNotesOfFailuresAndOfAServerAreRead() {
        Storage table = storage(golden("troubled"));

        assertThat(CompactionFailure.read(table))
                .contains(new CompactionFailure(FeatureWriter.NOTED, "The disk is full."));
        assertThat(ViewUpkeep.failure(table)).contains("The store is down.");
        assertThat(GlueUpkeep.failure(Log.open(table))).contains("Access is denied.");
        assertThat(ServerNote.urls(table, FeatureWriter.NOTED.plusSeconds(59)))
                .containsExactly("http://localhost:8181");
        assertThat(ServerNote.urls(table, FeatureWriter.NOTED.plusSeconds(60))).isEmpty();
    }

    @Test
    void pendingEventsStayPendingThroughHousekeeping() {
        Path path = golden("pending");
        Table table = Table.open(path.toString());
        table.compact();
        table.expire(Duration.ZERO);

        Snapshot state = state(path);
        assertThat(state.awaitsTruncate()).isTrue();
        assertThat(state.topics().values().stream().flatMap(position -> position.events().stream()))
                .extracting(
                        SourceEvent::kind,
                        SourceEvent::origin,
                        event -> event.stamp().position(),
                        SourceEvent::isPending)
                .containsExactly(
                        tuple(SourceEvent.Kind.SNAPSHOT_FIRST, "pending", "00000001-0000000000000001-0-00000000", true),
                        tuple(SourceEvent.Kind.TRUNCATE, "pending", "00000001-0000000000000002-2-00000000", true));
        assertThat(state.schema().provenance().inferred()).containsExactly(1);
    }

    @Test
    void aMarkHoldsTheTruncateOfASourceWithNoTable() {
        Snapshot mark = state(golden("unmade").resolve("_topics/unmade"));

        assertThat(mark.position("unmade").events())
                .containsExactly(new SourceEvent(
                        SourceEvent.Kind.TRUNCATE,
                        new SourceTable("shop", "parts"),
                        "",
                        0,
                        0,
                        new SourceEvent.Stamp("", 2000, 2001, 1798621102500L),
                        null));
    }

    @Test
    void aJobWithNoSettingsMovesARowAndFillsTheDoubtedDefaultOfACopiedTable() {
        Path table = golden("moving");
        String topic = SharedKafka.newTopic("golden-moving", 1);
        String before = "{\"id\":2,\"region\":\"eu\",\"tier\":4,\"tries\":5}";
        SharedKafka.send(
                topic,
                "{\"id\":2}",
                FeatureWriter.order(
                        FeatureWriter.TRIES, "u", before, "{\"id\":2,\"region\":\"us\",\"tier\":4,\"tries\":0}"));

        run(
                "ingest",
                "--brokers=" + SharedKafka.address(),
                "--topic=" + topic,
                "--table=" + table,
                "--until-caught-up",
                "--parallelism=1");

        assertThat(fields("id region tier tries", "scan", table)).containsExactly("1 eu 3 0", "2 us 4 0");
        assertThat(state(table).rules().movingKey()).containsExactly("region");
        assertThat(state(table).schema(0).provenance().defaults()).isEqualTo(Map.of(3, "Bg=="));
        assertThat(state(table).alerts().notices())
                .filteredOn(notice -> notice.kind().equals("unfilled-column"))
                .extracting(Notice::advice)
                .containsExactly("");
    }

    @Test
    void aWarehouseKeepsFollowedStatementsAndTheStopOfATableThatWasNeverMade() {
        Path depot = golden("depot");

        assertThat(state(depot.resolve("parts")).streams())
                .containsKeys("varve-ddl-3aef2bb9-3834-306b-be8a-d2d31483c7f3", "varve-dropped-column-2");
        assertThat(Status.at(storage(depot)))
                .extracting(
                        Status::table, table -> table.judge(Status.Lag.UNKNOWN).state())
                .containsExactly(tuple("crates", Status.State.PAUSED), tuple("parts", Status.State.OK));
    }
}
