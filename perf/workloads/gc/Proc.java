package workloads.gc;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/** What Linux knows about this process. It is the same witness for every JVM, and sees threads that Java cannot. */
final class Proc {
    private static final double TICKS_PER_SECOND = 100;
    // Fields of a stat file, as numbered in proc(5).
    private static final int FIRST_AFTER_NAME = 3;
    private static final int USER_TIME = 14;
    private static final int SYSTEM_TIME = 15;
    private static final int START_TIME = 22;

    private Proc() {}

    /** Seconds since the process started, to 10 ms. */
    static double uptime() throws IOException {
        double started = seconds(read("/proc/self/stat"), START_TIME);
        return Double.parseDouble(read("/proc/uptime").split(" ")[0]) - started;
    }

    /** The CPU seconds of the living threads, by name. */
    static Map<String, Double> threadTimes() throws IOException {
        Map<String, Double> times = new TreeMap<>();
        for (File task : new File("/proc/self/task").listFiles()) {
            String stat;
            try {
                stat = read(task + "/stat");
            } catch (IOException ended) {
                continue;
            }
            String name = stat.substring(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
            times.merge(name, seconds(stat, USER_TIME) + seconds(stat, SYSTEM_TIME), Double::sum);
        }
        return times;
    }

    private static double seconds(String stat, int field) {
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
        return Long.parseLong(fields[field - FIRST_AFTER_NAME]) / TICKS_PER_SECOND;
    }

    private static String read(String path) throws IOException {
        try (InputStream input = new FileInputStream(path)) {
            return new String(input.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
