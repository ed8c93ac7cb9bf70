// Method.invoke and Constructor.newInstance, through method handles and through the VM's own calls.
// flags:
// flags: -Djdk.reflect.useNativeAccessorOnly=true
import module java.base;
import static testing.Outcomes.*;

public class ReflectiveCalls {
    interface Shape { default String kind() { return "shape"; } }
    static class Base implements Shape {
        private String hidden() { return "base"; }
        String open() { return "base"; }
    }
    static class Derived extends Base {
        Derived() {}
        Derived(long refused) { throw new ArithmeticException("refused " + refused); }
        private String hidden() { return "derived"; }
        @Override String open() { return "derived"; }
        @Override public String kind() { return "derived"; }
    }
    static class Broken { static int value = 1 / Integer.parseInt("0"); static void run() {} }
    static boolean echo(boolean v) { return v; }
    static byte echo(byte v) { return v; }
    static char echo(char v) { return v; }
    static short echo(short v) { return v; }
    static int echo(int v) { return v; }
    static long echo(long v) { return v; }
    static float echo(float v) { return v; }
    static double echo(double v) { return v; }
    static Number echo(Number v) { return v; }
    static void nothing() {}

    public static void main(String[] args) throws Exception {
        Object[] values = {true, (byte) -2, 'c', (short) -300, 1 << 30, Long.MIN_VALUE + 1, 1.5f, 1e300, "text", null};
        for (Class<?> type : List.of(boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class,
                double.class, Number.class)) {
            Method echo = ReflectiveCalls.class.getDeclaredMethod("echo", type);
            show(type.getName(), () -> Arrays.stream(values).map(value -> {
                try { return echo.invoke(null, value); } catch (Exception e) { return e.getClass().getSimpleName(); }
            }).toList());
        }
        Method open = Base.class.getDeclaredMethod("open");
        show("void", () -> ReflectiveCalls.class.getDeclaredMethod("nothing").invoke("ignored", (Object[]) null));
        show("virtual", () -> open.invoke(new Derived()));
        show("private", () -> Base.class.getDeclaredMethod("hidden").invoke(new Derived()));
        show("interface", () -> Shape.class.getMethod("kind").invoke(new Derived()) + " " + Shape.class.getMethod("kind").invoke(new Base()));
        show("on an array", () -> Object.class.getMethod("equals", Object.class).invoke(args, (Object) args));
        show("wrong receiver", () -> open.invoke("text"));
        show("too many", () -> open.invoke(new Base(), 1));
        show("mismatch", () -> Derived.class.getDeclaredConstructor(long.class).newInstance("text"));
        show("constructed", () -> Derived.class.getDeclaredConstructor().newInstance().open());
        show("constructor throws", () -> Derived.class.getDeclaredConstructor(long.class).newInstance('a'));
        show("abstract", () -> InputStream.class.getConstructor().newInstance());
        show("initialiser throws", () -> Broken.class.getDeclaredMethod("run").invoke(null));
    }
}
