// Threads load, link, run and drop classes while cycles mark and old regions move; interned strings keep their identity.
// flags: -Xmx48m -Xmn4m -XX:MetaspaceSize=4m
// flags: -Xmx48m -Xmn4m -XX:MetaspaceSize=4m -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent -XX:MaxTenuringThreshold=1

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;

public class UnloadingUnderLoad {
    static final String PREFIX = "UnloadingUnderLoad$";
    static final String NUMBER = "0000000";

    public static class Token {}

    public static class Base {
        public static String name(Token token) {
            return "base";
        }
    }

    public static class Plugin0000000 implements Supplier<String> {
        static final Plugin0000000[][] GRID = new Plugin0000000[1][1];

        @Override
        public String get() {
            GRID[0][0] = this;
            Supplier<String> lambda = () -> Base.name(null).isEmpty() ? null : "text0000000";
            return lambda.get();
        }
    }

    /** Defines one class, and leaves the rest to its parent. */
    static final class Loader extends ClassLoader {
        final Class<?> type;

        Loader(ClassLoader parent, String name, String number) throws Exception {
            super(parent);
            type = define(name, number);
        }

        Class<?> define(String name, String number) throws Exception {
            try (InputStream in = UnloadingUnderLoad.class.getResourceAsStream(PREFIX + name + ".class")) {
                String text = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
                byte[] file = text.replace(NUMBER, number).getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(null, file, 0, file.length);
            }
        }
    }

    record Deployment(Supplier<?> plugin, String number, String interned) {
        boolean isWhole() {
            return plugin.get() == ("text" + number).intern() && interned == ("other" + number).intern();
        }
    }

    /** Each plugin's loader is constrained to agree with the shared one on Token, which neither loads. */
    static int churn(ClassLoader shared, int seed) throws Exception {
        Random random = new Random(seed);
        Deployment[] kept = new Deployment[40];
        byte[][] ballast = new byte[4000][];
        int whole = 0;
        for (int i = 0; i < 600; i++) {
            String number = "%07d".formatted(seed * 100_000 + i);
            Class<?> type = new Loader(shared, "Plugin" + NUMBER, number).type;
            Supplier<?> plugin = (Supplier<?>) type.getConstructor().newInstance();
            kept[random.nextInt(kept.length)] = new Deployment(plugin, number, ("other" + number).intern());
            for (Deployment deployment : kept) whole += deployment != null && deployment.isWhole() ? 1 : 0;
            for (int j = 0; j < 60; j++) ballast[random.nextInt(ballast.length)] = new byte[800];
            if (i % 50 == 0) Thread.getAllStackTraces();
            if (i % 200 == 199) System.gc();
        }
        return whole;
    }

    public static void main(String[] args) throws Exception {
        Loader shared = new Loader(UnloadingUnderLoad.class.getClassLoader(), "Base", NUMBER);
        try (ExecutorService threads = Executors.newFixedThreadPool(3)) {
            List<Callable<Integer>> tasks = new ArrayList<>();
            for (int seed : new int[] {1, 2, 3}) tasks.add(() -> churn(shared, seed));
            for (Future<Integer> result : threads.invokeAll(tasks)) System.out.println("whole: " + result.get());
        }
        System.gc();
        System.out.println("unloaded: " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 3000));

        Class<?> survivor = new Loader(shared, "Plugin" + NUMBER, NUMBER).type;
        ((Supplier<?>) survivor.getConstructor().newInstance()).get();
        System.gc();
        Class.forName(PREFIX + "Token", false, shared);
        try {
            ((Loader) survivor.getClassLoader()).define("Token", NUMBER);
        } catch (LinkageError e) {
            System.out.println("the constraint still holds: " + e.getMessage().startsWith("loader constraint"));
        }
    }
}
