// A VM whose class library cannot start says why, without a crash, and ends with status 1.
import java.nio.file.Path;

public class BootFailures {
    public static void main(String[] args) throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        for (String option : new String[] {"-Djava.system.class.loader=NoSuchLoader", "-Djava.security.manager",
                "--add-modules=no.such.module", "-Djava.lang.Integer.IntegerCache.high=2147483647"}) {
            Process child = new ProcessBuilder(java, "-Xshare:off", "-Xmx32m", option, "-version")
                    .redirectErrorStream(true).start();
            child.inputReader().lines().filter(line -> !line.isEmpty() && !line.startsWith("\t"))
                    .forEach(System.out::println);
            System.out.println("status " + child.waitFor());
        }
    }
}
