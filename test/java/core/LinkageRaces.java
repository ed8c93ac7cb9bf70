// Threads that link one constant or call site at once all end with the outcome that was recorded first.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class LinkageRaces {
    static final int THREADS = 4;
    static final CyclicBarrier ALL_INSIDE = new CyclicBarrier(THREADS);
    static final ClassDesc ME = ClassDesc.of("LinkageRaces");

    /** Runs on every thread before any has finished; with the name "mixed", half of them fail. */
    public static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type) throws Exception {
        if (ALL_INSIDE.await() % 2 == 0 && name.equals("mixed")) throw new IllegalStateException();
        return new Object();
    }
    public static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type) throws Exception {
        return new ConstantCallSite(MethodHandles.constant(Object.class, constant(lookup, name, null)));
    }

    static int outcomes(ExecutorService pool, Consumer<CodeBuilder> code) throws Exception {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Raced"), c -> c.withMethodBody("run", MethodTypeDesc.of(CD_Object),
                ACC_PUBLIC | ACC_STATIC, code.andThen(CodeBuilder::areturn)));
        Method run = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getMethod("run");
        Callable<Object> call = () -> {
            try { return run.invoke(null); } catch (InvocationTargetException e) { return e.getCause().getClass(); }
        };
        var seen = new HashSet<Object>();
        for (Future<Object> outcome : pool.invokeAll(Collections.nCopies(THREADS, call))) seen.add(outcome.get());
        seen.add(call.call());
        return seen.size();
    }

    public static void main(String[] args) throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(THREADS)) {
            var constant = DynamicConstantDesc.ofNamed(ofConstantBootstrap(ME, "constant", CD_Object), "succeeding", CD_Object);
            race("constant", pool, b -> b.ldc(constant));
            for (String name : List.of("succeeding", "mixed")) {
                var site = DynamicCallSiteDesc.of(ofCallsiteBootstrap(ME, "site", CD_CallSite), name, MethodTypeDesc.of(CD_Object));
                race(name + " call site", pool, b -> b.invokedynamic(site));
            }
        }
    }
    static void race(String label, ExecutorService pool, Consumer<CodeBuilder> code) throws Exception {
        int most = 0;
        for (int round = 0; round < 25; round++) most = Math.max(most, outcomes(pool, code));
        System.out.println(label + ": at most " + most + " outcome");
    }
}
