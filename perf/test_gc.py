"""Tests of the GC figures and of the checksum mode, with a Python program in place of a JVM."""

import contextlib
import io
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from perf import batch, checksums, gc_suite, jvm, report
from perf.compare import Comparison
from perf.jvm import COLLECTORS, Jvm, RunError

OUTPUT = """measured from uptime 1.00 to 2.00 s
measured from nanoTime 1000 to 2000
operations a second: 500.0
longest stalls in ms: 310.00 61.00
thread used 9.00 s: C2 CompilerThre
thread used 0.25 s: G1 Conc#0
thread used 0.50 s: CMS Main Thread
thread used 0.30 s: GC Thread#0
"""
LOG = """[0.9s][999ns] GC(0) Pause Full (Allocation Failure) 9M->1M(99M) 900.000ms
[0.9s][999ns] GC(0) User=5.00s Sys=5.00s Real=0.90s
[1.1s][1100ns] GC(1) Pause Young (Normal) (G1 Evacuation Pause) 9M->1M(99M) 60.000ms
[1.1s][1100ns] GC(1) User=0.25s Sys=0.25s Real=0.06s
[1.2s][1200ns] GC(2) Pause Remark 9M->9M(99M) 2,000ms
[1.3s][1300ns] GC(2) Pause Cleanup 9M->9M(99M) 20.000ms
[1.4s][1400ns] GC(2) Concurrent Mark Cycle 700.000ms
[1.5s][1500ns] GC(3) Pause Full (Concurrent Mode Failure) 9M->1M(99M) 300.000ms
[2.1s][2001ns] GC(4) Pause Young (Allocation Failure) 9M->1M(99M) 800.000ms
"""

# Needs 20 MiB, gives a wrong result under CMS, and notes each of its runs.
FAKE_JAVA = """
import re, sys
with open(sys.argv[0] + ".runs", "a") as runs:
    runs.write("x")
heap = int(re.findall(r"-Xmx(\\d+)m", " ".join(["-Xmx999m", *sys.argv]))[-1])
if heap < 20:
    sys.exit(SHORTAGE)
print("iteration 1 5", "b" if "-XX:+UseConcMarkSweepGC" in sys.argv else "a")
"""


class FiguresTest(unittest.TestCase):
    def test_every_pause_in_the_window_counts(self) -> None:
        command = [*gc_suite.DEFAULT_FLAGS, "-XX:MaxGCPauseMillis=10", COLLECTORS["cms"]]
        expected = {
            "pauses": 4,
            "pause_p50_ms": 20,
            "pause_p99_ms": 300,
            "pause_max_ms": 300,
            "over_target_percent": 75,
            "full_collections": 1,
            "cms_fallbacks": 1,
            "longest_stall_ms": 310,
            "gc_cpu_s": 1.25,
            "concurrent_cpu_s": 0.75,
            "operations_per_second": 500,
            "peak_rss_mib": 7,
        }
        self.assertEqual(gc_suite.read_sample(command, OUTPUT, LOG, 7).values, expected)

    def test_a_figure_of_zero_or_a_lone_jvm_has_no_ratio(self) -> None:
        benchmark = gc_suite.Plan(1, None, 1, 1).workload("cache")
        busy, idle = (gc_suite.read_sample(gc_suite.DEFAULT_FLAGS, OUTPUT, log, 7) for log in (LOG, ""))
        self.assertRegex(report.tall_table([Comparison(benchmark, [busy], [idle])]), r"pauses +- \(4 / 0\)\n")
        self.assertRegex(report.tall_table([Comparison(benchmark, [busy])]), r"pause max +300 ms\n")

    def test_the_reference_gets_the_same_heap_and_g1_for_cms(self) -> None:
        tested = Jvm("tested", Path(), ("-Xmx4g", COLLECTORS["cms"], "-XX:CMSInitiatingOccupancyFraction=60"))
        cases = {
            (): ("-Xmx4g", COLLECTORS["g1"]),
            ("-Xmx1g",): ("-Xmx1g", COLLECTORS["g1"]),
            ("-XX:+UseZGC",): ("-XX:+UseZGC",),
        }
        for given, expected in cases.items():
            self.assertEqual(gc_suite.counterpart(tested, Jvm("reference", Path(), given)).flags, expected)


class ChecksumsTest(unittest.TestCase):
    def checker(self, shortage: str) -> checksums.Checker:
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.object(jvm, "BUILD", home))
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        java = home / "bin" / "java"
        java.parent.mkdir()
        java.write_text(f"#!{sys.executable}\nSHORTAGE = {shortage!r}{FAKE_JAVA}")
        java.chmod(0o755)
        return checksums.Checker(batch.Plan("small", 1, 60), Jvm("ours", home), Jvm("theirs", home), home, tight=True)

    def test_bisection_is_close_and_short(self) -> None:
        for minimum in range(3, 1025):
            fits = mock.Mock(side_effect=minimum.__le__)
            found = checksums.smallest_heap(fits)
            self.assertTrue(minimum <= found <= minimum * checksums.PRECISION, (minimum, found))
            self.assertLessEqual(fits.call_count, 7)
        with self.assertRaisesRegex(RunError, "out of memory even in"):
            checksums.smallest_heap(lambda _: False)

    def test_a_wrong_result_fails_and_a_second_check_uses_the_cache(self) -> None:
        checker = self.checker("Terminating due to java.lang.OutOfMemoryError: Java heap space")
        good, bad = checker.run(["h2"], ["g1", "cms"], jobs=2)
        self.assertIsNone(good.failure)
        self.assertIn(good.heap_mib, range(30, 36))
        self.assertIn("checksum b differs", str(bad.failure))
        runs = checker.tested.home / "bin" / "java.runs"
        runs.unlink()
        self.assertEqual(checker.run(["h2"], ["g1"], jobs=1), [good])
        self.assertEqual(runs.read_text(), "x")

    def test_a_crash_is_not_taken_for_a_small_heap(self) -> None:
        (result,) = self.checker("Segmentation fault").run(["h2"], ["g1"], jobs=1)
        self.assertIn("in the search for the minimum heap", str(result.failure))
