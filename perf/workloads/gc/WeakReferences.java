package workloads.gc;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.SplittableRandom;

/**
 * Replaces random members of a table of weak references: 2^20 of them in the default 64 MB. Half of the referents are
 * also held strongly and must stay. The collector clears and enqueues the references to the rest.
 */
public final class WeakReferences implements Driver.Mutator {
    /** A reference 32, two table slots 8, and half of a referent of 48. */
    private static final int SLOT_BYTES = 64;
    private static final int REFERENT_LENGTH = 4;

    private final SplittableRandom random;
    private final ReferenceQueue<long[]> queue = new ReferenceQueue<>();
    private final WeakReference<?>[] weak;
    private final long[][] strong;

    private WeakReferences(long liveBytes, SplittableRandom random) {
        this.random = random;
        weak = new WeakReference<?>[(int) (liveBytes / SLOT_BYTES)];
        strong = new long[weak.length][];
        for (int slot = 0; slot < weak.length; slot++) {
            fill(slot);
        }
    }

    private void fill(int slot) {
        long[] referent = new long[REFERENT_LENGTH];
        referent[0] = slot;
        weak[slot] = new WeakReference<>(referent, queue);
        strong[slot] = random.nextBoolean() ? referent : null;
    }

    @Override
    public void operate() {
        int slot = random.nextInt(weak.length);
        long[] referent = (long[]) weak[slot].get();
        Driver.check(strong[slot] == null || strong[slot] == referent, "a reference lost a reachable referent");
        Driver.check(referent == null || referent[0] == slot, "a reference has a wrong referent");
        fill(slot);
        // An operation makes one reference and takes up to one from the queue, so the queue cannot grow for long.
        Reference<? extends long[]> enqueued = queue.poll();
        Driver.check(enqueued == null || enqueued.refersTo(null), "an enqueued reference was not cleared");
    }

    public static void main(String[] arguments) throws Exception {
        Driver.run(arguments, 64, WeakReferences::new);
    }
}
