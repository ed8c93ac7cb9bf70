// The JDK's own launchers work from the image: javac, jar, javap, java with a jar or a source file, and jshell.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

public class JdkTools {
    static String run(String input, String tool, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", tool).toString()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try (var in = process.outputWriter()) {
            in.write(input);
        }
        return new String(process.getInputStream().readAllBytes()) + tool + " ended with " + process.waitFor();
    }

    static void show(String tool, String... arguments) throws Exception {
        System.out.println(run("", tool, arguments));
    }

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("Greeter.java"), """
                public class Greeter {
                    record Guest(String name) {}
                    public static void main(String[] names) {
                        java.util.Arrays.stream(names).map(Guest::new).forEach(g -> System.out.println("hello " + g));
                    }
                }
                """);
        show("javac", "-d", "my classes", "Greeter.java");
        show("jar", "--create", "--file=greeter.jar", "--main-class=Greeter", "--date=2020-01-01T00:00:00Z", "-C",
                "my classes", ".");
        System.out.println("the jar's hash: " + Arrays.hashCode(Files.readAllBytes(Path.of("greeter.jar"))));
        show("jar", "--list", "--file=greeter.jar");
        show("javap", "-c", "-p", "-cp", "greeter.jar", "Greeter");
        show("java", "-jar", "greeter.jar", "from a jar");
        show("java", "Greeter.java", "from source");
        System.out.println(run("""
                int twice(int n) { return 2 * n; }
                System.out.println(twice(21))
                /exit twice(3)
                """, "jshell", "--execution", "local", "-J-Djava.util.prefs.userRoot=.", "-"));
    }
}
