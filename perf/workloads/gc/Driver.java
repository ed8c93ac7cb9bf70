package workloads.gc;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a GC workload on two threads and prints what it measured. Each thread builds its half of the live data, and
 * measuring begins when both have. An exception on any thread ends the process with status 1.
 */
final class Driver {
    private static final int THREADS = 2;
    private static final long NANOS_PER_SECOND = 1_000_000_000;
    /** Keeps the cost of reading the clock small beside the shortest operations. */
    private static final int OPERATIONS_PER_CLOCK_READ = 16;

    /** One thread's share of a workload. */
    interface Mutator {
        /** Does one operation, and throws if it finds the heap damaged. */
        void operate();
    }

    interface Factory {
        Mutator create(long liveBytes, SplittableRandom random);
    }

    private final Phaser phases = new Phaser(THREADS + 1);
    private final LongAdder operations = new LongAdder();
    private final long liveMegabytes;
    private final long seconds;
    private final long rate;

    private Driver(String[] arguments, int defaultLiveMegabytes) {
        liveMegabytes = arguments.length > 0 ? Integer.parseInt(arguments[0]) : defaultLiveMegabytes;
        seconds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 30;
        rate = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 0;
        if (arguments.length > 3 || liveMegabytes < 1 || seconds < 1 || rate < 0) {
            throw new IllegalArgumentException("too many arguments, or one out of range");
        }
    }

    static void run(String[] arguments, int defaultLiveMegabytes, Factory factory) throws Exception {
        Driver driver;
        try {
            driver = new Driver(arguments, defaultLiveMegabytes);
        } catch (IllegalArgumentException error) {
            System.err.println(error.getMessage());
            System.err.println("arguments: [LIVE_MEGABYTES [SECONDS [OPERATIONS_PER_SECOND, or 0 for flat out]]]");
            System.exit(2);
            return;
        }
        Runtime runtime = Runtime.getRuntime();
        Thread.setDefaultUncaughtExceptionHandler((_, error) -> {
            try {
                error.printStackTrace();
            } finally {
                runtime.exit(1);
            }
        });
        driver.measure(factory);
    }

    static void check(boolean condition, String damage) {
        if (!condition) {
            throw new IllegalStateException(damage);
        }
    }

    private void measure(Factory factory) throws IOException, InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < THREADS; index++) {
            SplittableRandom random = new SplittableRandom(index);
            Runnable work = () -> mutate(factory.create((liveMegabytes << 20) / THREADS, random));
            threads.add(Thread.ofPlatform().name("mutator-" + index).start(work));
        }
        phases.arriveAndAwaitAdvance();
        Map<String, Double> timesBefore = Proc.threadTimes();
        double uptime = Proc.uptime();
        Ticker ticker = new Ticker();
        long began = System.nanoTime();
        ticker.start();
        phases.arriveAndAwaitAdvance();
        for (Thread thread : threads) {
            thread.join();
        }
        long[] stalls = ticker.finish();
        long ended = System.nanoTime();
        Map<String, Double> timesAfter = Proc.threadTimes();

        double elapsed = (double) (ended - began) / NANOS_PER_SECOND;
        print("measured from uptime %.2f to %.2f s\n", uptime, uptime + elapsed);
        print("measured from nanoTime %d to %d\n", began, ended);
        print("operations a second: %.1f\n", operations.sum() / elapsed);
        print("longest stalls in ms:");
        for (long stall : stalls) {
            print(" %.2f", stall / 1e6);
        }
        print("\n");
        timesAfter.forEach((name, time) -> {
            double used = time - timesBefore.getOrDefault(name, 0.0);
            if (used > 0) {
                print("thread used %.2f s: %s\n", used, name);
            }
        });
    }

    /** At a fixed rate, the work that a pause held up is made good afterwards, as a server's queue would be. */
    private void mutate(Mutator mutator) {
        phases.arriveAndAwaitAdvance(); // The live data is built.
        phases.arriveAndAwaitAdvance(); // Measuring has begun.
        double nanosPerOperation = rate == 0 ? 0 : (double) NANOS_PER_SECOND * THREADS / rate;
        long limit = seconds * NANOS_PER_SECOND;
        long start = System.nanoTime();
        long done = 0;
        for (long elapsed = 0; elapsed < limit; elapsed = System.nanoTime() - start) {
            long due = (long) (done * nanosPerOperation);
            if (due > elapsed) {
                LockSupport.parkNanos(Math.min(Math.max(due - elapsed, NANOS_PER_SECOND / 1000), limit - elapsed));
                continue;
            }
            for (int count = 0; count < OPERATIONS_PER_CLOCK_READ; count++) {
                mutator.operate();
            }
            done += OPERATIONS_PER_CLOCK_READ;
        }
        operations.add(done);
    }

    private static void print(String format, Object... values) {
        System.out.print(String.format(Locale.ROOT, format, values));
    }
}
