// A pool's usage threshold is reported once for each crossing, and its collection threshold after each collection.
// flags: -Xmx96m -Xmn8m

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

public class PoolThresholds {
    static final int THRESHOLD = 20 << 20;
    static final BlockingQueue<Notification> EVENTS = new LinkedBlockingQueue<>();
    static Object[] kept;

    static void keepTooMuch() {
        kept = new Object[30_000];
        for (int i = 0; i < kept.length; i++) kept[i] = new byte[1000];
        System.gc();
    }

    static void await(MemoryPoolMXBean pool) throws InterruptedException {
        Notification event = EVENTS.take();
        MemoryNotificationInfo info = MemoryNotificationInfo.from((CompositeData) event.getUserData());
        System.out.println(event.getType() + ", count " + info.getCount() + ", names the pool: "
                + info.getPoolName().equals(pool.getName()) + ", is over: " + (info.getUsage().getUsed() >= THRESHOLD));
    }

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean old = null;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()) old = pool;
        }
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean())
                .addNotificationListener((event, handback) -> EVENTS.add(event), null, null);

        old.setUsageThreshold(THRESHOLD);
        for (int crossing = 0; crossing < 2; crossing++) {
            keepTooMuch();
            await(old);
            System.out.println("exceeded: " + old.isUsageThresholdExceeded());
            kept = null;
            while (old.isUsageThresholdExceeded()) System.gc();
        }
        old.setUsageThreshold(0);

        keepTooMuch();
        System.gc();
        old.setCollectionUsageThreshold(THRESHOLD);
        for (int collection = 0; collection < 2; collection++) {
            System.gc();
            await(old);
        }
    }
}
