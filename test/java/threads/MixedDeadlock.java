// A deadlock between a monitor and a ReentrantLock, and the stacks of its threads by each way of asking for them.

import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

public class MixedDeadlock {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static final class Guard {}

    static Thread start(String name, Thread.State state, Runnable job) throws InterruptedException {
        Thread thread = Thread.ofPlatform().name(name).daemon().start(job);
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void describe(Thread thread) {
        ThreadInfo info = THREADS.getThreadInfo(new long[] {thread.threadId()}, true, true)[0];
        System.out.println(info.getThreadName() + ": " + info.getThreadState() + " on "
                + info.getLockInfo().getClassName() + " of " + info.getLockOwnerName() + ", with "
                + info.getLockedSynchronizers().length + " synchronizers");
        Arrays.stream(info.getLockedMonitors()).map(MixedDeadlock::place).sorted().forEach(System.out::println);
        System.out.println("  same stack: " + info.getStackTrace()[0].equals(thread.getStackTrace()[0]) + " "
                + Arrays.equals(info.getStackTrace(), Thread.getAllStackTraces().get(thread)));
        System.out.println("  limited depth: " + THREADS.getThreadInfo(thread.threadId(), 1).getStackTrace().length);
    }

    static String place(MonitorInfo monitor) {
        return "  holds " + monitor.getClassName() + " in " + monitor.getLockedStackFrame().getMethodName();
    }

    static synchronized void holdAndAcquire(Object monitor, Semaphore gate, ReentrantLock lock) {
        synchronized (monitor) {
            gate.acquireUninterruptibly();
            lock.lock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Guard monitor = new Guard();
        Semaphore gate = new Semaphore(0);
        ReentrantLock lock = new ReentrantLock();
        Thread first = start("first", Thread.State.WAITING, () -> holdAndAcquire(monitor, gate, lock));
        Thread second = start("second", Thread.State.BLOCKED, () -> {
            lock.lock();
            synchronized (monitor) {
                lock.unlock();
            }
        });
        System.out.println("deadlocked before the cycle closes: " + Arrays.toString(THREADS.findDeadlockedThreads()));
        gate.release();
        while (!lock.hasQueuedThread(first) || first.getState() != Thread.State.WAITING) Thread.sleep(1);
        long[] ids = THREADS.findDeadlockedThreads();
        Arrays.sort(ids);
        System.out.println("deadlocked: " + Arrays.equals(ids, new long[] {first.threadId(), second.threadId()}));
        System.out.println("on monitors alone: " + Arrays.toString(THREADS.findMonitorDeadlockedThreads()));
        System.gc();
        describe(first);
        describe(second);
    }
}
