"""Tests of the runner, with Python programs in place of JVMs: python3 -m unittest perf.test_perf"""

import contextlib
import io
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from perf import batch, gc_log, jvm, report, tomcat
from perf.compare import PEAK_RSS, Benchmark, Comparison, Sample, compare, geometric_means
from perf.jvm import Jvm, RunError
from perf.server import Exchange, serving

# Answers with the request's path, except that /broken gets its answer with status 500.
ECHO_SERVER = """
import http.server
class Echo(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        self.send_response_only(500 if self.path == "/broken" else 200)
        self.send_header("Content-Length", len(self.path))
        self.end_headers()
        self.wfile.write(self.path.encode())
http.server.ThreadingHTTPServer.request_queue_size = 64
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
"""


def python(program: str) -> list[str]:
    return [sys.executable, "-c", program]


class ProcessTest(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(mock.patch.object(jvm, "BUILD", Path(self.enterContext(tempfile.TemporaryDirectory()))))

    def test_a_run_that_goes_wrong_names_the_cause(self) -> None:
        cases = {
            "exit(3)": "exit status 3",
            "import os; os.kill(os.getpid(), 9)": "killed by signal 9",
            "print('iteration 1 5 a')": "1 of 2 iterations",
            "print('iteration 1 5 a\\niteration 2 5 b')": "checksum changed",
        }
        for program, cause in cases.items():
            with self.subTest(cause), self.assertRaisesRegex(RunError, cause):
                batch.Plan("small", 2, 60).workload("h2").measure(python(program))

    def test_a_hang_times_out(self) -> None:
        with self.assertRaisesRegex(RunError, "timed out"):
            batch.Plan("small", 2, 0.1).workload("h2").measure(python("import signal; signal.pause()"))

    def test_load_checks_status_and_body(self) -> None:
        good = Exchange("GET", "/a", "", "/a")
        wrong_body = Exchange("GET", "/b", "", "/c")
        wrong_status = Exchange("GET", "/broken", "", "/broken")
        for bad, shown in ((wrong_body, "200 /b"), (wrong_status, "500 /broken")):
            with (
                self.assertRaisesRegex(RunError, f"first bad response: {shown}"),
                serving(python(ECHO_SERVER), [good, bad], 60) as server,
            ):
                server.load(1)


class ComparisonTest(unittest.TestCase):
    def compared(self, runs: int, samples: Iterator[Sample]) -> Comparison:
        benchmark = Benchmark("name", (PEAK_RSS,), [], lambda _: next(samples))
        with mock.patch.object(Jvm, "tool"), contextlib.redirect_stdout(io.StringIO()):
            return compare(benchmark, Jvm("tested", Path()), Jvm("reference", Path()), runs)

    def test_the_ratio_is_the_median_of_pairs_that_swap_order(self) -> None:
        comparison = self.compared(3, (Sample({PEAK_RSS.key: value}) for value in (1, 2, 30, 10, 100, 10)))
        self.assertEqual(comparison.summary(PEAK_RSS).ratio, 2)
        self.assertEqual(comparison.summary(PEAK_RSS).tested, 10)

    def test_a_different_checksum_fails_and_withholds_the_mean(self) -> None:
        passed = self.compared(1, (Sample({PEAK_RSS.key: 1}, checksum) for checksum in "aa"))
        failed = self.compared(1, (Sample({PEAK_RSS.key: 1}, checksum) for checksum in "ab"))
        self.assertEqual(geometric_means([passed]), {PEAK_RSS.key: 1})
        self.assertEqual(geometric_means([passed, failed]), {})
        self.assertIn("FAILED on tested: checksum b differs", report.table([passed, failed]))


class ParsingTest(unittest.TestCase):
    def test_dacapo_times_leave_out_a_failed_iteration(self) -> None:
        output = (
            "===== DaCapo 23.11-chopin fop starting warmup 1 =====\n"
            "===== DaCapo 23.11-chopin fop completed warmup 1 in 900 msec =====\n"
            "===== DaCapo 23.11-chopin fop FAILED warmup =====\n"
            "===== DaCapo 23.11-chopin fop PASSED in 300 msec =====\n"
        )
        self.assertEqual(batch.parse_dacapo(output), ([900, 300], None))

    def test_only_pauses_count_in_a_gc_log(self) -> None:
        log = (
            "[0.123s][info][gc] GC(0) Pause Young (Allocation Failure) 10M->2M(100M) 1.234ms\n"
            "[0.200s][info][gc] GC(1) Concurrent Mark Cycle 50.000ms\n"
            "[0.300s][info][gc] GC(2) Pause Full (System.gc()) 9M->1M(100M) 7.000ms\n"
        )
        self.assertEqual(gc_log.pauses_ms(log), [1.234, 7])
        self.assertEqual(gc_log.describe(range(1, 201)), "200, median 100.50 ms, p99 198.00 ms, max 200.00 ms")

    def test_only_growth_in_the_second_half_counts(self) -> None:
        settled = [tomcat.SoakSample(second, min(second, 10) * 10, 1, 1) for second in range(1, 21)]
        leaking = [tomcat.SoakSample(second, 85 + second, 1, 1) for second in range(1, 21)]
        self.assertAlmostEqual(tomcat.second_half_growth(settled), 0)
        self.assertAlmostEqual(tomcat.second_half_growth(leaking), 0.1)
