// What MethodHandleNatives resolves and refuses, constants that fail, and handles with as many arguments as can be.
// flags:
// flags: -esa
import module java.base;
import static testing.Outcomes.*;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;
import static java.lang.invoke.MethodType.methodType;
import java.lang.invoke.MethodHandles.Lookup;

public class MethodHandleLinkage {
    static final Lookup LOOKUP = MethodHandles.lookup();
    static final MethodType STRING = methodType(String.class);
    interface Named {
        String name();
        default String title() { return "default"; }
        private String secret() { return "private"; }
        static String make() { return "static"; }
    }
    abstract static class Partial implements Named {
        String own() { return "partial"; }
        final String last() { return "final"; }
        abstract String pending();
    }
    static class Whole extends Partial {
        static final Lookup INSIDE = MethodHandles.lookup();
        public String name() { return "whole"; }
        String pending() { return "done"; }
        @Override String own() { return "overridden"; }
        @Override public String toString() { return "a whole"; }
    }
    static int attempts;
    public static Object failing(Lookup lookup, String name, Object type) {
        attempts++;
        if (name.equals("error")) throw new AssertionError("not a linkage error");
        throw new IllegalStateException(name);
    }
    public static Object echo(Lookup lookup, String name, Class<?> type, Object... arguments) {
        return name.equals("null") ? null : name.equals("array") ? new int[] {1} : Arrays.deepToString(arguments);
    }

