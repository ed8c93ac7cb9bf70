// StackWalker with each option, across batches and native frames; callers; the limit on a trace's depth.
// flags:
// flags: -XX:MaxJavaStackTraceDepth=0
// flags: -XX:MaxJavaStackTraceDepth=7
// flags: -XX:-StackTraceInThrowable
import module java.base;
import static testing.Outcomes.*;
import static java.lang.StackWalker.Option.*;
import java.lang.StackWalker.StackFrame;

public class StackWalking {
    static final StackWalker WITH_CLASSES = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);
    static class Callee {
        public static Class<?> caller() { return WITH_CLASSES.getCallerClass(); }
        public static Object lookupClass() { return MethodHandles.lookup().lookupClass(); }
    }
    static class Initialised { static final Object FRAMES = names(StackWalker.getInstance()); }
    static class Base extends Exception { Base(int unused) {} }
    static class Derived extends Base {
        Derived() { super(1); }
        @Override public Throwable fillInStackTrace() { return super.fillInStackTrace(); }
    }
    static class Maker { final Throwable made = new Derived(); }

    public static List<String> names(StackWalker walker) {
        return walker.walk(frames -> frames.map(f -> f.getClassName() + "." + f.getMethodName()).toList());
    }
    static Object below(int depth, Action action) throws Throwable {
        return depth == 0 ? action.get() : below(depth - 1, action);
    }
    static Object describe(long unused, String[] alsoUnused) {
        StackFrame f = WITH_CLASSES.walk(Stream::findFirst).orElseThrow();
        return List.of(f.getMethodType(), f.getDescriptor(), f.getMethodName(), f.getByteCodeIndex(), f.getLineNumber(),
                f.getFileName(), f.isNativeMethod(), f.getDeclaringClass(), f.toStackTraceElement());
    }

    public static void main(String[] args) throws Throwable {
        Method names = StackWalking.class.getMethod("names", StackWalker.class);
        show("plain", () -> names(StackWalker.getInstance()));
        show("one frame", () -> describe(0, args));
        show("reflection left out", () -> names.invoke(null, StackWalker.getInstance()));
        show("reflection shown", () -> names.invoke(null, StackWalker.getInstance(SHOW_REFLECT_FRAMES)));
        show("hidden shown", () -> names(StackWalker.getInstance(SHOW_HIDDEN_FRAMES)));
        show("classes only", () -> StackWalker.getInstance(Set.of(DROP_METHOD_INFO, RETAIN_CLASS_REFERENCE))
                .walk(frames -> frames.map(StackFrame::getDeclaringClass).toList()));
        show("class not retained", () -> StackWalker.getInstance().walk(Stream::findFirst).get().getDeclaringClass());
        show("through a native frame", () -> Class.forName("StackWalking$Initialised").getDeclaredField("FRAMES").get(null));
        for (int depth = 0; depth < 80; depth++) {
            long count = (long) below(depth, () -> WITH_CLASSES.walk(Stream::count));
            if (count != depth + 3) System.out.println("depth " + depth + " has " + count + " frames");
        }
        show("collections between batches", () -> below(70, () -> WITH_CLASSES.walk(frames -> {
            int[] seen = {0};
            return frames.peek(f -> { if (seen[0]++ % 30 == 0) System.gc(); }).mapToInt(StackFrame::getLineNumber).sum();
        })));
        show("nested walk", () -> WITH_CLASSES.walk(outer -> outer.map(f -> names(WITH_CLASSES).get(0)).toList()));
        show("escaped stream", () -> WITH_CLASSES.walk(frames -> frames).count());
        show("function throws", () -> WITH_CLASSES.walk(frames -> { throw new ArithmeticException("inside"); }));

        MethodHandle caller = MethodHandles.lookup().unreflect(Callee.class.getMethod("caller"));
        show("caller", () -> Callee.caller());
        show("caller through reflection", () -> Callee.class.getMethod("caller").invoke(null));
        show("caller through a handle", () -> caller.invoke());
        show("caller-sensitive", () -> Callee.lookupClass());
        show("caller-sensitive through reflection", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        show("caller-sensitive through a handle", () -> MethodHandles.lookup()
                .findStatic(MethodHandles.class, "lookup", MethodType.methodType(MethodHandles.Lookup.class)).invoke());

        show("own frames skipped", () -> new Maker().made.getStackTrace());
        show("deep trace", () -> below(1500, () -> new Throwable().getStackTrace().length));
        show("deep trace ends", () -> below(1500, () -> List.of(new Throwable().getStackTrace()).getLast()));
        show("named loader", () -> {
            byte[] bytes = StackWalking.class.getResourceAsStream("StackWalking$Plugin.class").readAllBytes();
            Class<?> plugin = new ClassLoader("plugins", null) {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define();
            Throwable thrown = (Throwable) plugin.getMethod("make").invoke(null);
            System.gc();
            return thrown.getStackTrace()[0];
        });
    }
    public static class Plugin { public static Throwable make() { return new Throwable(); } }
}
