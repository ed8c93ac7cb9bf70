// Seeded hierarchies of classes and interfaces: every call selects, and every subtype check answers, as it should.
import module java.base;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class RandomHierarchies extends ClassLoader {
    static final int INTERFACES = 5, CLASSES = 11;
    static final MethodTypeDesc NAMES = MethodTypeDesc.of(CD_String);
    static final int[] CLASS_METHODS = {0, 0, 0, ACC_PUBLIC, ACC_PROTECTED, ACC_PUBLIC | ACC_ABSTRACT};
    static final int[] INTERFACE_METHODS = {ACC_PUBLIC, ACC_PUBLIC, ACC_PUBLIC | ACC_ABSTRACT, ACC_PRIVATE};

    final Random random;
    final List<Class<?>> types = new ArrayList<>();

    RandomHierarchies(int seed) { random = new Random(seed); }

    Class<?> define(String name, Consumer<ClassBuilder> body) {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), body);
        return defineClass(name, bytes, 0, bytes.length);
    }

    static ClassDesc describe(Class<?> type) { return ClassDesc.of(type.getName()); }

    void maybeDeclare(ClassBuilder c, String owner, String name, int[] choices) {
        int flags = choices[random.nextInt(choices.length)];
        if (random.nextBoolean()) return;
        if ((flags & ACC_ABSTRACT) != 0) c.withMethod(name, NAMES, flags, m -> { });
        else c.withMethodBody(name, NAMES, flags, b -> b.ldc(owner).areturn());
    }

    /** Only classes declare v, with any access. Both declare i, which classes seldom do. */
    void addType(int index) {
        boolean isInterface = index < INTERFACES;
        String name = (random.nextBoolean() ? "p.T" : "q.T") + index;
        ClassDesc parent = index <= INTERFACES ? CD_Object
                : describe(types.get(random.nextInt(8) == 0 ? random.nextInt(INTERFACES, index) : index - 1));
        types.add(define(name, c -> {
            c.withFlags(isInterface ? ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT : ACC_PUBLIC).withSuperclass(parent);
            c.withInterfaceSymbols(types.stream().filter(t -> t.isInterface() && random.nextInt(isInterface ? 3 : 7) == 0)
                    .map(RandomHierarchies::describe).toList());
            if (isInterface) {
                maybeDeclare(c, name, "i", INTERFACE_METHODS);
                return;
            }
            maybeDeclare(c, name, "v", CLASS_METHODS);
            if (random.nextInt(6) == 0) maybeDeclare(c, name, "i", new int[] {ACC_PUBLIC});
            c.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                    b -> b.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
        }));
    }

    /** Calls the method on an instance of each subclass, from the named type's own package. */
    String calls(Class<?> named, String method) throws Exception {
        Opcode opcode = named.isInterface() ? Opcode.INVOKEINTERFACE : Opcode.INVOKEVIRTUAL;
        Method caller = define(named.getName() + method, c -> c.withFlags(ACC_PUBLIC).withMethodBody("call",
                MethodTypeDesc.of(CD_String, describe(named)), ACC_PUBLIC | ACC_STATIC,
                b -> b.aload(0).invoke(opcode, describe(named), method, NAMES, named.isInterface()).areturn()))
                .getMethod("call", named);
        StringJoiner results = new StringJoiner(" ");
        for (Class<?> type : types) {
            if (type.isInterface() || !named.isAssignableFrom(type)) continue;
            try {
                results.add((String) caller.invoke(null, type.getConstructor().newInstance()));
            } catch (InvocationTargetException e) {
                // HotSpot reports some conflicts of default methods as AbstractMethodError, which is a subclass.
                results.add(e.getCause() instanceof AbstractMethodError ? "IncompatibleClassChangeError"
                                                                        : e.getCause().getClass().getSimpleName());
            }
        }
        return results.toString();
    }

    int subtypeDigest() {
        List<Class<?>> all = new ArrayList<>(types);
        all.addAll(List.of(Object.class, Cloneable.class, Serializable.class, int.class));
        for (int i = 0, count = all.size(); i < 3 * count; i++) all.add(all.get(i).arrayType());
        int digest = 0;
        for (Class<?> a : all) for (Class<?> b : all) digest = digest * 31 + (a.isAssignableFrom(b) ? 1 : 0);
        return digest;
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < (args.length > 0 ? Integer.parseInt(args[0]) : 25); seed++) {
            RandomHierarchies world = new RandomHierarchies(seed);
            for (int i = 0; i < INTERFACES + CLASSES; i++) world.addType(i);
            System.out.println("seed " + seed + " subtypes " + world.subtypeDigest());
            for (Class<?> named : world.types)
                System.out.println(named.getName() + " i: " + world.calls(named, "i") + " v: " + world.calls(named, "v"));
        }
    }
}
