// Deflater and Inflater hold arrays in JNI critical sections while another thread forces collections.
// flags: -Xmx64m -Xmn4m

import java.util.Arrays;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class CriticalSections {
    static volatile boolean done;
    static volatile Object sink;

    static boolean survivesRoundTrip(Random random) throws Exception {
        byte[] input = new byte[1000 << random.nextInt(8)];
        for (int i = 0; i < input.length; i++) input[i] = (byte) random.nextInt(9);
        byte[] packed = new byte[input.length + 100], output = new byte[input.length];
        try (Deflater deflater = new Deflater(); Inflater inflater = new Inflater()) {
            deflater.setInput(input);
            deflater.finish();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            inflater.inflate(output);
        }
        return Arrays.equals(input, output);
    }

    public static void main(String[] args) throws Exception {
        Thread churn = new Thread(() -> {
            for (int i = 1; !done; i++) {
                sink = new byte[500];
                if (i % 200_000 == 0) System.gc();
            }
        });
        churn.start();
        Random random = new Random(1);
        int intact = 0;
        for (int i = 0; i < 150; i++) if (survivesRoundTrip(random)) intact++;
        done = true;
        churn.join();
        System.out.println("round trips intact: " + intact);
    }
}
