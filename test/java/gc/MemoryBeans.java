// The pool, manager and collector beans have HotSpot's names and relations, and follow what the collector does.
// flags: -Xmx64m -Xmn16m -XX:+UseSerialGC
// flags: -Xmx64m -Xmn16m -XX:+UseParallelGC
// flags: -Xmx64m -Xmn16m -XX:+UseG1GC

import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;

public class MemoryBeans {
    static volatile Object sink;

    public static void main(String[] args) {
        List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP || pool.getName().equals("Metaspace"))
                .sorted((a, b) -> a.getName().compareTo(b.getName()))
                .toList();
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)
                .stream().sorted((a, b) -> a.getName().compareTo(b.getName())).toList();
        for (int i = 0; i < 50_000; i++) sink = new byte[1000];
        sink = new byte[3 << 20];
        System.gc();

        for (MemoryPoolMXBean pool : pools) {
            System.out.println(pool.getName() + " is managed by " + new TreeSet<>(Arrays.asList(pool.getMemoryManagerNames())));
            System.out.println("  has a collection usage: " + (pool.getCollectionUsage() != null));
            System.out.println("  thresholds: " + pool.isUsageThresholdSupported() + " " + pool.isCollectionUsageThresholdSupported());
            System.out.println("  peak covers use: " + (pool.getUsage().getUsed() <= pool.getPeakUsage().getUsed()));
            if (!pool.getName().contains("Eden")) continue;
            long peak = pool.getPeakUsage().getUsed();
            pool.resetPeakUsage();
            System.out.println("  peak falls on reset: " + (pool.getPeakUsage().getUsed() < peak));
        }
        for (GarbageCollectorMXBean collector : collectors) {
            System.out.println(collector.getName() + " collects " + new TreeSet<>(Arrays.asList(collector.getMemoryPoolNames())));
            if (collector.getName().contains("Concurrent")) continue;
            GcInfo info = collector.getLastGcInfo();
            String eden = Arrays.stream(collector.getMemoryPoolNames()).filter(name -> name.contains("Eden")).findAny().get();
            System.out.println("  last is numbered by the count: " + (info.getId() == collector.getCollectionCount()));
            System.out.println("  emptied eden: " + (info.getMemoryUsageAfterGc().get(eden).getUsed() == 0));
            System.out.println("  has a thread count: " + info.containsKey("GcThreadCount"));
        }
        long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        System.out.println("the kept array is counted: " + (used > 3 << 20 && used < 16 << 20));
    }
}
