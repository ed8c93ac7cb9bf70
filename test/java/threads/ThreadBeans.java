// The platform MBean server starts, every attribute can be read, and ThreadInfo shows locks where they were taken.
// flags: -Xmx64m

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.management.*;

public class ThreadBeans {
    static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static volatile Object sink;

    static final class Outer {}
    static final class Inner {}
    static final class Gate {}

    static final Outer OUTER = new Outer();
    static final Gate GATE = new Gate();
    static final ReentrantLock LOCK = new ReentrantLock();

    static synchronized void holdThree() {
        synchronized (OUTER) {
            synchronized (new Inner()) {
                passGate();
            }
        }
    }

    static void passGate() {
        LOCK.lock();
        synchronized (GATE) {
            LOCK.unlock();
        }
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void locks() throws Exception {
        Thread holder = new Thread(ThreadBeans::holdThree, "holder");
        THREADS.setThreadContentionMonitoringEnabled(true);
        synchronized (GATE) {
            holder.start();
            await(holder, Thread.State.BLOCKED);
            System.gc();
            long[] ids = {holder.threadId()};
            ThreadInfo info = THREADS.getThreadInfo(ids, true, true)[0];
            System.out.println(info.getLockInfo().getClassName() + " of " + info.getLockOwnerName());
            for (MonitorInfo monitor : info.getLockedMonitors())
                System.out.println(monitor.getClassName() + " in " + monitor.getLockedStackFrame().getMethodName());
            System.out.println(info.getLockedSynchronizers()[0].getClassName());
            System.out.println("blocked: " + info.getBlockedCount() + ", timed " + (info.getBlockedTime() >= 0));
            ThreadInfo top = THREADS.getThreadInfo(ids, true, false, 1)[0];
            System.out.println("top only: " + top.getStackTrace().length + " " + top.getLockedMonitors().length);

            Path dump = Files.createTempDirectory("dump").resolve("threads.txt");
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            Files.readAllLines(dump).stream().filter(line -> line.contains("<ThreadBeans$"))
                    .map(line -> line.replaceAll("@.*", "")).sorted().forEach(System.out::println);
            Files.delete(dump);
            Files.delete(dump.getParent());
        }
        holder.join();
        System.out.println("ended: " + THREADS.getThreadInfo(holder.threadId()) + " "
                + THREADS.getThreadUserTime(holder.threadId()));
    }

    static void deadlock() throws Exception {
        Object[] forks = {new Object(), new Object(), new Object()};
        Phaser seated = new Phaser(forks.length);
        for (int i = 0; i < forks.length; i++) {
            Object left = forks[i], right = forks[(i + 1) % forks.length];
            Thread.ofPlatform().name("diner " + i).daemon().start(() -> {
                synchronized (left) {
                    seated.arriveAndAwaitAdvance();
                    synchronized (right) {}
                }
            });
        }
        long[] ids;
        while ((ids = THREADS.findMonitorDeadlockedThreads()) == null) Thread.sleep(1);
        Arrays.sort(ids);
        for (ThreadInfo info : THREADS.getThreadInfo(ids))
            System.out.println(info.getThreadName() + " waits for " + info.getLockOwnerName());
    }

    static void counts() throws Exception {
        long started = THREADS.getTotalStartedThreadCount(), allocated = THREADS.getTotalThreadAllocatedBytes();
        Thread.ofPlatform().start(() -> sink = new byte[5_000_000]).join();
        System.out.println("started: " + (THREADS.getTotalStartedThreadCount() > started));
        System.out.println("an ended thread's bytes count: "
                + (THREADS.getTotalThreadAllocatedBytes() - allocated >= 5_000_000));
        System.out.println("peak covers live: " + (THREADS.getPeakThreadCount() >= THREADS.getThreadCount()));
        System.out.println("user time within total: "
                + (THREADS.getCurrentThreadUserTime() >= 0 && THREADS.getCurrentThreadCpuTime() > 0));
    }

    static void flags() {
        HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("MaxHeapSize", "MaxRAMPercentage", "UseTLAB", "ErrorFile"))
            System.out.println(name + "=" + vm.getVMOption(name).getValue());
        vm.setVMOption("ShowCodeDetailsInExceptionMessages", "false");
        System.out.println(vm.getVMOption("ShowCodeDetailsInExceptionMessages"));
        try {
            vm.getVMOption("NoSuchOption");
        } catch (IllegalArgumentException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(null, null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        locks();
        deadlock();
        counts();
        flags();
    }
}
