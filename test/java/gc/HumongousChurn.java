// Arrays from a quarter of a megabyte to many megabytes come and go: fresh ones are zeroed, kept ones intact.
// flags: -Xms128m -Xmx128m -Xmn16m

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

public class HumongousChurn {
    static final int MB = 1 << 20;

    public static void main(String[] args) throws Exception {
        AtomicInteger dirty = new AtomicInteger(), damaged = new AtomicInteger();
        inParallel(2, index -> {
            Random random = new Random(index);
            byte[][] bytes = new byte[4][];
            Object[][] references = new Object[3][];
            for (int step = 0; step < 300; step++) {
                // Sizes straddle the powers of two, where region and size-class boundaries lie.
                int size = (MB / 4 << random.nextInt(4)) + random.nextInt(65) - 48;
                int slot = random.nextInt(bytes.length);
                byte[] old = bytes[slot];
                if (old != null && !holds(old, (byte) (old.length | 1))) damaged.incrementAndGet();
                bytes[slot] = new byte[size];
                if (!holds(bytes[slot], (byte) 0)) dirty.incrementAndGet();
                Arrays.fill(bytes[slot], (byte) (size | 1));

                slot = random.nextInt(references.length);
                Object[] table = references[slot];
                for (int i = 0; table != null && i < table.length; i += 4099) {
                    if (!("cell" + i).equals(table[table.length - 1 - i])) damaged.incrementAndGet();
                }
                table = references[slot] = new Object[size / 4];
                for (int i = 0; i < table.length; i += 4099) {
                    if (table[table.length - 1 - i] != null) dirty.incrementAndGet();
                    table[table.length - 1 - i] = "cell" + i;
                }
            }
        });
        System.out.println("fresh arrays not zeroed: " + dirty);
        System.out.println("kept arrays damaged: " + damaged);
        for (int round = 0; round < 3; round++) System.out.println("half the heap in one array: " + halfTheHeap());
    }

    static boolean halfTheHeap() {
        return holds(new byte[64 * MB], (byte) 0);
    }

    static boolean holds(byte[] array, byte value) {
        for (int i = 0; i < array.length; i += 509) if (array[i] != value) return false;
        return array[array.length - 1] == value;
    }

    interface Task {
        void run(int index) throws Throwable;
    }

    /** Runs the task on that many threads and waits for them; any failure ends the process. */
    static void inParallel(int count, Task task) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    task.run(index);
                } catch (Throwable t) {
                    t.printStackTrace();
                    System.exit(1);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
    }
}
