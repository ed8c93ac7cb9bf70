// Deployments with hot code and lambdas come and go in constant memory, and each holder keeps its class usable.
// flags: -Xmx64m -XX:MetaspaceSize=8m
// flags: -Xmx64m -XX:MetaspaceSize=8m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent

import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.function.IntUnaryOperator;

public class Redeployment {
    static final String APPLICATION = "Redeployment$Application";

    public static class Application implements IntUnaryOperator, Callable<Throwable> {
        static final int[] STATE = {3};

        @Override
        public int applyAsInt(int rounds) {
            IntUnaryOperator step = value -> value * 31 + STATE[0];
            int sum = 0;
            for (int i = 0; i < rounds; i++) sum = step.applyAsInt(sum);
            return sum;
        }

        @Override
        public Throwable call() {
            return new Throwable();
        }

        public static int collectInside() {
            System.gc();
            return STATE[0];
        }
    }

    /** Defines the application itself, or asks a loader that is not its parent and then forgets that loader. */
    static final class Loader extends ClassLoader {
        Loader source;

        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (source == null || !name.equals(APPLICATION)) return super.loadClass(name, resolve);
            Class<?> type = source.define(application);
            source = null;
            return type;
        }
    }

    public static class Hidden implements IntUnaryOperator {
        int a00000000, b00000000, c00000000, d00000000, e00000000, f00000000, g00000000, h00000000;
        int i00000000, j00000000, k00000000, l00000000, m00000000, n00000000, o00000000, p00000000;

        @Override
        public int applyAsInt(int value) {
            return value + 1;
        }
    }

    interface Step<T, R> {
        R apply(T argument) throws Throwable;
    }

    static byte[] application;
    static volatile Object holder;

    /** The stock JDK keeps failed definitions, and frees classes and code when it pleases. */
    static boolean promised(boolean isFreed) {
        return isFreed || !System.getProperty("java.vm.name").startsWith("Merapi");
    }

    static byte[] classFile(String name) throws Exception {
        try (InputStream in = Redeployment.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        }
    }

    static Object instanceOf(Class<?> type) throws Exception {
        return type.getConstructor().newInstance();
    }

    static int run(Class<?> type, int argument) throws Exception {
        return ((IntUnaryOperator) instanceOf(type)).applyAsInt(argument);
    }

    static long usedIn(String poolName) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().startsWith(poolName))
                .map(MemoryPoolMXBean::getUsage)
                .mapToLong(usage -> usage.getUsed())
                .sum();
    }

    /** The bounds are far below what the steps would keep if nothing were freed. */
    static void staysFlat(String what, int count, Step<Integer, Integer> step) throws Throwable {
        long sum = 0;
        for (int i = 0; i < 20; i++) sum += step.apply(i);
        System.gc();
        long metaspace = usedIn("Metaspace");
        for (int i = 0; i < count; i++) {
            sum += step.apply(i);
            if (i % 200 == 0) System.gc();
        }
        System.gc();
        System.gc();
        System.out.println(what + ": " + sum + ", flat " + promised(usedIn("Metaspace") - metaspace < 400_000));
    }

    static WeakReference<Class<?>> hold(Step<Class<?>, Object> holderOf) throws Throwable {
        Class<?> type = new Loader().define(application);
        holder = holderOf.apply(type);
        return new WeakReference<>(type);
    }

    static void check(String what, WeakReference<Class<?>> type, Step<Object, Object> use) throws Throwable {
        System.gc();
        System.out.print(what + " keeps: " + !type.refersTo(null) + ", " + use.apply(holder));
        holder = null;
        for (int i = 0; i < 5 && !type.refersTo(null); i++) System.gc();
        System.out.println(", lets go: " + promised(type.refersTo(null)));
    }

    static WeakReference<Class<?>> holdByInitiatingLoader() throws Exception {
        Loader initiator = new Loader();
        initiator.source = new Loader();
        holder = initiator;
        return new WeakReference<>(Class.forName(APPLICATION, false, initiator));
    }

    static MethodHandle collectInside(Class<?> type) throws Exception {
        return MethodHandles.publicLookup().findStatic(type, "collectInside", MethodType.methodType(int.class));
    }

    static int failToDefine(Loader loader, byte[] file) {
        try {
            loader.define(file);
            return 0;
        } catch (LinkageError e) {
            return 1;
        }
    }

    /** Gives the members of the class names that no other has had. */
    static byte[] renamed(byte[] file, int number) {
        String text = new String(file, StandardCharsets.ISO_8859_1);
        return text.replace("00000000", "%08d".formatted(number)).getBytes(StandardCharsets.ISO_8859_1);
    }

    public static void main(String[] args) throws Throwable {
        application = classFile(APPLICATION);
        byte[] hidden = classFile("Redeployment$Hidden");
        check("a backtrace", hold(type -> ((Callable<?>) instanceOf(type)).call()),
                error -> ((Throwable) error).getStackTrace()[0].getClassName());
        check("a method handle", hold(Redeployment::collectInside), handle -> (int) ((MethodHandle) handle).invoke());
        check("an initiating loader", holdByInitiatingLoader(),
                loader -> run(Class.forName(APPLICATION, true, (Loader) loader), 2));
        System.out.println("a frame keeps: " + new Loader().define(application).getMethod("collectInside").invoke(null));

        staysFlat("hidden classes with new names", 3000,
                i -> run(MethodHandles.lookup().defineHiddenClass(renamed(hidden, i), true).lookupClass(), i));
        Loader lasting = new Loader();
        lasting.define(application);
        staysFlat("duplicate definitions", 1000, i -> failToDefine(lasting, application));
        staysFlat("warming up", 300, i -> run(new Loader().define(application), 100));
        long code = usedIn("Code");
        staysFlat("deployments", 600, i -> run(new Loader().define(application), 20_000));
        System.out.println("code is flat: " + promised(usedIn("Code") - code < 300_000));
    }
}
