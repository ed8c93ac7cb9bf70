// Unsafe's bulk operations on overlapping ranges, and on a mapped file that has been cut short.
// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import jdk.internal.misc.Unsafe;

public class UnsafeBulk {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final long BASE = Unsafe.ARRAY_BYTE_BASE_OFFSET;

    public static class Defined {}

    static void expectFault(String label, Runnable access) {
        try {
            access.run();
            Thread.yield(); // A VM may report the fault a little later.
            System.out.println(label + ": no fault");
        } catch (InternalError e) {
            System.out.println(label + ": " + e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        for (int size : new int[] {2, 4, 8}) {
            for (int to : new int[] {0, 3, 5, 8}) {
                byte[] bytes = new byte[24];
                for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) i;
                UNSAFE.copySwapMemory(bytes, BASE + 3, bytes, BASE + to, 16, size);
                UNSAFE.copyMemory(bytes, BASE + to, bytes, BASE + 1, 5);
                UNSAFE.setMemory(bytes, BASE + 21, 2, (byte) -1);
                System.out.println(HexFormat.of().formatHex(bytes));
            }
        }
        try (FileChannel file = FileChannel.open(Files.createTempFile("cut", ".bin"), StandardOpenOption.READ,
                StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer map = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16).order(ByteOrder.BIG_ENDIAN);
            file.truncate(0);
            for (int i = 0; i < 2; i++) {
                expectFault("read", () -> map.get(0, new byte[4096]));
                expectFault("write", () -> map.put(0, ByteBuffer.allocateDirect(4096), 0, 4096));
                expectFault("swap", () -> map.asIntBuffer().get(new int[64]));
                expectFault("one value", () -> System.out.print(map.getLong(8) == 1 ? "" : ""));
            }
        }
        byte[] file = UnsafeBulk.class.getResourceAsStream("UnsafeBulk$Defined.class").readAllBytes();
        Class<?> defined = UNSAFE.defineClass(null, file, 0, file.length, new ClassLoader(null) {}, null);
        System.out.println(defined + " " + UNSAFE.shouldBeInitialized(defined));
        UNSAFE.ensureClassInitialized(defined);
        System.out.println(UNSAFE.shouldBeInitialized(defined) + " " + UNSAFE.getLoadAverage(new double[3], 3));
    }
}
