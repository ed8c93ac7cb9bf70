// Threads that race to load, link and initialise the same classes all get the same ones, each initialised once.
import module java.base;
import static java.lang.constant.ConstantDescs.*;

public class RacingLoads extends ClassLoader {
    static { registerAsParallelCapable(); }

    static final int THREADS = 4, CLASSES = 300;
    static final AtomicInteger initialisations = new AtomicInteger();

    public static void count() {
        initialisations.incrementAndGet();
        Thread.yield();
    }

    /** C1 extends C0, C2 and C3 extend C1, and so on. */
    @Override protected Class<?> findClass(String name) {
        int number = Integer.parseInt(name.substring(1));
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), c -> c
                .withSuperclass(number == 0 ? CD_Object : ClassDesc.of("C" + number / 2))
                .withInterfaceSymbols(ClassDesc.of("java.util.List"))
                .withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC,
                        b -> b.invokestatic(ClassDesc.of("RacingLoads"), "count", MTD_void).return_()));
        return defineClass(name, bytes, 0, bytes.length);
    }

    static void race(String label, List<String> names, boolean initialise, ClassLoader loader) throws Exception {
        CyclicBarrier start = new CyclicBarrier(THREADS);
        Callable<List<Class<?>>> job = () -> {
            List<Class<?>> seen = new ArrayList<>();
            for (String name : names) {
                start.await();
                seen.add(Class.forName(name, initialise, loader).arrayType().arrayType());
            }
            return seen;
        };
        try (ExecutorService pool = Executors.newFixedThreadPool(THREADS)) {
            long views = pool.invokeAll(Collections.nCopies(THREADS, job)).stream().map(Future::resultNow).distinct().count();
            System.out.println(label + ": " + views + " view, " + initialisations + " initialisations");
        }
    }

    public static void main(String[] args) throws Exception {
        try (Stream<Path> files = Files.list(Path.of(URI.create("jrt:/java.base/java/time/chrono")))) {
            race("boot loader", files.map(f -> "java.time.chrono." + f.getFileName()).filter(n -> n.endsWith(".class"))
                    .map(n -> n.replace(".class", "")).toList(), false, null);
        }
        race("parallel loader", IntStream.range(0, CLASSES).mapToObj(i -> "C" + (CLASSES - 1 - i)).toList(), true,
                new RacingLoads());
    }
}
