// Native code reads and writes arrays, strings and direct buffers, also in critical sections while the heap moves.
// flags: --enable-native-access=ALL-UNNAMED -Xmx32m
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

public class JniData {
    static native void arrays();
    static native void addCritically(int[] sums, String addends);
    static native String[] roundTrips(String string);
    static native void stringEdges();
    static native ByteBuffer wrap(long capacity);
    static native void describe(Object buffer);

    static volatile Object garbage;
    static volatile boolean done;

    static void criticalSections() throws InterruptedException {
        Thread churn = new Thread(() -> {
            while (!done) garbage = new byte[20_000];
        });
        churn.start();
        long total = 0;
        for (int i = 0; i < 400; i++) {
            int[] sums = new int[1000];
            addCritically(sums, (i % 2 == 0 ? "a" : "\u20ac").repeat(sums.length));
            total += Arrays.stream(sums).asLongStream().sum();
        }
        done = true;
        churn.join();
        System.out.println("critical sums: " + total);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("jnitest");
        arrays();
        criticalSections();
        for (String string : new String[] {"", "ascii", "nul\0in", "caf\u00e9", "\u20ac then ascii", "a\ud83d\ude00"}) {
            String half = string.substring(string.length() / 2);
            System.out.println(Arrays.equals(roundTrips(string), new String[] {string, string, half, half}));
        }
        stringEdges();
        System.out.println(StandardCharsets.US_ASCII.decode(wrap(6)));
        try {
            wrap(1L << 31);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
        ByteBuffer direct = ByteBuffer.allocateDirect(24).put(8, (byte) 42);
        for (Object buffer : new Object[] {wrap(13), direct, direct.slice(8, 8).asIntBuffer(), ByteBuffer.allocate(4),
                "no buffer"}) {
            describe(buffer);
        }
    }
}
