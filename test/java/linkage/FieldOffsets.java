// Instance fields lie where HotSpot's compact headers put them, in seeded hierarchies and in contended classes.
// flags: -XX:+UseCompactObjectHeaders -Xshare:off --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
// javac: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import module java.base;
import jdk.internal.misc.Unsafe;

public class FieldOffsets extends ClassLoader {
    static void print(Class<?> type) {
        StringBuilder line = new StringBuilder(type.getName());
        for (Field field : type.getDeclaredFields())
            if (!Modifier.isStatic(field.getModifiers()))
                line.append(" " + field.getType().descriptorString().charAt(0) + Unsafe.getUnsafe().objectFieldOffset(field));
        System.out.println(line);
    }

    Class<?> extend(Class<?> parent, String name, Random random) {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), c -> {
            c.withSuperclass(ClassDesc.of(parent.getName()));
            for (int i = random.nextInt(5); i > 0; i--) {
                String[] types = {"Z", "B", "C", "I", "J", "D", "[I", "Ljava/lang/Object;"};
                c.withField("f" + i, ClassDesc.ofDescriptor(types[random.nextInt(types.length)]), 0);
            }
        });
        return defineClass(name, bytes, 0, bytes.length);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        FieldOffsets loader = new FieldOffsets();
        for (int chain = 0; chain < 100; chain++) {
            Class<?> type = chain % 10 == 0 ? ForkJoinPool.class : Object.class;
            for (int depth = 0; depth < 5; depth++) print(type = loader.extend(type, "C" + chain + "_" + depth, random));
        }
        for (String name : List.of("ForkJoinPool", "ForkJoinPool$WorkQueue", "atomic.Striped64$Cell", "Exchanger$Slot",
                "SubmissionPublisher$BufferedSubscription", "ConcurrentHashMap"))
            print(Class.forName("java.util.concurrent." + name));
    }
}
