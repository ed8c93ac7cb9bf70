// A concurrent cycle is counted and announced, with the cause by which monitoring libraries know concurrent work.
// flags: -Xmx64m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent
// flags: -Xmx64m -XX:+UseConcMarkSweepGC -XX:+ExplicitGCInvokesConcurrent

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class CycleNotifications {
    static final Map<String, String> ACTIONS =
            Map.of("G1 Concurrent GC", "end of concurrent GC pause", "ConcurrentMarkSweep", "end of major GC");

    public static void main(String[] args) throws Exception {
        GarbageCollectorMXBean bean = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(collector -> ACTIONS.containsKey(collector.getName())).findAny().get();
        BlockingQueue<CompositeData> events = new LinkedBlockingQueue<>();
        ((NotificationEmitter) bean)
                .addNotificationListener((event, handback) -> events.add((CompositeData) event.getUserData()), null, null);
        System.gc();
        GarbageCollectionNotificationInfo event = GarbageCollectionNotificationInfo.from(events.take());
        System.out.println("cause: " + event.getGcCause());
        System.out.println("has its bean's action: " + event.getGcAction().equals(ACTIONS.get(event.getGcName())));
        System.out.println("is counted: " + (bean.getCollectionCount() >= event.getGcInfo().getId()));
        System.out.println("shows every pool: "
                + (event.getGcInfo().getMemoryUsageAfterGc().size() == ManagementFactory.getMemoryPoolMXBeans().size()));
    }
}
