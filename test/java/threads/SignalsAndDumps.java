// A child VM prints its threads and its deadlock on SIGQUIT, hands other signals to Java, and survives a failed start.

import java.io.BufferedReader;
import java.nio.file.Path;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import sun.misc.Signal;

public class SignalsAndDumps {
    static final class Left {}
    static final class Right {}

    static Thread lockBoth(String name, Object first, Object second, Phaser both) {
        return Thread.ofPlatform().name(name).daemon().start(() -> {
            synchronized (first) {
                both.arriveAndAwaitAdvance();
                synchronized (second) {}
            }
        });
    }

    static void child() throws Exception {
        Thread huge = new Thread(null, () -> {}, "huge", 1L << 60);
        try {
            huge.start();
        } catch (OutOfMemoryError e) {
            System.out.println("> " + e.getMessage() + ", " + huge.isAlive());
        }
        Semaphore handled = new Semaphore(0);
        Signal.handle(new Signal("USR1"), signal -> handled.release());
        Signal.raise(new Signal("USR1"));
        handled.acquire();
        for (String name : new String[] {"QUIT", "SEGV", "KILL", "NONE"}) {
            try {
                Signal.handle(new Signal(name), signal -> {});
            } catch (IllegalArgumentException e) {
                System.out.println("> " + e.getMessage());
            }
        }
        Object left = new Left(), right = new Right();
        Phaser both = new Phaser(2);
        Thread one = lockBoth("one", left, right, both), two = lockBoth("two", right, left, both);
        while (one.getState() != Thread.State.BLOCKED || two.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        System.out.println("ready");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child();
            return;
        }
        String launcher = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process child = new ProcessBuilder(launcher, "-cp", System.getProperty("java.class.path"), "SignalsAndDumps", "child")
                .redirectErrorStream(true).start();
        BufferedReader output = child.inputReader();
        for (String line; !(line = output.readLine()).startsWith("Found 1 deadlock"); ) {
            if (line.equals("ready")) new ProcessBuilder("sh", "-c", "kill -QUIT " + child.pid()).start().waitFor();
            if (line.matches("> .*|.*(\\$Left|\\$Right|BLOCKED|held by|deadlock).*") && !line.contains("(object "))
                System.out.println(line.replaceAll("0x\\p{XDigit}+", "address"));
        }
        child.getOutputStream().close();
        output.transferTo(java.io.Writer.nullWriter());
        System.out.println("status " + child.waitFor());
    }
}
