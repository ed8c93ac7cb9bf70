// Threads fill the heap with objects of every size, catch the error, and find the heap usable and their data intact.
// flags: -Xmx16m
// flags: -Xms5m -Xmx5m
// flags: -Xmx24m -Xmn20m -XX:ObjectAlignmentInBytes=16

import java.util.concurrent.atomic.AtomicInteger;

public class FullHeap {
    record Link(Link next, int number, byte[] payload) {}

    static final AtomicInteger INTACT = new AtomicInteger();

    static void fill(int payloadSize) {
        Link list = null;
        int count = 0;
        try {
            for (; ; count++) list = new Link(list, count, new byte[payloadSize]);
        } catch (OutOfMemoryError e) {
            for (; list != null && list.number == count - 1; list = list.next) count--;
            if (list == null && count == 0) INTACT.incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int size : new int[] {0, 1000, 30_000, 700_000}) {
            fill(size);
            System.out.println("payloads of " + size + ", lists intact: " + INTACT.getAndSet(0));
        }
        Object start = new Object();
        Thread[] threads = new Thread[3];
        synchronized (start) { // So that no thread fills the heap while another is still being made.
            for (int i = 0; i < threads.length; i++) {
                int size = 50 << 4 * i;
                threads[i] = new Thread(() -> {
                    synchronized (start) {}
                    fill(size);
                });
                threads[i].start();
            }
        }
        for (Thread thread : threads) thread.join();
        System.out.println("three threads, lists intact: " + INTACT.get());
        System.out.println("a quarter of the heap is free again: "
                + (new byte[(int) Runtime.getRuntime().maxMemory() / 4].length > 0));
    }
}
