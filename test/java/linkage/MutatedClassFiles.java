// Seeded changes to the bytes of a class give the same outcome as on the reference: the same error, or none.
// With the arguments ROUNDS and "messages", it runs longer and prints the start of each message too.
// javac: -g
import java.io.IOException;
import java.util.AbstractList;
import java.util.List;
import java.util.Random;

public class MutatedClassFiles {
    /** Uses no invokedynamic, so that it is also valid as an old class file. */
    static class Plain extends AbstractList<Number> implements Cloneable {
        static final long LIMIT = 7;
        double[][] grid = new double[2][3];
        Number last;

        Plain(boolean flag) { this(flag ? Integer.valueOf(1) : new StringBuilder(flag ? "a" : "b")); }
        Plain(Object seed) { modCount = seed instanceof Number ? 1 : 2; }
        @Override public int size() { return grid.length; }
        @Override public Number get(int index) {
            long sum = LIMIT;
            for (double[] row : grid) for (int i = 0; i < row.length; i++) sum += row[i]++ * index;
            switch (index) { case 0: sum--; case 1: sum <<= 2; case 2: break; default: return null; }
            switch (index) { case 10: return last = 1.5f; case 1000: return sum; default: return last; }
        }
        Object guarded(List<String> names, byte[] bytes) throws IOException {
            synchronized (names) {
                try { return names.isEmpty() ? clone() : new String[] {names.get(bytes[0])}; }
                catch (CloneNotSupportedException | IllegalStateException e) { throw new IOException(e); }
                finally { removeRange(0, super.hashCode()); }
            }
        }
    }

    sealed interface Shape permits Modern { default int sides() { return 0; } }
    record Modern(int width, @Deprecated List<String> names) implements Shape {
        Runnable task(long delay) { return () -> names.add("after " + delay + Shape.super.sides()); }
    }

    static String outcome(String name, byte[] bytes, boolean showsMessage) {
        ClassLoader loader = new ClassLoader(null) {
            @Override protected Class<?> findClass(String wanted) throws ClassNotFoundException {
                byte[] found = wanted.equals(name) ? bytes : wanted.equals(Shape.class.getName()) ? bytesOf(Shape.class) : null;
                if (found == null) throw new ClassNotFoundException(wanted);
                return defineClass(wanted, found, 0, found.length);
            }
        };
        try {
            Class.forName(name, true, loader);
            return "ok";
        } catch (ClassNotFoundException | LinkageError e) {
            String message = String.valueOf(e.getMessage()).replaceAll("(?s)  Bytecode:.*|@[0-9a-f]{6,}", "").replace('\n', '|');
            return e.getClass().getSimpleName() + (showsMessage ? " " + message : "");
        }
    }

    static byte[] bytesOf(Class<?> type) {
        try (var in = type.getResourceAsStream(type.getName() + ".class")) { return in.readAllBytes(); }
        catch (IOException e) { throw new AssertionError(e); }
    }

    static void mutate(Class<?> type, int version, int rounds, boolean showsMessage) {
        byte[] original = bytesOf(type);
        original[7] = (byte) version;
        System.out.println(type.getSimpleName() + " " + version + ": " + outcome(type.getName(), original, true));
        Random random = new Random(version);
        for (int round = 0; round < rounds; round++) {
            byte[] bytes = original.clone();
            // The second half of the file has the code and the attributes, where most of the rules are.
            int at = random.nextInt(round % 4 == 0 ? 0 : bytes.length / 2, bytes.length);
            bytes[at] = (byte) (random.nextBoolean() ? random.nextInt(256) : bytes[at] + random.nextInt(-3, 4));
            System.out.println(at + "=" + (bytes[at] & 0xff) + " " + outcome(type.getName(), bytes, showsMessage));
        }
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 400;
        for (int version : new int[] {49, 50, 69}) mutate(Plain.class, version, rounds, args.length > 1);
        mutate(Modern.class, 69, rounds, args.length > 1);
    }
}
