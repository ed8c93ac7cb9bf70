// Native methods link by name or by registration, pass arguments and exceptions, lock, and attach their own threads.
// flags: --enable-native-access=ALL-UNNAMED
import java.util.List;
import java.util.concurrent.Callable;

public class JniLinking {
    static class Inner {
        synchronized native int odd_name\u00e9();
    }

    static class Bound {
        static native boolean z();
        static native byte b();
        static native char c();
        static native short s();
        static native int i();
        static int plain() { return 0; }
        static List<Object> all() { return List.of(z(), b(), (int) c(), s(), i()); }
    }

    static class WithoutMessage extends Exception {}

    static class Described extends RuntimeException {
        @Override public void printStackTrace() { System.out.println("described"); }
    }

    static native int overloaded(int value);
    static native int overloaded(int[][] array, String string);
    static native int missing(long[] a, String b);
    static native double many(boolean z, byte b, char c, short s, int i, long j, float f1, double d1, float f2,
            double d2, float f3, double d3, float f4, double d4, float f5, double d5, Object none, Object some);
    static native int bind(Class<?> type, String name, String descriptor, boolean isWide);
    static native int unbind(Class<?> type);
    static native Object raise(Class<?> type, Throwable throwable);
    static native void handle();
    static native int recurse(int depth);
    static native int lock(Object object, boolean enters);
    static native boolean isVirtual(Object thread);
    static native void onNativeThread(Runnable task, ThreadGroup group, boolean isDaemon);
    static native void identify();

    static int fail() { throw new Described(); }

    static void show(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(label + ": " + e);
        }
    }

    static void registration() {
        for (boolean isWide : new boolean[] {true, false}) {
            for (String name : List.of("z", "b", "c", "s", "i")) bind(Bound.class, name, "()" + name.toUpperCase(), isWide);
            for (int i = 0; i < 20_000; i++) Bound.all();
            show("registered", Bound::all);
        }
        unbind(Bound.class);
        show("unregistered", Bound::all);
        show("not native", () -> bind(Bound.class, "plain", "()I", true));
        show("wrong descriptor", () -> bind(Bound.class, "i", "([JLjava/lang/String;)V", true));
    }

    static void monitors() {
        Object first = new Object(), second = new Object();
        show("entered", () -> List.of(lock(first, true), lock(second, true), lock(first, true), Thread.holdsLock(first)));
        show("left out of order", () -> List.of(lock(first, false), lock(first, false), Thread.holdsLock(first),
                Thread.holdsLock(second), lock(second, false)));
        show("not the owner", () -> lock(first, false));
    }

    static void threads() {
        for (ThreadGroup group : new ThreadGroup[] {null, new ThreadGroup("visitors")}) {
            Runnable task = () -> {
                Thread self = Thread.currentThread();
                System.out.println(self.getName() + " " + self.getThreadGroup().getName() + " " + self.isDaemon());
                self.setUncaughtExceptionHandler((thread, e) -> System.out.println("uncaught " + e));
                throw new IllegalStateException("left pending");
            };
            onNativeThread(task, group, group != null);
            synchronized (task) {
                System.out.println("its monitor is free");
            }
        }
        show("virtual", () -> List.of(isVirtual(Thread.currentThread()), isVirtual(null), isVirtual("no thread"),
                isVirtual(Thread.ofVirtual().unstarted(() -> {}))));
    }

    public static void main(String[] args) {
        show("before loading", () -> overloaded(1));
        System.loadLibrary("jnitest");
        show("names", () -> List.of(overloaded(1), overloaded(new int[3][], "four"), new Inner().odd_name\u00e9()));
        show("missing", () -> missing(null, null));
        show("many", () -> many(true, (byte) -1, '\uffff', (short) -3, -4, 5L << 40, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, null,
                new StringBuilder("moved")));
        registration();
        show("ThrowNew", () -> raise(java.io.IOException.class, null).toString().length());
        show("ThrowNew with no constructor", () -> raise(WithoutMessage.class, null));
        show("Throw", () -> raise(null, new Error("given")));
        handle();
        show("shallow recursion", () -> recurse(50));
        show("endless recursion", () -> recurse(Integer.MAX_VALUE));
        monitors();
        threads();
        identify();
    }
}
