// Native code calls methods and reaches fields of every type, makes objects, and finds and defines classes.
// flags: --enable-native-access=ALL-UNNAMED
import java.util.Arrays;

public class JniMembers {
    interface Named {
        Object CONSTANT = new StringBuilder("constant");
        String name();
        default String greeting() { return "hello " + name(); }
    }

    abstract static class Base implements Named {
        boolean z;
        static boolean sharedBoolean;
        boolean echo(boolean v) { return v; }
        static boolean same(boolean v) { return v; }
        byte b;
        static byte sharedByte;
        byte echo(byte v) { return v; }
        static byte same(byte v) { return v; }
        char c;
        static char sharedChar;
        char echo(char v) { return v; }
        static char same(char v) { return v; }
        short s;
        static short sharedShort;
        short echo(short v) { return v; }
        static short same(short v) { return v; }
        int i;
        static int sharedInt;
        int echo(int v) { return v; }
        static int same(int v) { return v; }
        long j;
        static long sharedLong;
        long echo(long v) { return v; }
        static long same(long v) { return v; }
        float f;
        static float sharedFloat;
        float echo(float v) { return v; }
        static float same(float v) { return v; }
        double d;
        static double sharedDouble;
        double echo(double v) { return v; }
        static double same(double v) { return v; }
        volatile Object object;
        static Object sharedObject;

        void note(Object value) { System.out.println("base " + value); }

        private String mixed(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o, int[] a,
                float f1, double d1, float f2, double d2, float f3, double d3, float f4, double d4, int k, long l) {
            return Arrays.asList(z, b, c, s, i, j, f, d, o, a, f1, d1, f2, d2, f3, d3, f4, d4, k, l).toString();
        }
    }

    static class Derived extends Base {
        @Override boolean echo(boolean v) { return !v; }
        @Override byte echo(byte v) { return (byte) (v + 1); }
        @Override char echo(char v) { return (char) (v + 1); }
        @Override short echo(short v) { return (short) (v - 1); }
        @Override int echo(int v) { return v - 1; }
        @Override long echo(long v) { return v * 2; }
        @Override float echo(float v) { return v * 2; }
        @Override double echo(double v) { return -v; }
        @Override void note(Object value) { System.out.println("derived " + value); }
        @Override public String name() { return "derived"; }
        @Override public String toString() { return Arrays.asList(z, b, (int) c, s, i, j, f, d, object).toString(); }
    }

    static class Broken {
        static int value = Integer.parseInt("none");
    }

    public static class Defined {}

    static native void access(Object object, Class<?> base);
    static native void construct();
    static native void inspect(Class<?> base, Class<?>[] classes);
    static native Class<?> define(String name, ClassLoader loader, byte[] file);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("jnitest");
        access(new Derived(), Base.class);
        System.out.println(Arrays.asList(Base.sharedBoolean, Base.sharedByte, (int) Base.sharedChar, Base.sharedShort,
                Base.sharedInt, Base.sharedLong, Base.sharedFloat, Base.sharedDouble, Base.sharedObject));
        construct();
        inspect(Base.class, new Class<?>[] {Object.class, Integer.class, Number.class, Comparable.class, int.class,
                void.class, int[].class, Object[].class, Class[].class, Cloneable.class, java.sql.Date.class});

        byte[] file = JniMembers.class.getResourceAsStream("JniMembers$Defined.class").readAllBytes();
        for (String name : new String[] {"JniMembers$Defined", null, "Other"}) {
            ClassLoader loader = new ClassLoader(null) {};
            for (byte[] bytes : new byte[][] {Arrays.copyOf(file, 20), file, file}) {
                try {
                    Class<?> defined = define(name, loader, bytes);
                    System.out.println(defined + " " + (defined.getClassLoader() == loader));
                } catch (LinkageError e) {
                    System.out.println(e.getClass());
                }
            }
        }
    }
}
