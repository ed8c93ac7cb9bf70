// System.arraycopy, reflective arrays, clone and intern: their results, and the exact exceptions for bad arguments.
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

public class ArrayNatives {
    static void show(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + Arrays.deepToString(new Object[] {action.call()}));
        } catch (NullPointerException e) {
            System.out.println(label + ": " + e.getClass());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    static List<Object> samples() {
        return Arrays.asList(null, "text", new boolean[] {true}, new byte[] {-1}, new char[] {'c'}, new short[] {-2},
                new int[] {16_777_217}, new long[] {Long.MAX_VALUE}, new float[] {1.5f}, new double[] {2.5},
                new String[] {"s"}, new Object[] {3}, new Number[] {4}, new int[][] {{5}});
    }

    static Object copy(Object from, int fromStart, Object to, int toStart, int count) {
        System.arraycopy(from, fromStart, to, toStart, count);
        return to;
    }

    static void copies() {
        for (Object from : samples()) for (Object to : samples()) show("copy", () -> copy(from, 0, to, 0, 1));
        int[] edges = {-1, 0, 2, 4, Integer.MAX_VALUE};
        for (int a : edges) for (int b : edges) for (int n : edges) {
            show("ints", () -> copy(new int[] {1, 2, 3}, a, new int[4], b, n));
            show("objects", () -> copy(new Object[] {"a", "b", "c"}, a, new String[4], b, n));
        }
        String[] partial = new String[4];
        show("misfit", () -> copy(new Object[] {"a", null, 1, "b"}, 0, partial, 0, 4));
        show("copied before it", () -> partial);
    }

    static void elements() {
        List<Object> values = Arrays.asList(null, "text", true, (byte) -3, 'd', (short) -4, 5, 6L, 7f, 8d);
        for (Object array : samples()) {
            show("length", () -> Array.getLength(array));
            show("get", () -> Array.get(array, 0));
            show("get outside", () -> Array.get(array, 1));
            show("getBoolean", () -> Array.getBoolean(array, 0));
            show("getChar", () -> Array.getChar(array, 0));
            show("getShort", () -> Array.getShort(array, 0));
            show("getLong", () -> Array.getLong(array, 0));
            show("getFloat", () -> Array.getFloat(array, 0));
            show("getDouble", () -> Array.getDouble(array, 0));
            for (Object value : values) show("set", () -> { Array.set(array, 0, value); return array; });
            show("set outside", () -> { Array.set(array, -1, 1); return array; });
            show("setByte", () -> { Array.setByte(array, 0, (byte) -9); return array; });
            show("setChar", () -> { Array.setChar(array, 0, 'e'); return array; });
            show("setFloat", () -> { Array.setFloat(array, 0, 0.1f); return array; });
        }
    }

    static void creation() {
        Class<?> deepest = Array.newInstance(int.class, new int[255]).getClass();
        for (Class<?> type : new Class<?>[] {null, void.class, char.class, String[].class, deepest}) {
            for (int length : new int[] {-1, 0}) show("new", () -> Array.newInstance(type, length).getClass());
            for (int[] lengths : new int[][] {null, {}, {0, -1}, {2, 0, 3}, new int[256]}) {
                show("new nested", () -> Array.newInstance(type, lengths));
            }
        }
    }

    static class Sheep implements Cloneable {
        static final CountDownLatch finalized = new CountDownLatch(2);
        Object wool = "wool";
        long weight = 1L << 40;

        Sheep copy() throws CloneNotSupportedException { return (Sheep) clone(); }

        @SuppressWarnings("removal") @Override protected void finalize() { finalized.countDown(); }
    }

    static String cloneSheep() throws CloneNotSupportedException {
        Sheep original = new Sheep();
        synchronized (original) {
            original.hashCode();
            Sheep copy = original.copy();
            return copy.wool + " " + copy.weight + " " + Thread.holdsLock(copy);
        }
    }

    static void clones() throws InterruptedException {
        show("not cloneable", () -> new ArrayNatives().clone());
        show("clone", ArrayNatives::cloneSheep);
        while (!Sheep.finalized.await(10, java.util.concurrent.TimeUnit.MILLISECONDS)) System.gc();
        System.out.println("the original and its clone were finalized");
    }

    static void interning() {
        show("literals", () -> List.of(new String("caf\u00e9").intern() == "caf\u00e9",
                new String("\u20ac\0").intern() == "\u20ac\0", new String().intern() == ""));
        WeakReference<String> dropped = new WeakReference<>("dropped".repeat(3).intern());
        List<List<String>> lists = IntStream.range(0, 4).parallel()
                .mapToObj(t -> IntStream.range(0, 30_000).mapToObj(i -> Integer.toString(i).intern()).toList()).toList();
        System.gc();
        List<Integer> distinct = new ArrayList<>();
        for (int i = 0; i < 30_000; i++) {
            for (List<String> list : lists) if (list.get(i) != Integer.toString(i).intern()) distinct.add(i);
        }
        System.out.println("not unique: " + distinct + "; unused one is gone: " + (dropped.get() == null));
    }

    public static void main(String[] args) throws Exception {
        copies();
        elements();
        creation();
        clones();
        interning();
    }
}
