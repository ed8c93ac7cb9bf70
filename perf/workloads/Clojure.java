package workloads;

import clojure.lang.IFn;
import java.io.IOException;

/** Compiles a Clojure program and runs it: persistent collections, lazy sequences and multimethods. */
final class Clojure implements Workload {
    private final IFn program;
    private final int rounds;

    Clojure(Size size) throws IOException {
        IFn load = clojure.java.api.Clojure.var("clojure.core", "load-string");
        program = (IFn) load.invoke(Inputs.resource("program.clj"));
        rounds = size.pick(9, 150);
    }

    @Override
    public void iterate(Checksum checksum) {
        for (long seed = 1; seed <= rounds; seed++) {
            checksum.add((String) program.invoke(seed));
        }
    }
}
