// Annotations in every place and of every kind of value, parameter names, the raw constant pool, assertion status.
// javac: -parameters --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED --add-exports java.base/jdk.internal.access=ALL-UNNAMED
// flags: --add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED --add-exports=java.base/jdk.internal.access=ALL-UNNAMED -ea:a... -da:a.B -ea:AnnotationsAndParameters$Box
import module java.base;
import static testing.Outcomes.*;
import java.lang.annotation.Annotation;
import jdk.internal.access.SharedSecrets;

public class AnnotationsAndParameters {
    @Retention(RetentionPolicy.RUNTIME) @Inherited @interface Values {
        byte b() default -1; char c() default 'é'; short s() default -2; int i() default 1 << 20; long l() default 1L << 40;
        float f() default 1.5f; double d() default -0.0; boolean z() default true; String text() default "nul\0 \uD83D\uDE00";
        Class<?> type() default int[].class; TimeUnit unit() default TimeUnit.DAYS; Tag[] tags() default {@Tag("x"), @Tag("y")};
    }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Tags.class) @interface Tag { String value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Tags { Tag[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Use { int value(); }
    @interface Invisible {}

    @Values(i = 3) @Invisible static class Box<T extends @Use(1) Number> extends @Use(2) Object {
        @Tag("f") @Tag("g") List<@Use(3) String> field;
        @Tag("c") Box(@Tag("p") final int first, @Use(4) String... rest) {}
        @Tag("m") @Use(5) T method(@Tag("a") T a, long b) throws @Use(6) IOException { return a; }
    }
    static class Heir extends Box<Long> { Heir() { super(0); } }
    class Inner { Inner(@Tag("after the outer instance") int value) {} }
    record Pair<T>(@Tag("r") @Use(7) T left, List<@Use(8) T> right) {}

    static Object members(Annotation annotation) throws Exception {
        var values = new TreeMap<String, String>();
        for (Method m : annotation.annotationType().getDeclaredMethods())
            values.put(m.getName(), Arrays.deepToString(new Object[] {m.invoke(annotation), m.getDefaultValue()}));
        return URLEncoder.encode(values.toString(), StandardCharsets.UTF_8);
    }
    static Object entry(jdk.internal.reflect.ConstantPool pool, int i) {
        return switch (pool.getTagAt(i)) {
            case INTEGER -> pool.getIntAt(i);
            case LONG -> pool.getLongAt(i);
            case FLOAT -> pool.getFloatAt(i);
            case DOUBLE -> pool.getDoubleAt(i);
            case UTF8 -> pool.getUTF8At(i);
            case STRING -> pool.getStringAt(i);
            case CLASS -> pool.getClassAt(i) + " " + pool.getClassAtIfLoaded(i);
            case FIELDREF -> pool.getFieldAt(i) + " " + pool.getFieldAtIfLoaded(i) + List.of(pool.getMemberRefInfoAt(i));
            case METHODREF, INTERFACEMETHODREF -> pool.getMethodAt(i) + " " + pool.getMethodAtIfLoaded(i) + " "
                    + pool.getClassRefIndexAt(i) + " " + pool.getNameAndTypeRefIndexAt(i);
            case NAMEANDTYPE -> List.of(pool.getNameAndTypeRefInfoAt(i));
            default -> pool.getTagAt(i);
        };
    }
    static class Constants {
        Object all = List.of(100_000, 1L << 50, 2.5f, 1e300, "text", System.out);
    }

    public static void main(String[] args) throws Exception {
        Method method = Box.class.getDeclaredMethod("method", Number.class, long.class);
        Constructor<?> constructor = Box.class.getDeclaredConstructors()[0];
        show("values", () -> members(Heir.class.getAnnotation(Values.class)));
        show("visible", () -> Box.class.getAnnotations().length + " " + Heir.class.getDeclaredAnnotations().length);
        show("class types", () -> Box.class.getAnnotatedSuperclass() + " " + Box.class.getTypeParameters()[0].getAnnotatedBounds()[0]);
        show("field", () -> Box.class.getDeclaredField("field").getAnnotationsByType(Tag.class));
        show("field type", () -> Box.class.getDeclaredField("field").getAnnotatedType());
        for (Executable e : List.of(method, constructor, Inner.class.getDeclaredConstructors()[0], Pair.class.getDeclaredConstructors()[0])) {
            show(e.toGenericString(), () -> new Object[] {e.getAnnotations(), e.getParameterAnnotations(), e.getAnnotatedReturnType(),
                    e.getAnnotatedParameterTypes(), e.getAnnotatedExceptionTypes()});
            for (Parameter p : e.getParameters()) show("  " + p, () -> p.isNamePresent() + " " + p.accessFlags());
        }
        for (RecordComponent c : Pair.class.getRecordComponents())
            show(c.toString(), () -> new Object[] {c.getAnnotations(), c.getAnnotatedType(), c.getGenericSignature(), c.getAccessor()});
        show("no names", () -> String.class.getMethod("indent", int.class).getParameters());
        for (Class<?> c : List.of(int.class, void.class, Box[].class))
            show(c.getName(), () -> new Object[] {c.getAnnotations(), c.getInterfaces(), c.getDeclaredMethods(), c.getDeclaredFields(),
                    c.getDeclaredClasses(), c.getDeclaringClass(), c.getNestHost(), c.accessFlags(), c.isRecord(), c.isSealed()});

        new Constants();
        var pool = SharedSecrets.getJavaLangAccess().getConstantPool(Constants.class);
        for (int i = 0; i <= pool.getSize(); i++) {
            int index = i;
            show("#" + i, () -> entry(pool, index));
        }
        show("wrong tag", () -> pool.getIntAt(1));

        show("assertions", () -> Box.class.desiredAssertionStatus() + " " + Heir.class.desiredAssertionStatus());
        Box.class.getClassLoader().setClassAssertionStatus(Inner.class.getName(), true);
        show("assertions, as the loader has them", () -> Stream.of(Box.class, Heir.class, Inner.class, String.class)
                .map(Class::desiredAssertionStatus).toList());
    }
}
