"""The options that choose tiers, and the aids for finding the VM's own bugs. HotSpot cannot be their reference."""

import re
from pathlib import Path

from subject import SubjectTest

PROGRAM = """
public class Subject {
    static int cold(int i) { return i + 1; }
    static int hot(int i) { return i * 3; }
    static int loop() { int sum = 0; for (int i = 0; i < 1_000_000; i++) sum += i; return sum; }

    public static void main(String[] args) throws Exception {
        int sum = cold(0) + loop();
        for (int i = 0; i < 1000; i++) sum += hot(i);
        System.out.println("pid " + ProcessHandle.current().pid() + " " + System.getProperty("java.vm.info"));
        if (args.length > 0) crash();
    }

    static void crash() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).setMemory(1L << 46, 64, (byte) 1);
    }
}
"""


class EngineTest(SubjectTest):
    program = PROGRAM

    def compiled(self, *flags):
        output = self.java("-XX:+PrintCompilation", *flags).stdout
        return {name: int(number) for number, name in re.findall(r"^ *\d+ +(\d+) .* Subject::(\w+) ", output, re.M)}

    def test_only_hot_methods_and_loops_are_compiled(self):
        for flags in ([], ["-XX:TieredStopAtLevel=1"]):
            self.assertEqual(set(self.compiled(*flags)), {"hot", "loop"})

    def test_the_threshold_decides_what_is_hot(self):
        self.assertEqual(set(self.compiled("-XX:CompileThreshold=5000")), {"loop"})

    def test_the_interpreter_alone_compiles_nothing(self):
        for flag in ("-Xint", "-XX:TieredStopAtLevel=0"):
            self.assertRegex(self.java("-XX:+PrintCompilation", flag).stdout, r"\Apid \d+ interpreted mode.*\n\Z")

    def test_xcomp_compiles_at_the_first_call(self):
        self.assertEqual(set(self.compiled("-Xcomp")), {"main", "cold", "hot", "loop"})

    def test_compilations_can_be_bisected(self):
        output = self.java("-XX:+PrintCompilation", "-XX:CompileFirst=3", "-XX:CompileLast=5").stdout
        self.assertEqual(re.findall(r"^ *\d+ +(\d+) ", output, re.M), ["3", "4", "5"])

    def test_assembly_is_printed_by_bytecode(self):
        self.assertRegex(self.java("-XX:+PrintAssembly").stdout, r"Subject::hot:\n  ; bci -1\n(.*\n)*?.*imul")

    def test_the_perf_map_names_generated_code(self):
        pid = re.search(r"pid (\d+)", self.java("-XX:+WritePerfMap").stdout)[1]
        path = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(path.unlink)
        for name in ("interpreter", "Subject::hot"):
            self.assertRegex(path.read_text(), rf"(?m)^[0-9a-f]+ [0-9a-f]+ {name}$")

    def test_a_crash_is_reported_with_native_and_java_frames(self):
        result = self.java("-XX:ErrorFile=crash report.log", arguments=["crash"])
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("The report is in crash report.log", result.stderr)
        report = (self.folder / "crash report.log").read_text()
        self.assertRegex(
            report, r"(?s)SIGSEGV.*rip=.*Native frames:.*libjvm\.so.*Java frames:.*void Subject\.crash\(\)"
        )
