// The verifier's rules for constructors, protected members and hidden classes, the classes that it loads, and running
// what only old class files may contain.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class VerifierRules {
    static final ClassDesc T = ClassDesc.of("T"), LIST = ClassDesc.of("java.util.AbstractList");
    static final MethodTypeDesc OBJECT = MethodTypeDesc.of(CD_Object);

    static byte[] build(int version, Consumer<ClassBuilder> members) {
        return ClassFile.of(StackMapsOption.DROP_STACK_MAPS, DeadCodeOption.KEEP_DEAD_CODE).build(T, c ->
                members.accept(c.withVersion(version, 0).withFlags(ACC_PUBLIC | ACC_ABSTRACT).withSuperclass(LIST).withField("own", CD_int, 0)));
    }

    /** Defines T, and notes which of the classes A, B extends A, and the interface I it is asked for. */
    static class Loader extends ClassLoader {
        final List<String> asked = new ArrayList<>();
        final byte[] bytes;
        Loader(byte[] bytes) { super(null); this.bytes = bytes; }
        @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.equals("T")) asked.add(name);
            if (name.length() > 1) throw new ClassNotFoundException(name);
            byte[] b = name.equals("T") ? bytes : ClassFile.of().build(ClassDesc.of(name), c -> c
                    .withFlags(name.equals("I") ? ACC_INTERFACE | ACC_ABSTRACT : 0).withSuperclass(name.equals("B") ? ClassDesc.of("A") : CD_Object));
            return defineClass(name, b, 0, b.length);
        }
    }

    static void verify(String name, String descriptor, Consumer<CodeBuilder> code) {
        System.out.print(name + descriptor + ":");
        for (int version : new int[] {49, 69}) {
            Loader loader = new Loader(build(version, c -> c.withMethodBody(name, MethodTypeDesc.ofDescriptor(descriptor), 0, code)));
            try { Class.forName("T", true, loader); System.out.print(" ok"); }
            catch (Throwable e) { System.out.print(" " + e.toString().lines().findFirst().orElseThrow()); }
            System.out.print(" " + loader.asked);
        }
        System.out.println();
    }

    static void run(String label, Consumer<CodeBuilder> code) throws Exception {
        Method method = new Loader(build(49, c -> c.withMethodBody("run", OBJECT, ACC_PUBLIC | ACC_STATIC, code))).loadClass("T").getMethod("run");
        String outcome = null;
        for (int i = 0; i < 300; i++) {
            try { outcome = String.valueOf(method.invoke(null)); }
            catch (InvocationTargetException e) { outcome = e.getCause().getClass() + " at line " + e.getCause().getStackTrace()[0].getLineNumber(); }
        }
        System.out.println(label + ": " + outcome);
    }

    static void hidden(String label, ClassDesc result) {
        byte[] bytes = ClassFile.of().build(T, c -> c.withMethodBody("m", MethodTypeDesc.of(result), 0, b -> b.aload(0).checkcast(T).areturn()));
        try { MethodHandles.lookup().defineHiddenClass(bytes, true); System.out.println(label + ": ok"); }
        catch (Throwable e) { System.out.println(label + ": " + e.getClass()); }
    }

    static CodeBuilder construct(CodeBuilder b, ClassDesc type) { return b.invokespecial(type, INIT_NAME, MTD_void); }
    static CodeBuilder jsr(CodeBuilder b, Label target) { return b.with(DiscontinuedInstruction.JsrInstruction.of(target)); }
    static CodeBuilder ret(CodeBuilder b, int local) { return b.with(DiscontinuedInstruction.RetInstruction.of(local)); }

    public static void main(String[] args) throws Exception {
        for (String descriptor : List.of("(LB;)LA;", "(LA;)LB;", "(LA;)LI;", "(LMissing;)LI;", "(LMissing;)LMissing;", "(LA;)LMissing;",
                "(LMissing;)Ljava/lang/Object;", "([[LB;)[[LA;", "([LA;)LI;", "([[I)[Ljava/lang/Cloneable;", "([I)[J", "([Z)[B"))
            verify("assign", descriptor, b -> b.aload(1).areturn());
        verify(INIT_NAME, "()V", b -> b.return_());
        verify(INIT_NAME, "(B)V", b -> construct(b.aload(0), CD_Object).return_());
        verify(INIT_NAME, "(C)V", b -> construct(construct(b.aload(0).dup(), LIST), LIST).return_());
        verify(INIT_NAME, "(I)V", b -> construct(b.aload(0).iload(1).putfield(T, "own", CD_int).aload(0), LIST).return_());
        verify(INIT_NAME, "(S)V", b -> construct(b.aload(0).iload(1).putfield(T, "modCount", CD_int).aload(0), LIST).return_());
        verify("wrongConstructor", "()V", b -> construct(b.new_(CD_String), CD_Object).return_());
        verify("protectedConstructor", "()V", b -> construct(b.new_(LIST), LIST).return_());
        for (String receiver : List.of("LT;", "Ljava/util/ArrayList;", "[I")) {
            verify("protectedField", "(" + receiver + ")I", b -> b.aload(1).getfield(LIST, "modCount", CD_int).ireturn());
            verify("protectedMethod", "(" + receiver + ")Ljava/lang/Object;", b -> b.aload(1).invokevirtual(CD_Object, "clone", OBJECT).areturn());
        }
        for (ClassDesc named : List.of(LIST, CD_Object, CD_String))
            verify("special" + named.displayName(), "()I", b -> b.aload(0).invokespecial(named, "hashCode", MethodTypeDesc.of(CD_int)).ireturn());
        hidden("a hidden class is an Object", CD_Object);
        hidden("a hidden class is not the class of its name", T);

        run("line in a subroutine", b -> {
            Label subroutine = b.newLabel();
            jsr(jsr(b.lineNumber(1).iconst_2().istore(0), subroutine), subroutine).aconst_null().areturn();
            ret(b.labelBinding(subroutine).lineNumber(7).astore(1).iinc(0, -1).iconst_1().iload(0).idiv().pop().lineNumber(8), 1);
        });
        run("a local of two types across a subroutine that allocates", b -> {
            Label subroutine = b.newLabel();
            jsr(b.ldc(0x12345678).istore(0), subroutine).iload(0).invokestatic(CD_String, "valueOf", MethodTypeDesc.of(CD_String, CD_int)).astore(0);
            jsr(b, subroutine).aload(0).areturn();
            ret(b.labelBinding(subroutine).astore(1).ldc(200_000).newarray(TypeKind.BYTE).pop(), 1);
        });
        run("ill-typed dead code and its handler", b -> {
            Label start = b.newLabel(), handler = b.newLabel();
            b.ldc("alive").dup().pop().areturn().labelBinding(start).iconst_0().athrow();
            b.labelBinding(handler).astore(0).iconst_1().areturn().exceptionCatchAll(start, handler, handler);
        });
    }
}
