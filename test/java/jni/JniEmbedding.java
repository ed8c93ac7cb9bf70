// A C program creates the VM on its first thread, calls into it, and ends it by DestroyJavaVM or by System.exit.
import java.nio.file.Path;

public class JniEmbedding {
    static int depth() { return depth() + 1; }

    static void guest(String mode) {
        Thread self = Thread.currentThread();
        System.out.println(mode + " on " + self.getName() + ": " + System.getProperty("greeting"));
        switch (mode) {
            case "exit" -> System.exit(3);
            case "overflow" -> depth();
            case "linger" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook"), "hook"));
                Thread.ofPlatform().name("idle").daemon().start(() -> {
                    while (true) java.util.concurrent.locks.LockSupport.park();
                });
            }
            default -> { }
        }
    }

    public static void main(String[] args) throws Exception {
        Path embedder = Path.of(System.getProperty("java.library.path"), "embedder");
        Path vm = Path.of(System.getProperty("java.home"), "lib/server/libjvm.so");
        for (String mode : new String[] {"linger", "overflow", "exit"}) {
            Process child = new ProcessBuilder(embedder.toString(), vm.toString(), System.getProperty("java.class.path"),
                    mode).inheritIO().start();
            System.out.println("status " + child.waitFor());
        }
    }
}
