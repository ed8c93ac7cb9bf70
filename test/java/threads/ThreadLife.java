// Starting and ending threads, failures on the way, virtual threads, and closing a shared arena that is in use.

import java.lang.foreign.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class ThreadLife {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();

    static void startAndEnd() throws Exception {
        Thread thread = new Thread(() -> {
            throw new IllegalStateException("uncaught");
        }, "a name longer than Linux allows");
        thread.setUncaughtExceptionHandler((t, e) -> System.out.println(t.getName() + ": " + e + ", " + t.isAlive()));
        System.out.println(thread.getState() + " " + thread.getStackTrace().length);
        thread.start();
        thread.join();
        System.out.println(thread.getState() + " " + thread.getStackTrace().length + " " + thread.getThreadGroup());
        thread.interrupt();
        LockSupport.unpark(thread);
        Thread tiny = new Thread(null, () -> System.out.println("a stack of one byte is rounded up"), "tiny", 1);
        tiny.start();
        tiny.join();
    }

    static void descend(int depth) {
        ScopedValue.where(DEPTH, depth).run(() -> {
            try {
                descend(depth + 1);
            } catch (StackOverflowError e) {
                if (depth > 3) throw e;
                System.out.println("binding after overflow: " + DEPTH.get());
            }
        });
    }

    static void virtualThreads() throws Exception {
        CountDownLatch go = new CountDownLatch(1);
        Object lock = new Object();
        int[] count = {0};
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                executor.submit(() -> {
                    go.await();
                    synchronized (lock) {
                        return count[0] += Thread.currentThread().isVirtual() ? 1 : 0;
                    }
                });
            }
            System.out.println("listed: " + Thread.getAllStackTraces().keySet().stream().anyMatch(Thread::isVirtual));
            go.countDown();
        }
        System.out.println("virtual threads ran: " + count[0]);
    }

    /** The segment is a mapping, so a read after it is unmapped would fault. */
    static void closeWhileReading(Path file) throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment;
        try (var channel = java.nio.channels.FileChannel.open(file)) {
            segment = channel.map(java.nio.channels.FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
        }
        CountDownLatch reading = new CountDownLatch(2);
        List<Future<?>> readers = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            boolean copies = i == 0;
            FutureTask<?> reader = new FutureTask<>(() -> {
                byte[] bytes = new byte[(int) segment.byteSize()];
                for (;; reading.countDown()) {
                    if (copies) MemorySegment.copy(segment, ValueLayout.JAVA_BYTE, 0, bytes, 0, bytes.length);
                    else segment.get(ValueLayout.JAVA_LONG, 0);
                }
            });
            readers.add(reader);
            new Thread(reader).start();
        }
        reading.await();
        arena.close();
        for (Future<?> reader : readers) {
            try {
                reader.get();
            } catch (ExecutionException e) {
                System.out.println(e.getCause());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        startAndEnd();
        descend(0);
        System.out.println("bound afterwards: " + DEPTH.isBound());
        virtualThreads();
        Path file = Files.write(Files.createTempFile("segment", null), new byte[1 << 20]);
        for (int round = 0; round < 5; round++) closeWhileReading(file);
        Files.delete(file);
    }
}
