// SoftRefLRUPolicyMSPerMB decides whether an unused soft reference outlives collections, and --finalization whether
// finalizers run.
// flags: -Xmx64m
// flags: -Xmx64m -XX:SoftRefLRUPolicyMSPerMB=0 --finalization=disabled

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;

public class ReferenceOptions {
    static volatile boolean finalized;

    @Override
    @SuppressWarnings("removal")
    protected void finalize() {
        finalized = true;
    }

    public static void main(String[] args) throws Exception {
        Reference<Object> soft = new SoftReference<>(new Object());
        Reference<Object> phantom = new PhantomReference<>(new ReferenceOptions(), null);
        for (int i = 0; i < 3 || !phantom.refersTo(null); i++) {
            Thread.sleep(5); // A soft reference's age is counted in milliseconds.
            System.gc();
        }
        System.out.println("soft reference cleared: " + soft.refersTo(null));
        System.out.println("finalized: " + finalized);
    }
}
