// The frames of lambda classes and lambda forms show in a trace only when asked for.
// flags:
// flags: -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames
import module java.base;

public class HiddenFrames {
    static Throwable make() { return new Throwable(); }

    public static void main(String[] args) throws Throwable {
        MethodHandle make = MethodHandles.lookup().findStatic(HiddenFrames.class, "make", MethodType.methodType(Throwable.class));
        Supplier<Throwable> supplier = HiddenFrames::make;
        List<Throwable> made = List.of(supplier.get(), (Throwable) make.invokeExact());
        System.gc();
        for (Throwable e : made) System.out.println(Stream.of(e.getStackTrace()).map(StackTraceElement::getMethodName).toList());
    }
}
