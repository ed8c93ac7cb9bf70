// Local, global and weak references keep the right objects, and deleted ones take no room, in any order of deletion.
// flags: --enable-native-access=ALL-UNNAMED
public class JniReferences {
    static native void kinds(Object argument);
    static native void frames();
    static native Object untidy(Object object, boolean leavesFrame);
    static native Object rollThroughJava(Object object);
    static native Object deleteFromInnerFrame(Object object);
    static native int shuffle(int[][] objects, int seed);

    public static void main(String[] args) {
        System.loadLibrary("jnitest");
        kinds("argument");
        frames();
        System.out.println(rollThroughJava("rolled"));
        System.out.println(deleteFromInnerFrame("passed out"));
        int[][] objects = new int[100][];
        for (int seed = 0; seed < 6; seed++) {
            for (int i = 0; i < objects.length; i++) objects[i] = new int[i];
            untidy(objects, seed % 2 == 0); // The next native method starts where this one left off.
            System.out.println("wrong references: " + shuffle(objects, seed));
        }
        untidy(objects, true);
        frames();
    }
}
