package workloads;

import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles generated sources in memory with the JDK's compiler. */
final class Javac implements Workload {
    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager platform = compiler.getStandardFileManager(null, null, null);
    private final List<JavaFileObject> sources = new ArrayList<>();

    Javac(Size size) throws IOException {
        platform.setLocation(StandardLocation.CLASS_PATH, List.of());
        JavaSources.generate(size.pick(6, 250)).forEach(
                (name, text) -> sources.add(SimpleJavaFileObject.forSource(URI.create(name + ".java"), text)));
    }

    @Override
    public void iterate(Checksum checksum) {
        JavaFileManager files = new ForwardingJavaFileManager<>(platform) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return new SimpleJavaFileObject(URI.create(name + kind.extension), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return checksum;
                    }
                };
            }
        };
        if (!compiler.getTask(null, files, null, List.of("-g", "-proc:none"), null, sources).call()) {
            throw new AssertionError("javac rejected the sources");
        }
    }
}
