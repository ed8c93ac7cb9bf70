package workloads;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jdt.core.compiler.CharOperation;
import org.eclipse.jdt.internal.compiler.ClassFile;
import org.eclipse.jdt.internal.compiler.CompilationResult;
import org.eclipse.jdt.internal.compiler.Compiler;
import org.eclipse.jdt.internal.compiler.DefaultErrorHandlingPolicies;
import org.eclipse.jdt.internal.compiler.batch.CompilationUnit;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFileReader;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFormatException;
import org.eclipse.jdt.internal.compiler.env.INameEnvironment;
import org.eclipse.jdt.internal.compiler.env.NameEnvironmentAnswer;
import org.eclipse.jdt.internal.compiler.impl.CompilerOptions;
import org.eclipse.jdt.internal.compiler.problem.DefaultProblemFactory;

/** Compiles generated sources in memory with the Eclipse compiler. */
final class Ecj implements Workload {
    private static final Map<String, String> OPTIONS = Map.of(
            CompilerOptions.OPTION_Compliance, CompilerOptions.VERSION_1_8,
            CompilerOptions.OPTION_Source, CompilerOptions.VERSION_1_8,
            CompilerOptions.OPTION_TargetPlatform, CompilerOptions.VERSION_1_8);

    private final Library library = new Library();
    private final Map<String, String> sources;

    Ecj(Size size) throws IOException {
        sources = JavaSources.generate(size.pick(20, 500));
    }

    @Override
    public void iterate(Checksum checksum) {
        Compiler compiler = new Compiler(library, DefaultErrorHandlingPolicies.exitOnFirstError(),
                new CompilerOptions(OPTIONS), result -> addClasses(result, checksum), new DefaultProblemFactory());
        // A unit remembers the compiler that first saw it, so each iteration needs new ones.
        compiler.compile(sources.entrySet().stream()
                .map(source -> new CompilationUnit(source.getValue().toCharArray(), source.getKey() + ".java", null))
                .toArray(CompilationUnit[]::new));
    }

    private static void addClasses(CompilationResult result, Checksum checksum) {
        if (result.hasErrors()) {
            throw new AssertionError("ecj rejected the sources: " + Arrays.toString(result.getErrors()));
        }
        // The compiler lists a unit's classes in the order of their identity hashes.
        long sum = 0;
        for (ClassFile file : result.getClassFiles()) {
            sum += Arrays.hashCode(file.getBytes());
        }
        checksum.add(sum);
    }

    /** The running JDK's classes. Debian's ecj is older than the JDK and cannot open its image by itself. */
    private static final class Library implements INameEnvironment {
        private final Map<String, NameEnvironmentAnswer> classes = new HashMap<>();

        @Override
        public NameEnvironmentAnswer findType(char[][] name) {
            return classes.computeIfAbsent(new String(CharOperation.concatWith(name, '/')), Library::read);
        }

        @Override
        public NameEnvironmentAnswer findType(char[] name, char[][] parent) {
            return findType(CharOperation.arrayConcat(parent, name));
        }

        @Override
        public boolean isPackage(char[][] parent, char[] name) {
            String full = CharOperation.toString(CharOperation.arrayConcat(parent, name));
            return full.equals(JavaSources.PACKAGE) || full.equals("java")
                    || Object.class.getModule().getPackages().contains(full);
        }

        @Override
        public void cleanup() {}

        private static NameEnvironmentAnswer read(String name) {
            try (InputStream stream = Object.class.getModule().getResourceAsStream(name + ".class")) {
                return stream == null ? null : new NameEnvironmentAnswer(ClassFileReader.read(stream, name), null);
            } catch (IOException | ClassFormatException failure) {
                throw new IllegalStateException("cannot read " + name, failure);
            }
        }
    }
}