    static void call(String label, Callable<MethodHandle> finder) {
        show(label, () -> { MethodHandle h = finder.call(); return Whole.INSIDE.revealDirect(h) + " " + h.invoke(new Whole()); });
    }
    static Lookup define(byte[] bytes) throws Exception { return LOOKUP.defineHiddenClass(bytes, true); }
    static byte[] running(MethodTypeDesc type, Consumer<CodeBuilder> code) {
        return ClassFile.of().build(ClassDesc.of("Made"), c -> c.withMethodBody("run", type, ACC_PUBLIC | ACC_STATIC, code));
    }
    static void twice(String label, byte[] bytes) throws Exception {
        Lookup made = define(bytes);
        MethodHandle run = made.findStatic(made.lookupClass(), "run", methodType(Object.class));
        attempts = 0;
        for (int i = 0; i < 2; i++) show(label, () -> {
            try { return run.invoke(); } catch (Error e) { return e.getClass() + " after " + attempts; }
        });
    }
    static void twice(String label, Consumer<CodeBuilder> code) throws Exception {
        twice(label, running(MethodTypeDesc.of(CD_Object), code.andThen(CodeBuilder::areturn)));
    }
    static DirectMethodHandleDesc own(String name, ClassDesc... rest) {
        return MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, ClassDesc.of("MethodHandleLinkage"), name,
                MethodTypeDesc.of(CD_Object, CD_MethodHandles_Lookup, CD_String).insertParameterTypes(2, rest));
    }
    static ConstantDesc echoed(String name, ConstantDesc... arguments) {
        return DynamicConstantDesc.ofNamed(own("echo", CD_Class, CD_Object.arrayType()), name, CD_Object, arguments);
    }
    /** The class file ends in its one bootstrap argument, which is redirected to the constant itself. */
    static byte[] cyclicConstant() {
        byte[] bytes = running(MethodTypeDesc.of(CD_Object), b -> b.ldc(echoed("self", 1)).areturn());
        for (PoolEntry entry : ClassFile.of().parse(bytes).constantPool())
            if (entry instanceof ConstantDynamicEntry) bytes[bytes.length - 1] = (byte) entry.index();
        return bytes;
    }

    /** A method of `slots` argument slots, of every type in turn, that prints them all; called in three ways. */
    static void wide(int slots) throws Exception {
        Object[] samples = {-3, 1L << 40, "s", 2.5f, (byte) -4, -0.125, 'c', true};
        var arguments = new ArrayList<Object>();
        MethodType type = STRING;
        for (int used = 0; used < slots; ) {
            Object sample = samples[used + 1 == slots ? 0 : arguments.size() % samples.length];
            arguments.add(sample);
            type = type.appendParameterTypes(methodType(sample.getClass()).unwrap().returnType());
            used += sample instanceof Long || sample instanceof Double ? 2 : 1;
        }
        MethodTypeDesc descriptor = type.describeConstable().orElseThrow();
        Lookup made = define(running(descriptor, b -> {
            b.ldc("");
            for (int i = 0; i < descriptor.parameterCount(); i++) {
                ClassDesc p = descriptor.parameterType(i);
                b.loadLocal(java.lang.classfile.TypeKind.from(p), b.parameterSlot(i))
                        .invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, !p.isPrimitive() ? CD_Object : p.equals(CD_byte) ? CD_int : p))
                        .invokevirtual(CD_String, "concat", MethodTypeDesc.of(CD_String, CD_String));
            }
            b.areturn();
        }));
        String expected = arguments.stream().map(String::valueOf).collect(Collectors.joining());
        Method method = made.lookupClass().getMethod("run", type.parameterArray());
        show(slots + " slots by reflection", () -> method.invoke(null, arguments.toArray()).equals(expected));
        show(slots + " slots by handle", () -> made.unreflect(method).invokeWithArguments(arguments).equals(expected));
        show(slots + " slots, bound", () -> MethodHandles.insertArguments(made.unreflect(method), 0, arguments.subList(0, 3).toArray())
                .invokeWithArguments(arguments.subList(3, arguments.size())).equals(expected));
    }

    public static void main(String[] args) throws Throwable {
        for (Class<?> from : List.of(Named.class, Partial.class, Whole.class))
            for (String name : List.of("name", "title", "secret", "own", "last", "toString", "make"))
                call(from.getSimpleName() + "." + name, () -> LOOKUP.findVirtual(from, name, STRING));
        for (String name : List.of("own", "title", "pending", "toString"))
            show("super." + name, () -> Whole.INSIDE.revealDirect(Whole.INSIDE.findSpecial(Partial.class, name, STRING, Whole.class)));
        show("special call", () -> Whole.INSIDE.findSpecial(Partial.class, "own", STRING, Whole.class).invoke(new Whole()));
        call("unreflected", () -> LOOKUP.unreflect(Named.class.getMethod("title")));
        show("interface static", () -> LOOKUP.findStatic(Named.class, "make", STRING).invoke());
        show("static for virtual", () -> LOOKUP.findStatic(Whole.class, "name", STRING));
        show("inherited constructor", () -> LOOKUP.findConstructor(Runnable.class, methodType(void.class)));
        show("missing constructor", () -> LOOKUP.findConstructor(Integer.class, methodType(void.class)));
        show("abstract class", () -> LOOKUP.findConstructor(Partial.class, methodType(void.class)).invoke());
        show("private elsewhere", () -> LOOKUP.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        show("primitive class", () -> LOOKUP.findVirtual(int.class, "toString", STRING));
        show("array clone", () -> LOOKUP.findVirtual(String[].class, "clone", methodType(Object.class)).invoke(new String[] {"a"}));
        show("null receiver", () -> LOOKUP.findVirtual(Named.class, "name", STRING).invoke((Named) null));
        show("null receiver, final", () -> LOOKUP.findVirtual(Partial.class, "last", STRING).invoke((Partial) null));
        MethodHandle seven = MethodHandles.constant(int.class, 7);
        for (String name : List.of("invoke", "invokeExact")) {
            Method invoker = MethodHandle.class.getMethod(name, Object[].class);
            show(name + " found", () -> LOOKUP.findVirtual(MethodHandle.class, name, methodType(int.class)).invoke(seven));
            show(name + " by reflection", () -> invoker.invoke(seven, (Object) new Object[0]));
            show(name + " unreflected", () -> LOOKUP.unreflect(invoker).invoke(seven));
        }

        twice("cycle", cyclicConstant());
        twice("lone null", b -> b.ldc(echoed("x", echoed("null"))));
        twice("lone array", b -> b.ldc(echoed("x", echoed("array"))));
        for (String name : List.of("exception", "error")) {
            twice("constant " + name, b -> b.ldc(DynamicConstantDesc.ofNamed(own("failing", CD_Object), name, CD_Object)));
            twice("call site " + name, b -> b.invokedynamic(DynamicCallSiteDesc.of(own("failing", CD_Object), name, MethodTypeDesc.of(CD_Object))));
        }
        twice("missing class", b -> b.ldc(MethodTypeDesc.ofDescriptor("(LMissing;)V")));
        twice("inaccessible class", b -> b.ldc(MethodTypeDesc.ofDescriptor("()[Ljava/lang/AbstractStringBuilder;")));
        twice("missing method", b -> b.ldc(own("missing")));
        twice("wrong tag", b -> b.ldc(MethodHandleDesc.of(DirectMethodHandleDesc.Kind.STATIC, CD_List, "of", "()Ljava/util/List;")));
        for (int slots : new int[] {7, 40, 252, 255}) wide(slots);
    }
}
