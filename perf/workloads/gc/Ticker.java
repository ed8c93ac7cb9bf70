package workloads.gc;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/**
 * Sleeps for a millisecond at a time and notes how late it wakes. That shows what a log cannot: the time to reach a
 * safepoint, and the wait for a processor. It allocates nothing while it runs.
 */
final class Ticker extends Thread {
    private static final long TICK_NANOS = 1_000_000;
    private static final int KEPT = 10;

    private final long[] longest = new long[KEPT]; // In rising order.
    private volatile boolean finished;

    Ticker() {
        super("ticker");
        setDaemon(true);
    }

    @Override
    public void run() {
        long previous = System.nanoTime();
        while (!finished) {
            LockSupport.parkNanos(TICK_NANOS);
            long now = System.nanoTime();
            long stall = now - previous - TICK_NANOS;
            if (stall > longest[0]) {
                longest[0] = stall;
                Arrays.sort(longest);
            }
            previous = now;
        }
    }

    /** Ends the thread and returns its longest stalls in nanoseconds, the longest first. */
    long[] finish() throws InterruptedException {
        finished = true;
        join();
        long[] stalls = new long[KEPT];
        Arrays.setAll(stalls, index -> longest[KEPT - 1 - index]);
        return stalls;
    }
}
