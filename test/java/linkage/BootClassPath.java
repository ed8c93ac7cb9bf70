// The boot loader finds classes in --patch-module and -Xbootclasspath/a directories and jars, and survives bad ones.
import module java.base;

public class BootClassPath {
    static byte[] empty(String name) {
        return ClassFile.of().build(ClassDesc.of(name), c -> c.withFlags(ClassFile.ACC_PUBLIC));
    }

    static void write(String path, byte[] bytes) throws IOException {
        Files.createDirectories(Path.of(path).toAbsolutePath().getParent());
        Files.write(Path.of(path), bytes);
    }

    static void jar(String path, String className) throws IOException {
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(path))) {
            out.putNextEntry(new JarEntry(className.replace('.', '/') + ".class"));
            out.write(empty(className));
        }
    }

    static void find(String name) {
        try {
            Class<?> type = Class.forName(name, true, null);
            System.out.println("> " + type + " named " + type.getModule().getName() + " in " + type.getPackage()
                    + " " + Stream.of(Package.getPackages()).anyMatch(p -> p == type.getPackage()));
        } catch (Exception | LinkageError e) {
            System.out.println("> " + e);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Stream.of(args).forEach(BootClassPath::find);
            return;
        }
        write("a folder/p/InFolder.class", empty("p.InFolder"));
        write("a folder/p/Cut.class", Arrays.copyOf(empty("p.Cut"), 30));
        write("a folder/p/Misnamed.class", empty("p.Other"));
        write("a folder/java/util/Appended.class", empty("java.util.Appended"));
        write("patch/java/util/Patched.class", empty("java.util.Patched"));
        write("corrupt.jar", "not a jar".getBytes());
        jar("good.jar", "q.InJar");
        jar("patch.jar", "java.util.logging.Patched");
        Process child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java",
                "-Xbootclasspath/a:absent:corrupt.jar:a folder:good.jar", "--patch-module=java.base=patch",
                "--patch-module=java.logging=patch.jar", "-cp", System.getProperty("java.class.path"), "BootClassPath",
                "p.InFolder", "q.InJar", "p.Cut", "p.Misnamed", "p.Absent", "java.util.Appended", "java.util.Patched",
                "java.util.logging.Patched", "java.sql.Date").redirectErrorStream(true).start();
        child.inputReader().lines().filter(line -> line.startsWith(">")).forEach(System.out::println);
        System.out.println("exit " + child.waitFor());
    }
}
