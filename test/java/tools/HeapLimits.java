// The smallest and the largest heaps run, defaults read back as on HotSpot, and flags that contradict each other are
// refused. Each case is a child VM.
// flags: -Dcollector=Serial
// flags: -Dcollector=Parallel
// flags: -Dcollector=G1
// flags: -Dcollector=ConcMarkSweep

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class HeapLimits {
    static final boolean IS_MERAPI = System.getProperty("java.vm.name").startsWith("Merapi");

    public static class Churn {
        public static void main(String[] args) {
            int[][] kept = new int[1000][];
            for (int i = 0; i < 100_000; i++) kept[i % kept.length] = new int[] {i, 1, 2, 3, 4, 5, 6, 7, 8, 9};
            System.gc();
            System.out.println(kept[999][0]);
            System.out.println(Math.round(Runtime.getRuntime().maxMemory() / 1e10));
        }
    }

    public static class Show {
        public static void main(String[] names) {
            HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            for (String name : names) System.out.println(name + "=" + vm.getVMOption(name).getValue());
        }
    }

    public static class Hoard {
        static Object[] list;

        public static void main(String[] args) {
            try {
                while (true) {
                    list = new Object[] {list, new byte[1000]};
                    args = new String[100];
                }
            } catch (OutOfMemoryError e) {
                list = null;
                System.out.println(e.getMessage());
            }
        }
    }

    record Result(int status, List<String> lines) {}

    static Result launch(String collector, String flags, Class<?> main, String... args) throws Exception {
        List<String> command = new ArrayList<>(List.of(flags.split(" ")));
        command.addFirst("-XX:+Use" + collector + "GC");
        command.addFirst(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(args));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        List<String> lines = process.inputReader().lines().toList();
        return new Result(process.waitFor(), lines);
    }

    static void refuse(String collector, String flags, String cause) throws Exception {
        Result result = launch(collector, flags, Churn.class);
        System.out.println(flags + ": " + result.status + " " + result.lines.toString().contains(cause));
    }

    /** What HotSpot does otherwise, or only at times. */
    static void checkMerapi(String collector) throws Exception {
        require(launch(collector, "-Xmx128g", Churn.class), "[99999, 14]");
        require(launch(collector, "-Xmx129g", Churn.class), "above the limit of 128 GB");
        String limits = "-Xmx8m -XX:GCTimeLimit=1 -XX:GCHeapFreeLimit=90";
        if (collector.equals("Parallel")) require(launch(collector, limits, Hoard.class), "GC overhead limit exceeded");
        require(launch(collector, limits + " -XX:-UseGCOverheadLimit", Hoard.class), "Java heap space");
    }

    static void require(Result result, String text) {
        if (!result.lines.toString().contains(text)) throw new AssertionError(result + " lacks " + text);
    }

    public static void main(String[] args) throws Exception {
        String collector = System.getProperty("collector");
        if (IS_MERAPI) checkMerapi(collector);
        else if (collector.equals("ConcMarkSweep")) collector = "Serial";
        System.out.println(launch(collector, "-Xms5m -Xmx5m", Churn.class));
        System.out.println(launch(collector, "-Xms8m -Xmx40g", Churn.class));
        System.out.println(launch(collector, "-XX:MaxRAM=300m", Show.class, "GCTimeRatio", "GCTimeLimit",
                "GCHeapFreeLimit", "MinHeapFreeRatio", "MaxHeapFreeRatio", "InitialTenuringThreshold", "AlwaysPreTouch",
                "ObjectAlignmentInBytes", "UseGCOverheadLimit", "SoftRefLRUPolicyMSPerMB"));
        refuse(collector, "-XX:MinHeapFreeRatio=60 -XX:MaxHeapFreeRatio=50", "MaxHeapFreeRatio");
        refuse(collector, "-XX:ObjectAlignmentInBytes=24", "power of 2");
        if (collector.equals("Parallel")) {
            refuse(collector, "-XX:InitialTenuringThreshold=9 -XX:MaxTenuringThreshold=3", "MaxTenuringThreshold");
        }
    }
}
