// What compiled code assumes, and its ways back to the interpreter: each case runs hot, and then its assumption fails.
// flags:
// flags: -XX:ReservedCodeCacheSize=4m
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.CountDownLatch;

public class TierTransitions {
    static final int HOT = 20_000;

    static class Box {
        long value = 3;
        long get() { return value; }
        void set(long next) { value = next; }
    }

    static class Doubling extends Box {
        @Override long get() { return 2 * value; }
        @Override void set(long next) { value = next + 1; }
    }

    static long useAccessors(Box box, int i, double scale) {
        box.set(i);
        return i + (long) (scale * i) + box.get();
    }

    static long many(int a, long b, double c, Object d, float e, long f, int g, String h, double i, long j) {
        return a + b + (long) c + d.toString().length() + (long) e + f + g + new String(h).length() + (long) i + j;
    }

    /** More live operands than there are registers, around a store to a local that is still on the stack. */
    static long deepExpression(int a, long b, double c) {
        return (a + 1) * ((a + 2) + ((b + 3) * ((a + 4) - ((b + 5) ^ ((a + 6) + ((b + 7) * ((a + 8) + ((a + 9) * ((b + 10)
                + ((a + 11) - (a + ((a = a * 31) + (b << a) + (long) (c % 7) + b / (a | 1)))))))))))));
    }

    static class Late {
        static int step(int i) { return i ^ 5; }
    }

    static long coldBranches(int i) {
        return i + switch (i / 1000) {
            case 3 -> Late.step(i);
            case 7 -> "seven".length();
            case 11 -> new int[2][3][0].length;
            case 15 -> (Object) i instanceof Comparable ? 1 : 2;
            default -> 0;
        };
    }

    static final CountDownLatch readerStarted = new CountDownLatch(1);
    static volatile long seenByReader;
    static Thread reader;

    static long readTotal() { return SlowInit.total; }

    /** The method is compiled while the class initialises, and another thread must still wait in it. */
    static class SlowInit {
        static long total;
        static {
            for (int i = 0; i < HOT; i++) total = readTotal() + i;
            reader.start();
            try { readerStarted.await(); } catch (InterruptedException e) { throw new AssertionError(e); }
            for (int i = 0; i < 50 * HOT; i++) total = readTotal() + 1;
        }
    }

    static final CountDownLatch finalized = new CountDownLatch(HOT);

    static class Plain { }

    static class Finalizable extends Plain {
        @SuppressWarnings("removal") @Override protected void finalize() { finalized.countDown(); }
    }

    static int catchInLoop(int[] numbers) {
        int caught = 0;
        for (int i = 0; i < HOT; i++) {
            try {
                caught += numbers[i < HOT / 2 ? 0 : i % 3] / (i % 1000 == 999 && i > HOT / 2 ? 0 : 1);
            } catch (ArrayIndexOutOfBoundsException | ArithmeticException e) {
                caught += 1000;
            }
        }
        return caught;
    }

    static String readTruncated() throws Exception {
        Path file = Files.createTempFile("truncated", ".bin");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer map = channel.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            long sum = 0;
            for (int i = 0; i < HOT; i++) sum += map.getLong(i);
            channel.truncate(0);
            for (int i = 0; i < HOT; i++) {
                sum += map.getLong(i);
                Thread.yield(); // HotSpot throws at its next call into the VM.
            }
            return "read " + sum;
        } catch (InternalError e) {
            return "InternalError";
        }
    }

    static Box doubling() { return new Doubling(); }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        Box box = new Box();
        for (int i = 0; i < 2 * HOT; i++) sum += useAccessors(i == HOT ? box = doubling() : box, i, 1.5);
        System.out.println("overridden accessors " + sum);

        MethodHandle handle = MethodHandles.lookup().findStatic(TierTransitions.class, "many", MethodType.methodType(
                long.class, int.class, long.class, double.class, Object.class, float.class, long.class, int.class,
                String.class, double.class, long.class));
        for (int i = 0; i < HOT; i++) {
            sum += many(-i, i, -0.5 * i, i, i, -1, i, "h", i, Long.MIN_VALUE);
            sum += (long) handle.invokeExact(i, 2L, 3.0, (Object) i, -5f, 6L, -7, "eight", 9.0, 10L);
        }
        System.out.println("arguments on the stack " + sum);

        for (int i = 0; i < HOT; i++) sum += deepExpression(i - 100, sum, i * 1.25) + coldBranches(i);
        System.out.println("spills and cold branches " + sum);

        reader = new Thread(() -> {
            readerStarted.countDown();
            seenByReader = readTotal();
        });
        long total = readTotal();
        reader.join();
        System.out.println("initialisation " + total + " " + seenByReader);

        for (int i = 0; i < 2 * HOT; i++) sum += (i < HOT ? new Plain() : new Finalizable()).hashCode() & 0;
        System.gc();
        finalized.await();
        System.out.println("all finalized");
        System.out.println("late handlers " + catchInLoop(new int[] {1, 2}));
        System.out.println("truncated mapping " + readTruncated());
    }
}
