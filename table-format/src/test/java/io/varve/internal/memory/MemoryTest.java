package io.varve.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.varve.error.VarveException;
import io.varve.internal.storage.SideBySide;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MemoryTest {
    private static final int MB = 1 << 20;

    @Test
    void leasesNeverAddUpToMoreThanTheBudget() throws InterruptedException {
        Budget budget = Budget.of(10 * MB);
        AtomicInteger held = new AtomicInteger();

        SideBySide.forEach(IntStream.range(0, 64).boxed().toList(), 16, item -> {
            int megabytes = 1 + item % 7;
            try (Budget.Lease unused = budget.lease((long) megabytes * MB)) {
                assertThat(held.addAndGet(megabytes)).isLessThanOrEqualTo(10);
                Thread.sleep(1);
                held.addAndGet(-megabytes);
            }
        });
    }

    @Test
    void workThatOutgrowsItsLeaseTakesTurnsWithoutADeadlock() throws Exception {
        Budget rows = Budget.of(20 * MB);
        CyclicBarrier allHoldSome = new CyclicBarrier(4);
        AtomicInteger atLargeRow = new AtomicInteger();

        SideBySide.forEach(IntStream.range(0, 4).boxed().toList(), 4, item -> {
            try (Budget.Lease unused = LargeRows.watch(rows, Budget.NOTHING)) {
                LargeRows.hold(MB / 2);
                allHoldSome.await();
                LargeRows.hold(4 * MB);
                assertThat(atLargeRow.incrementAndGet()).isOne();
                Thread.sleep(5);
                atLargeRow.decrementAndGet();
            }
        });
    }

    @Test
    void turnAtAHugeRowHasTheWholeBudgetAndKeepsItForALongerRow() throws Exception {
        Budget rows = Budget.of(100 * Heap.BYTES);
        CompletableFuture<Void> other;
        try (RowTurn turn = new RowTurn(rows)) {
            turn.cover(3 * LargeRows.ALONE_BYTES);
            other = CompletableFuture.runAsync(() -> rows.lease(1).close());
            assertThatThrownBy(() -> other.get(50, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
            turn.cover(9 * LargeRows.ALONE_BYTES);
            assertThat(other).isNotDone();
        }
        other.get();
    }

    @Test
    void buffersShareOnePoolAndNoneIsStarved() {
        BufferPool pool = new BufferPool(120 * MB);
        BufferPool.Account first = pool.open(this);
        BufferPool.Account second = pool.open(this);

        first.hold(70 * MB);
        second.hold(MB);
        assertThat(second.limitBytes()).isEqualTo(50 * MB);

        first.hold(119 * MB);
        assertThat(second.limitBytes()).isEqualTo(15 * MB);

        first.hold(0);
        assertThat(second.limitBytes()).isEqualTo(120 * MB);

        pool.squeeze();
        assertThat(second.limitBytes()).isEqualTo(20 * MB);
    }

    @Test
    void whatTheHeapCannotHoldIsRefusedWithItsSizeAndTheHeapThatItNeeds() {
        assertThat(LargeRows.refusalOfRow(Heap.BYTES / 13)).isNull();
        assertThat(LargeRows.refusalOfRow(10_000L * MB))
                .contains("10485760000 bytes", "heap of 120000 MB", "-Xmx135040m");
        assertThatThrownBy(() -> LargeRows.read(Heap.BYTES / 7, () -> "lake/t/base.parquet"))
                .isExactlyInstanceOf(VarveException.class)
                .hasMessageContainingAll("lake/t/base.parquet", Heap.BYTES / 7 + " bytes", "JAVA_OPTS=-Xmx");
    }
}
