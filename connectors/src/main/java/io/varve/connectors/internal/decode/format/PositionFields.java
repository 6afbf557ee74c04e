package io.varve.connectors.internal.decode.format;

import static io.varve.connectors.internal.decode.format.CellText.indexOf;
import static io.varve.connectors.internal.decode.format.CellText.isDigit;
import static io.varve.connectors.internal.decode.format.CellText.lastNumber;
import static io.varve.connectors.internal.decode.format.CellText.number;
import static io.varve.connectors.internal.decode.format.CellText.startsWith;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Unreadable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Makes a {@link SourcePosition} from the fields of an envelope. Each {@link #read} overwrites the last.
 *
 * <p>A position is a place in the log, then a stage, and then a place among the changes that share both. The numbers
 * are hexadecimal and of fixed width, so that the text compares as they do.
 */
public final class PositionFields {
    /** The stage of a snapshot's row, which comes before every change at the snapshot's place. */
    private static final int SNAPSHOT = 0;

    /** The stage of a change whose commit is only known to lie at its place or later. */
    private static final int AFTER_SNAPSHOT = 1;

    private static final int STREAMED = 2;
    private static final int LONG_DIGITS = 16;
    private static final int INT_DIGITS = 8;
    private static final int SQL_SERVER_DIGITS = 20;
    private static final int GOLDEN_GATE_DIGITS = 32;
    private static final byte[] HEX = "0123456789abcdef".getBytes(US_ASCII);

    /** Whose messages these are. */
    public enum Producer {
        DEBEZIUM,
        CANAL,
        MAXWELL,
        GOLDEN_GATE
    }

    private final Producer producer;
    private final Map<String, Cell> cells = new HashMap<>();
    private final Recent<String> connectors = new Recent<>(Cell::text);
    private final byte[] text = new byte[64];
    private int length;
    private int stage;

    // Only for PostgreSQL and Oracle, whose changes do not always say where they were committed.
    private boolean mayPrecedeSnapshot;
    private long place;
    private long detail;

    /** Asks for the fields of {@code root}, which are filled from its next scan on. */
    public PositionFields(Producer producer, Cell root) {
        this.producer = producer;
        switch (producer) {
            case DEBEZIUM -> {
                ask(root, "op");
                ask(root.fields().cell("source"), "connector", "snapshot", "sequence", "lsn", "file", "pos", "row");
                ask(root.fields().cell("source"), "commit_lsn", "change_lsn", "event_serial_no", "commit_scn", "scn");
            }
            case CANAL -> {
                ask(root, "gtid");
                ask(root.fields().cell("_tidb"), "commitTs");
            }
            case MAXWELL -> ask(root, "type", "position", "xoffset", "commit");
            case GOLDEN_GATE -> ask(root, "pos");
        }
    }

    private void ask(Cell object, String... names) {
        for (String name : names) {
            cells.put(name, object.fields().cell(name));
        }
    }

    private Cell cell(String name) {
        return Objects.requireNonNull(cells.get(name));
    }

    /**
     * Reads the position of the message that was scanned last.
     *
     * @throws Unreadable if it has none, with the reason and the way on
     */
    public void read() {
        length = 0;
        stage = STREAMED;
        mayPrecedeSnapshot = false;
        switch (producer) {
            case DEBEZIUM -> readDebezium();
            case CANAL -> readCanal();
            case MAXWELL -> readMaxwell();
            case GOLDEN_GATE -> readGoldenGate();
        }
    }

    public SourcePosition position() {
        return new SourcePosition(new String(text, 0, length, US_ASCII), stage == SNAPSHOT);
    }

    public void copyTo(Cell cell) {
        int start = cell.input().append(text, 0, length);
        cell.set(Cell.TEXT, start, start + length);
    }

    /** Whether a change that was committed after a snapshot may still have a place below the snapshot's. */
    public boolean mayPrecedeSnapshot() {
        return mayPrecedeSnapshot;
    }

    public boolean isSnapshot() {
        return stage == SNAPSHOT;
    }

    /** The place in the log. Only where {@link #mayPrecedeSnapshot} holds. */
    public long place() {
        return place;
    }

    /** Moves a change that is known to have come after the snapshot at {@code snapshotPlace} behind it. */
    public void follow(long snapshotPlace) {
        if (place < snapshotPlace) {
            writeLogPosition(snapshotPlace, AFTER_SNAPSHOT, detail);
        }
    }

    /** The place of the snapshot that a stored position is from, or was moved behind. It is 0 for any other. */
    public static long snapshotPlaceOf(String stored) {
        if (!stored.matches("[0-7][0-9a-f]{15}-[01]-[0-9a-f]{16}")) {
            return 0;
        }
        String storedPlace = stored.substring(0, LONG_DIGITS);
        return stored.endsWith("-1-" + storedPlace) ? 0 : Long.parseLong(storedPlace, 16);
    }

    private void readDebezium() {
        Cell snapshot = cell("snapshot");
        // Some releases sent the rows of a snapshot as creates, and an incremental snapshot's lie among the changes.
        boolean marked = snapshot.kind() == Cell.TRUE || (snapshot.isText() && !startsWith(snapshot, "fa"));
        if ((marked || startsWith(cell("op"), "r")) && !startsWith(snapshot, "incremental")) {
            stage = SNAPSHOT;
        }
        String connector = cell("connector").isText() ? connectors.of(cell("connector")) : "";
        switch (connector) {
            case "postgresql" -> readPostgres();
            case "mysql", "mariadb" -> readBinlog();
            case "sqlserver" -> readSqlServer();
            case "oracle" -> readOracle();
            default ->
                throw new Unreadable(("The message's `source.connector` is %s, and only postgresql, mysql, mariadb,"
                                + " sqlserver and oracle have an exact source.position. Leave it out, and keep each"
                                + " key in one Kafka partition.")
                        .formatted(cell("connector")));
        }
    }

    /**
     * Transactions overlap, so a change's {@code lsn} is not in commit order. But {@code sequence} holds two LSNs: that
     * of the previous commit, and the change's own. The former is null in the first transaction that a connector
     * streams.
     */
    private void readPostgres() {
        long lastCommit = -1;
        long lsn = number(cell("lsn"));
        Cell sequence = cell("sequence");
        int comma = indexOf(sequence, ',');
        if (comma >= 0) {
            lastCommit = lastNumber(sequence.bytes(), sequence.start(), comma);
            lsn = lsn >= 0 ? lsn : lastNumber(sequence.bytes(), comma, sequence.end());
        }
        require(lsn >= 0, "`source.lsn` or `source.sequence`", "");
        mayPrecedeSnapshot = true;
        writeLogPosition(lastCommit, lsn);
    }

    /**
     * Only LogMiner gives {@code commit_scn}. In a DDL message it is still that of the previous transaction, so the
     * higher of the two numbers is taken.
     */
    private void readOracle() {
        long commit = number(cell("commit_scn"));
        long scn = number(cell("scn"));
        require(scn >= 0 || commit >= 0, "`source.scn`", "");
        mayPrecedeSnapshot = stage == SNAPSHOT || commit < 0;
        writeLogPosition(commit < 0 ? commit : Math.max(commit, scn), scn < 0 ? commit : scn);
    }

    private void writeLogPosition(long commit, long change) {
        if (stage == SNAPSHOT) {
            writeLogPosition(change, SNAPSHOT, 0);
        } else if (commit < 0) {
            writeLogPosition(change, AFTER_SNAPSHOT, change);
        } else {
            writeLogPosition(commit, STREAMED, change);
        }
    }

    private void writeLogPosition(long newPlace, int newStage, long newDetail) {
        place = newPlace;
        stage = newStage;
        detail = newDetail;
        length = 0;
        append(place, LONG_DIGITS);
        append(stage, 1);
        append(detail, LONG_DIGITS);
    }

    private void readBinlog() {
        Cell file = cell("file");
        long fileNumber = file.isText() ? lastNumber(file.bytes(), file.start(), file.end()) : -1;
        long offset = number(cell("pos"));
        if (stage == SNAPSHOT && fileNumber < 0) {
            // Flink CDC's snapshots say nothing of the binlog, so their rows come before every change.
            writeBinlogPosition(0, 0, 0);
            return;
        }
        require(
                fileNumber >= 0 && offset > 0,
                "`source.file` and `source.pos`",
                " MariaDB 11.4 and later log them only with binlog_legacy_event_pos=ON.");
        writeBinlogPosition(fileNumber, offset, Math.max(0, number(cell("row"))));
    }

    private void writeBinlogPosition(long fileNumber, long offset, long row) {
        append(fileNumber, INT_DIGITS);
        append(offset, LONG_DIGITS);
        append(stage, 1);
        append(row, INT_DIGITS);
    }

    private void readSqlServer() {
        require(appendSqlServerLsn(cell("commit_lsn")), "`source.commit_lsn`", "");
        append(stage, 1);
        if (!appendSqlServerLsn(cell("change_lsn"))) {
            append(0, SQL_SERVER_DIGITS);
        }
        append(Math.max(0, number(cell("event_serial_no"))), INT_DIGITS);
    }

    /** Such an LSN is written as {@code 0000002b:0000008b:0005}. Returns false, and adds nothing, for any other value. */
    private boolean appendSqlServerLsn(Cell lsn) {
        if (!lsn.isText() || lsn.length() != SQL_SERVER_DIGITS + 2) {
            return false;
        }
        int before = length;
        separate();
        for (int i = 0; i < lsn.length(); i++) {
            int digit = Character.digit(lsn.bytes()[lsn.start() + i], 16);
            if ((digit < 0) != (i == 8 || i == 17)) {
                length = before;
                return false;
            } else if (digit >= 0) {
                text[length++] = HEX[digit];
            }
        }
        return true;
    }

    /**
     * Uses TiCDC's commit timestamp or MySQL's GTID. Canal's own fields cannot order changes: {@code id} starts again
     * when its server restarts, and {@code es} is the time at which a statement began.
     */
    private void readCanal() {
        long commit = number(cell("commitTs"));
        long transactions = commit < 0 && cell("gtid").isText()
                ? transactionsIn(cell("gtid").text())
                : commit;
        require(
                transactions > 0,
                "`gtid` or `_tidb.commitTs`",
                " Canal sends one with canal.instance.gtidon=true, and TiCDC with enable-tidb-extension=true.");
        append(transactions, LONG_DIGITS);
    }

    /** Adds up the last transaction number of each server in a GTID set, which every commit raises by one. */
    private static long transactionsIn(String gtidSet) {
        long sum = 0;
        for (String server : gtidSet.split(",", -1)) {
            byte[] bytes = server.getBytes(US_ASCII);
            sum += Math.max(0, lastNumber(bytes, 0, bytes.length));
        }
        return sum;
    }

    private void readMaxwell() {
        Cell position = cell("position");
        int colon = indexOf(position, ':');
        if (startsWith(cell("type"), "bootstrap-")) {
            // A bootstrap's rows say nothing of the binlog, so they come before every change.
            stage = SNAPSHOT;
            writeBinlogPosition(0, 0, 0);
            return;
        }
        long fileNumber = colon < 0 ? -1 : lastNumber(position.bytes(), position.start(), colon);
        long offset = colon < 0 ? -1 : lastNumber(position.bytes(), colon, position.end());
        require(fileNumber >= 0 && offset >= 0, "`position`", " Maxwell sends one with output_binlog_position=true.");
        // The last row of a transaction has `commit` instead of an `xoffset`.
        long row = cell("commit").kind() == Cell.TRUE ? Integer.MAX_VALUE : Math.max(0, number(cell("xoffset")));
        writeBinlogPosition(fileNumber, offset, row);
    }

    /** The trail's sequence number and the offset in it, as one run of decimal digits that is too long for a long. */
    private void readGoldenGate() {
        Cell pos = cell("pos");
        boolean digits = pos.isText() && pos.length() > 0 && pos.length() <= GOLDEN_GATE_DIGITS;
        for (int i = pos.start(); digits && i < pos.end(); i++) {
            digits = isDigit(pos.bytes()[i]);
        }
        require(digits, "`pos`", " GoldenGate sends one if its metaColumnsTemplate has ${position[pos]}.");
        append(0, GOLDEN_GATE_DIGITS);
        System.arraycopy(pos.bytes(), pos.start(), text, length - pos.length(), pos.length());
    }

    private static void require(boolean found, String fields, String way) {
        if (!found) {
            throw new Unreadable(
                    "The message has no usable %s, from which source.position is made.%s".formatted(fields, way));
        }
    }

    private void append(long value, int digits) {
        separate();
        long rest = value;
        for (int i = digits - 1; i >= 0; i--, rest >>>= 4) {
            text[length + i] = HEX[(int) rest & 15];
        }
        length += digits;
    }

    private void separate() {
        if (length > 0) {
            text[length++] = '-';
        }
    }
}
