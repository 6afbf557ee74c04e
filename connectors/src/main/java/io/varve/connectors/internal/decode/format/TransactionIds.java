package io.varve.connectors.internal.decode.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.error.InvalidInputException;
import io.varve.internal.transactions.Transaction;
import java.util.Arrays;

/**
 * Reads Debezium's transaction ids. PostgreSQL's is {@code xid:lsn}, where the LSN is the commit's only in an END event.
 * MySQL's is a GTID, {@code uuid:number}, or else {@code file=binlog.000001,pos=4}. MariaDB's is {@code domain-server-number}.
 */
final class TransactionIds {
    private static final int UUID_LENGTH = 36;
    private static final int BINLOG_OFFSET_BITS = 40;
    private static final int MAX_DIGITS = 18;
    private static final String POS = ",pos=";

    private byte[] logBytes = new byte[0];
    private String log = "";

    /** @throws InvalidInputException if it is the id of another database */
    Transaction read(Cell id) {
        byte[] bytes = id.bytes();
        int start = id.start();
        int last = digitsStart(bytes, start, id.end());
        if (last > start + 1 && last < id.end()) {
            long number = CellText.lastNumber(bytes, last, id.end());
            byte separator = bytes[last - 1];
            int before = digitsStart(bytes, start, last - 1);
            if (separator == ':' && before == start) {
                return new Transaction("", CellText.lastNumber(bytes, start, last - 1), number);
            } else if (separator == ':' && last > start + UUID_LENGTH && bytes[start + 8] == '-') {
                return new Transaction(log(bytes, start, last), number, number);
            } else if (separator == '-' && before > start + 1 && digitsStart(bytes, start, before - 1) == start) {
                return new Transaction(log(bytes, start, before), number, number);
            } else if (separator == '=' && bytes[start] == 'f' && last - POS.length() > start) {
                int file = digitsStart(bytes, start, last - POS.length());
                long rank = CellText.lastNumber(bytes, file, last) << BINLOG_OFFSET_BITS | number;
                return new Transaction(log(bytes, start, file), rank, rank);
            }
        }
        throw new InvalidInputException(
                ("The transaction id %s is not one that Debezium 2 or later gives for PostgreSQL,"
                                + " MySQL or MariaDB, so its place in the source's log is unknown. Leave out --transactions.")
                        .formatted(id));
    }

    private static int digitsStart(byte[] bytes, int from, int end) {
        int at = end;
        while (at > from && end - at < MAX_DIGITS && CellText.isDigit(bytes[at - 1])) {
            at--;
        }
        return at;
    }

    private String log(byte[] bytes, int from, int to) {
        if (!Arrays.equals(bytes, from, to, logBytes, 0, logBytes.length)) {
            logBytes = Arrays.copyOfRange(bytes, from, to);
            log = new String(logBytes, UTF_8);
        }
        return log;
    }
}
