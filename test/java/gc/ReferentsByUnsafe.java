// A referent that is read behind Reference.get's back, while marking goes on, is alive from then on.
// flags: -Xmx256m -XX:+ExplicitGCInvokesConcurrent --sun-misc-unsafe-memory-access=allow
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import sun.misc.Unsafe;

public class ReferentsByUnsafe {
    static final List<Integer> slowToMark = new LinkedList<>();
    static List<Object> held = new ArrayList<>();

    static List<Reference<Object>> newOldReferences() {
        List<Reference<Object>> references = new ArrayList<>();
        for (int i = 0; i < 5000; i++) {
            held.add(new int[] {i});
            references.add(new WeakReference<>(held.getLast()));
        }
        System.gc();
        return references;
    }

    @SuppressWarnings("removal")
    static int countClearedThoughHeld(Unsafe unsafe) throws Exception {
        long offset = unsafe.objectFieldOffset(Reference.class.getDeclaredField("referent"));
        List<Reference<Object>> references = newOldReferences();
        held = new ArrayList<>();
        Thread collector = Thread.ofPlatform().start(System::gc);
        while (collector.isAlive() && held.size() < references.size()) {
            held.add(unsafe.getObject(references.get(held.size()), offset));
            LockSupport.parkNanos(10_000);
        }
        collector.join();
        int cleared = 0;
        for (int i = 0; i < held.size(); i++) {
            if (!references.get(i).refersTo(held.get(i))) cleared++;
        }
        return cleared;
    }

    public static void main(String[] args) throws Exception {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (int i = 0; i < 500_000; i++) slowToMark.add(i);
        for (int round = 0; round < 3; round++) {
            System.out.println("cleared though held: " + countClearedThoughHeld((Unsafe) field.get(null)));
        }
    }
}
