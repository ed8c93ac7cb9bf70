package workloads.gc;

import java.util.SplittableRandom;

/**
 * Replaces random members of a pool of arrays of 256 KiB to 4 MiB. Mixed sizes and lifetimes fragment the heap. One
 * array in four holds references to young objects, so that a collector has to scan it.
 */
public final class LargeArrays implements Driver.Mutator {
    private static final int SMALLEST_BYTES = 256 << 10;
    private static final int LARGEST_BYTES = 4 << 20;
    private static final int REFERENCE_BYTES = 4;
    /** Elements between those that are written and checked. */
    private static final int STRIDE = 4096;

    private record Stamp(long value) {}

    private final SplittableRandom random;
    private final Object[] pool;
    private final long[] stamps;

    private LargeArrays(long liveBytes, SplittableRandom random) {
        this.random = random;
        pool = new Object[(int) Math.ceilDiv(liveBytes, (SMALLEST_BYTES + LARGEST_BYTES) / 2)];
        stamps = new long[pool.length];
        for (int slot = 0; slot < pool.length; slot++) {
            fill(slot);
        }
    }

    private void fill(int slot) {
        int bytes = random.nextInt(SMALLEST_BYTES, LARGEST_BYTES);
        long stamp = random.nextLong();
        stamps[slot] = stamp;
        if (random.nextInt(4) == 0) {
            Stamp[] references = new Stamp[bytes / REFERENCE_BYTES];
            for (int index = 0; index < references.length; index += STRIDE) {
                references[index] = new Stamp(stamp + index);
            }
            pool[slot] = references;
        } else {
            long[] numbers = new long[bytes / Long.BYTES];
            for (int index = 0; index < numbers.length; index += STRIDE) {
                numbers[index] = stamp + index;
            }
            pool[slot] = numbers;
        }
    }

    private void check(int slot) {
        if (pool[slot] instanceof Stamp[] references) {
            for (int index = 0; index < references.length; index += STRIDE) {
                Driver.check(references[index].value() == stamps[slot] + index, "an array refers to a wrong object");
            }
        } else {
            long[] numbers = (long[]) pool[slot];
            for (int index = 0; index < numbers.length; index += STRIDE) {
                Driver.check(numbers[index] == stamps[slot] + index, "an array holds a wrong number");
            }
        }
    }

    @Override
    public void operate() {
        int slot = random.nextInt(pool.length);
        check(slot);
        fill(slot);
    }

    public static void main(String[] arguments) throws Exception {
        Driver.run(arguments, 256, LargeArrays::new);
    }
}
