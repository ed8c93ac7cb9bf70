package workloads;

import java.io.IOException;
import java.util.Properties;
import org.python.core.Py;
import org.python.core.PyObject;
import org.python.util.PythonInterpreter;

/** Compiles a Python program to bytecode and runs it: objects, generators, dictionaries and big integers. */
final class Jython implements Workload {
    private final PyObject program;
    private final int rounds;

    Jython(Size size) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("python.cachedir.skip", "true");
        properties.setProperty("python.import.site", "false");
        PythonInterpreter.initialize(System.getProperties(), properties, new String[0]);
        PythonInterpreter interpreter = new PythonInterpreter();
        interpreter.exec(Inputs.resource("program.jy"));
        program = interpreter.get("run");
        rounds = size.pick(8, 130);
    }

    @Override
    public void iterate(Checksum checksum) {
        for (int seed = 1; seed <= rounds; seed++) {
            checksum.add(program.__call__(Py.newInteger(seed)).toString());
        }
    }
}
