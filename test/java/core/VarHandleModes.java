// Every access mode of VarHandle on fields, statics and arrays of every type; views; failures.
// flags:
// flags: -esa
import module java.base;
import static testing.Outcomes.*;

public class VarHandleModes {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; String text = "start";
    final int fixed = 1;
    static long counter;
    static class Lazy { static int value = report(); static int report() { System.out.println("Lazy is initialised"); return 4; } }

    static Object everyMode(VarHandle handle, Object value, Object... coordinates) throws Throwable {
        var results = new ArrayList<Object>();
        for (VarHandle.AccessMode mode : VarHandle.AccessMode.values()) {
            if (!handle.isAccessModeSupported(mode) || mode.name().startsWith("WEAK")) continue;
            var arguments = new ArrayList<>(List.of(coordinates));
            while (arguments.size() < handle.accessModeType(mode).parameterCount()) arguments.add(value);
            Object result = handle.toMethodHandle(mode).invokeWithArguments(arguments);
            results.add(result instanceof Character character ? (int) character : result);
        }
        return results;
    }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        var target = new VarHandleModes();
        var samples = new TreeMap<String, Object>(Map.of("b", (byte) -77, "c", '\uf00d', "j", 1L << 40, "f", 1.5f, "text", "new"));
        for (var sample : samples.entrySet()) {
            VarHandle field = lookup.unreflectVarHandle(VarHandleModes.class.getDeclaredField(sample.getKey()));
            show("field " + field.varType(), () -> everyMode(field, sample.getValue(), target));
        }
        for (Object array : List.of(new boolean[] {true, false}, new short[] {-300, 0}, new int[] {7, 0}, new double[] {.5, 0}))
            show(array.getClass().getSimpleName(), () -> everyMode(MethodHandles.arrayElementVarHandle(array.getClass()),
                    java.lang.reflect.Array.get(array, 0), array, 1));

        VarHandle i = lookup.findVarHandle(VarHandleModes.class, "i", int.class);
        VarHandle total = lookup.findStaticVarHandle(VarHandleModes.class, "counter", long.class);
        for (int n = 0; n < 20_000; n++) {
            while (!i.weakCompareAndSet(target, n, n + 1)) Thread.onSpinWait();
            long unused = (long) total.getAndAdd((long) (int) i.getAcquire(target));
        }
        show("hot", () -> target.i + " " + counter);
        show("converted", () -> (double) i.get(target) + " " + (Object) i.getAndSet(target, (byte) 3));
        show("exact", () -> (long) i.withInvokeExactBehavior().get(target));
        show("wrong receiver", () -> (int) i.get("text"));
        show("null receiver", () -> (int) i.get((VarHandleModes) null));
        show("wrong arity", () -> (int) i.get());
        show("final", () -> { lookup.findVarHandle(VarHandleModes.class, "fixed", int.class).set(target, 2); return 0; });
        show("missing", () -> lookup.findVarHandle(VarHandleModes.class, "i", long.class));
        show("static for instance", () -> lookup.findVarHandle(VarHandleModes.class, "counter", long.class));
        VarHandle lazy = lookup.findStaticVarHandle(Lazy.class, "value", int.class);
        System.out.println("found");
        show("lazy", () -> (int) lazy.getVolatile());
        VarHandle objects = MethodHandles.arrayElementVarHandle(Object[].class);
        show("store check", () -> { objects.set(new String[1], 0, 1); return 0; });
        show("bounds", () -> objects.get(new Object[1], 1));
        show("byte view", () -> (long) MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN)
                .get(new byte[] {0, 1, 2, 3, 4, 5, 6, 7, 8}, 1));
        show("buffer view", () -> (int) MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN)
                .getAndAdd(ByteBuffer.allocateDirect(8).put(4, (byte) 9), 4, 1));
        show("by reflection", () -> VarHandle.class.getMethod("getAndAddRelease", Object[].class).invoke(i, (Object) new Object[0]));
    }
}
