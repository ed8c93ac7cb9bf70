// Reflection on class files whose attributes are well formed but name what is missing, or contradict each other.
import module java.base;
import static testing.Outcomes.*;
import static java.lang.classfile.ClassFile.*;
import static java.lang.constant.ConstantDescs.*;

public class InconsistentAttributes {
    static class Loader extends ClassLoader {
        Class<?> define(String name, ClassElement... elements) { return define(name, c -> List.of(elements).forEach(c::with)); }
        Class<?> define(String name, Consumer<ClassBuilder> content) {
            byte[] bytes = ClassFile.of().build(cd(name), content);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }
    /** An attribute with any content, which the ClassFile API does not look into. */
    static class Raw extends CustomAttribute<Raw> {
        Raw(String name, int... bytes) {
            super(new AttributeMapper<Raw>() {
                public String name() { return name; }
                public Raw readAttribute(AttributedElement enclosing, ClassReader reader, int position) { throw new AssertionError(); }
                public AttributeStability stability() { return AttributeStability.STATELESS; }
                public void writeAttribute(BufWriter out, Raw attribute) {
                    out.writeIndex(out.constantPool().utf8Entry(name));
                    out.writeInt(bytes.length);
                    for (int b : bytes) out.writeU1(b);
                }
            });
        }
    }
    static ClassDesc cd(String name) { return ClassDesc.of(name); }
    static InnerClassesAttribute inner(String inner, String outer) {
        return InnerClassesAttribute.of(InnerClassInfo.of(cd(inner), Optional.ofNullable(outer).map(ClassDesc::of), Optional.of("In"), ACC_STATIC));
    }
    static Method method(MethodElement attribute) throws Exception {
        return new Loader().define("M", c -> c.withMethod("m", MethodTypeDesc.of(CD_void, CD_int), ACC_NATIVE, m -> m.with(attribute)))
                .getDeclaredMethod("m", int.class);
    }
    static class Nested {}

    public static void main(String[] args) {
        Loader loader = new Loader();
        loader.define("Silent");
        show("outer says nothing", () -> loader.define("Claims", inner("Claims", "Silent")).getDeclaringClass());
        show("outer is missing", () -> loader.define("Orphan", inner("Orphan", "Missing")).getDeclaringClass());
        show("member is missing", () -> loader.define("Bereft", inner("Missing", "Bereft")).getDeclaredClasses());
        loader.define("SaysMember", inner("Local", "SaysMember"));
        show("local or member", () -> loader.define("Local", inner("Local", null),
                EnclosingMethodAttribute.of(cd("SaysMember"), Optional.empty(), Optional.empty())).getDeclaringClass());
        var gone = EnclosingMethodAttribute.of(cd("Silent"), Optional.of("gone"), Optional.of(MTD_void));
        show("enclosing method is missing", () -> loader.define("Lost", gone, inner("Lost", null)).getEnclosingMethod());
        show("InnerClasses is stripped", () -> loader.define("Stripped", gone).getEnclosingClass());

        loader.define("Member", NestHostAttribute.of(cd("Host")));
        show("nest", () -> loader.define("Host", NestMembersAttribute.ofSymbols(cd("Missing"), cd("Silent"), cd("Member"))).getNestMembers());
        show("uninvited", () -> loader.define("Guest", NestHostAttribute.of(cd("Host"))).getNestMembers());
        show("permitted", () -> loader.define("Sealed", PermittedSubclassesAttribute.ofSymbols(cd("Missing"))).getPermittedSubclasses());
        RecordAttribute components = RecordAttribute.of(RecordComponentInfo.of("x", CD_int));
        show("not a subclass of Record", () -> loader.define("Plain", components).getRecordComponents());
        show("no accessor", () -> loader.define("Bare", c -> c.withFlags(ACC_FINAL).withSuperclass(cd("java.lang.Record")).with(components))
                .getRecordComponents()[0].getAccessor());
        show("too old for its attributes", () -> {
            Class<?> old = loader.define("Old", ClassFileVersion.of(48, 0), new Raw("Signature", 255), new Raw("NestMembers", 255),
                    new Raw("Record", 255), new Raw("PermittedSubclasses", 255), new Raw("EnclosingMethod", 255));
            return new Object[] {old.toGenericString(), old.getNestMembers(), old.isRecord(), old.isSealed(), old.getEnclosingClass()};
        });

        show("parameter name out of range", () -> method(new Raw("MethodParameters", 1, 255, 255, 0, 0)).getParameters());
        show("parameter without a name", () -> method(new Raw("MethodParameters", 1, 0, 0, 0, 16)).getParameters());
        show("too few parameters", () -> method(new Raw("MethodParameters", 0)).getParameters());
        show("annotation type out of range", () -> method(new Raw("RuntimeVisibleAnnotations", 0, 1, 255, 255, 0, 0)).getAnnotations());
        show("truncated annotation", () -> method(new Raw("RuntimeVisibleAnnotations", 0, 1, 0)).getAnnotations());
        show("missing exception", () -> method(ExceptionsAttribute.ofSymbols(cd("Missing"))));
        show("hidden copy of a member", () -> {
            byte[] bytes = Nested.class.getResourceAsStream("InconsistentAttributes$Nested.class").readAllBytes();
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, false).lookupClass();
            show("  its modifiers", hidden::getModifiers);
            show("  its simple name", hidden::getSimpleName);
            return hidden.getDeclaringClass();
        });
    }
}
