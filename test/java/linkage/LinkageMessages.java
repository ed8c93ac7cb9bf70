// The wording of the errors that loading, linking, resolution and initialisation throw.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class LinkageMessages {
    static final int INTERFACE = ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT;
    static final ClassDesc SHARED = ClassDesc.of("p.Shared");
    static final MethodTypeDesc TAKES_SHARED = MethodTypeDesc.of(CD_void, SHARED.arrayType());

    /** Defines the classes that it was given, and asks its parent only for the others. */
    static class ChildFirst extends ClassLoader {
        final Map<String, byte[]> files = new HashMap<>();

        ChildFirst(String name, ClassLoader parent) { super(name, parent); }

        ChildFirst with(String name, Consumer<ClassBuilder> body) {
            files.put(name, ClassFile.of().build(ClassDesc.of(name), c -> body.accept(c.withFlags(ACC_PUBLIC))));
            return this;
        }

        Class<?> define(String name) { return defineClass(name, files.get(name), 0, files.get(name).length); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals("Recursive")) return Class.forName(name, false, this);
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : files.containsKey(name) ? define(name) : super.loadClass(name, resolve);
        }

        void initialize(String label, String name, Consumer<ClassBuilder> body) {
            report(label, () -> Class.forName(name, true, with(name, body)));
        }

        void run(String label, Consumer<CodeBuilder> code) {
            initialize(label, "q.Use" + files.size(), c -> c.withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC,
                    code.andThen(CodeBuilder::return_)));
        }
    }

    static void report(String label, Callable<?> action) {
        try {
            System.out.println(label + ": " + action.call());
        } catch (Throwable thrown) {
            for (Throwable t = thrown; t != null; t = t.getCause())
                System.out.println(label + ": " + t.toString().replaceAll("@(0x)?\\p{XDigit}+", "@id"));
        }
    }

    static ClassBuilder concrete(ClassBuilder c, String superclass, String... interfaces) {
        ClassDesc parent = ClassDesc.of(superclass);
        return c.withSuperclass(parent).withInterfaceSymbols(Stream.of(interfaces).map(ClassDesc::of).toList())
                .withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                        b -> b.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
    }

    static ClassBuilder method(ClassBuilder c, String name, MethodTypeDesc type, int flags) {
        return (flags & ACC_ABSTRACT) != 0 ? c.withMethod(name, type, flags, m -> { })
                                           : c.withMethodBody(name, type, flags, CodeBuilder::return_);
    }

    static CodeBuilder construct(CodeBuilder b, String name) {
        return b.new_(ClassDesc.of(name)).dup().invokespecial(ClassDesc.of(name), INIT_NAME, MTD_void);
    }

    static void members() {
        ClassDesc owner = ClassDesc.of("p.Owner"), left = ClassDesc.of("p.Left"), task = ClassDesc.of("p.Task");
        ChildFirst l = new ChildFirst("members", null)
            .with("p.Owner", c -> {
                concrete(c, "java.lang.Object").withField("secret", CD_int, ACC_PRIVATE | ACC_STATIC);
                method(c, "guarded", MTD_void, ACC_PROTECTED | ACC_STATIC);
                method(c, "fixed", MTD_void, ACC_PUBLIC | ACC_FINAL);
                method(c, "hidden", MTD_void, ACC_PRIVATE | ACC_STATIC);
            })
            .with("p.Shy", c -> c.withFlags(ACC_ABSTRACT))
            .with("p.ShyFace", c -> c.withFlags(ACC_INTERFACE | ACC_ABSTRACT))
            .with("p.Left", c -> method(c.withFlags(INTERFACE), "m", MTD_void, ACC_PUBLIC))
            .with("p.Right", c -> method(c.withFlags(INTERFACE), "m", MTD_void, ACC_PUBLIC))
            .with("p.Task", c -> method(c.withFlags(INTERFACE), "m", MTD_void, ACC_PUBLIC | ACC_ABSTRACT))
            .with("p.Both", c -> concrete(c, "java.lang.Object", "p.Left", "p.Right"))
            .with("p.Lacks", c -> concrete(c, "java.lang.Object", "p.Task"))
            .with("p.Hides", c -> method(concrete(c, "java.lang.Object", "p.Task"), "m", MTD_void, 0))
            .with("p.Sealed", c -> c.with(PermittedSubclassesAttribute.ofSymbols(ClassDesc.of("q.Far"))));
        l.run("no field", b -> b.getstatic(owner, "absent", CD_long.arrayType()));
        l.run("no method", b -> b.aconst_null().invokestatic(owner, "absent", TAKES_SHARED));
        l.run("no constructor", b -> construct(b, "p.Sealed"));
        l.run("no class", b -> b.ldc(ClassDesc.of("p.Absent").arrayType()));
        l.run("private field", b -> b.getstatic(owner, "secret", CD_int));
        l.run("protected method", b -> b.invokestatic(owner, "guarded", MTD_void));
        l.run("package class", b -> b.ldc(ClassDesc.of("p.Shy").arrayType()));
        l.run("not exported", b -> b.ldc(ClassDesc.of("jdk.internal.misc.VM")));
        l.run("class for interface", b -> b.aconst_null().invokeinterface(owner, "fixed", MTD_void));
        l.run("static, class for interface", b -> b.invokestatic(owner, "guarded", MTD_void, true));
        l.run("interface for class", b -> b.aconst_null().invokevirtual(left, "m", MTD_void));
        l.run("conflict", b -> construct(b, "p.Both").invokevirtual(ClassDesc.of("p.Both"), "m", MTD_void));
        l.run("unimplemented", b -> construct(b, "p.Lacks").invokeinterface(task, "m", MTD_void));
        l.run("not public", b -> construct(b, "p.Hides").invokeinterface(task, "m", MTD_void));
        l.run("no interface", b -> construct(b, "p.Owner").invokeinterface(task, "m", MTD_void));
        l.run("cast", b -> construct(b, "p.Owner").checkcast(CD_int.arrayType()));
        l.run("cast in one module", b -> construct(b, "p.Owner").checkcast(task.arrayType()));
        for (String host : List.of("p.Owner", "q.Lost"))
            l.initialize("nest", "q.Of" + host.substring(2), c -> c.with(NestHostAttribute.of(ClassDesc.of(host)))
                    .withMethodBody(CLASS_INIT_NAME, MTD_void, ACC_STATIC,
                            b -> b.invokestatic(owner, "hidden", MTD_void).return_()));
        for (String parent : List.of("p.Shy", "p.Left", "java.lang.String", "p.Sealed", "sun.nio.ch.Util", "q.Sub"))
            l.initialize("extends " + parent, "q.Sub", c -> concrete(c, parent));
        for (String face : List.of("p.ShyFace", "p.Owner", "sun.nio.ch.DirectBuffer", "java.lang.constant.ClassDesc"))
            l.initialize("implements " + face, "q.Sub", c -> concrete(c, "java.lang.Object", face));
        l.initialize("sealed", "q.Far", c -> concrete(c.withFlags(0), "p.Sealed"));
        l.initialize("final method", "q.Sub", c -> method(concrete(c, "p.Owner"), "fixed", MTD_void, ACC_PUBLIC));
        report("duplicate", () -> l.define("p.Left"));
        report("recursive", () -> Class.forName("Recursive", false, l));
        report("boot", () -> Class.forName("p.Absent", false, null));
    }

    static ChildFirst rival(boolean loadsEarly) throws Exception {
        ChildFirst parent = new ChildFirst("parent", null).with("p.Shared", c -> { })
            .with("p.Face", c -> method(c.withFlags(INTERFACE), "take", TAKES_SHARED, ACC_PUBLIC | ACC_ABSTRACT))
            .with("p.Api", c -> {
                concrete(c, "java.lang.Object").withField("field", SHARED, ACC_PUBLIC | ACC_STATIC);
                method(method(c, "call", TAKES_SHARED, ACC_PUBLIC | ACC_STATIC), "take", TAKES_SHARED, ACC_PUBLIC);
            });
        ChildFirst child = new ChildFirst("child", parent).with("p.Shared", c -> { });
        if (loadsEarly) {
            parent.loadClass("p.Shared");
            child.loadClass("p.Shared");
        }
        return child;
    }

    static void constraints() throws Exception {
        ClassDesc api = ClassDesc.of("p.Api");
        Consumer<CodeBuilder> call = b -> b.aconst_null().invokestatic(api, "call", TAKES_SHARED);
        rival(true).run("method constraint", call);
        rival(true).run("field constraint", b -> b.getstatic(api, "field", SHARED));
        rival(true).initialize("vtable", "q.Sub", c -> method(concrete(c, "p.Api"), "take", TAKES_SHARED, ACC_PUBLIC));
        rival(true).initialize("itable", "q.Sub",
                c -> method(concrete(c, "java.lang.Object", "p.Face"), "take", TAKES_SHARED, ACC_PUBLIC));
        ChildFirst late = rival(false);
        late.run("not yet violated", call);
        report("first to load", () -> late.getParent().loadClass("p.Shared"));
        report("second to load", () -> late.loadClass("p.Shared"));
    }

    static class Fails { static int value = Integer.parseInt("x"); }
    static class FailsToo extends Fails { static int other; }

    public static void main(String[] args) throws Exception {
        members();
        constraints();
        for (int i = 0; i < 2; i++) {
            report("initialiser", () -> Fails.value);
            report("subclass", () -> FailsToo.other);
        }
        try {
            Fails.value++;
        } catch (NoClassDefFoundError error) {
            System.out.println(error.getCause().getStackTrace()[0].getMethodName());
        }
    }
}
