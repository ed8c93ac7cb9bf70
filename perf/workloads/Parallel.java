package workloads;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Shares work among threads and keeps the checksum independent of their schedule. */
final class Parallel {
    /** Fixed, so that a workload is the same program on every machine. */
    static final int THREADS = 2;

    interface Job<T> {
        void run(T input, Checksum checksum) throws Exception;
    }

    private Parallel() {}

    static <T> void forEach(List<T> inputs, Checksum checksum, Job<T> job) throws Exception {
        List<Callable<Long>> tasks = new ArrayList<>();
        for (T input : inputs) {
            tasks.add(() -> {
                Checksum part = new Checksum();
                job.run(input, part);
                return part.value();
            });
        }
        try (ExecutorService pool = Executors.newFixedThreadPool(THREADS)) {
            for (Future<Long> part : pool.invokeAll(tasks)) {
                checksum.add(part.get());
            }
        }
    }
}
