package workloads;

import java.util.Locale;

/**
 * Runs a workload and prints {@code iteration NUMBER NANOSECONDS CHECKSUM} after each iteration. The
 * first iteration's time includes the constructor, so that it covers all class loading and set-up.
 */
public final class Harness {
    private Harness() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments.length != 3) {
            System.err.println("usage: workloads.Harness CLASS small|large ITERATIONS");
            System.exit(2);
        }
        Size size = Size.valueOf(arguments[1].toUpperCase(Locale.ROOT));
        int iterations = Integer.parseInt(arguments[2]);

        long start = System.nanoTime();
        Workload workload = Class.forName("workloads." + arguments[0])
                .asSubclass(Workload.class)
                .getDeclaredConstructor(Size.class)
                .newInstance(size);
        for (int number = 1; number <= iterations; number++) {
            Checksum checksum = new Checksum();
            workload.iterate(checksum);
            long elapsed = System.nanoTime() - start;
            System.out.println("iteration " + number + " " + elapsed + " " + Long.toHexString(checksum.value()));
            start = System.nanoTime();
        }
    }
}
