"""Benchmarks that repeat a fixed job in one process: the suite's own workloads, and DaCapo's."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from perf import suite
from perf.compare import PEAK_RSS, Benchmark, Metric, Sample
from perf.jvm import Jvm, Process, RunError, started

FIRST = Metric("first_ms", "first iteration", "ms")
WARM = Metric("warm_ms", "warm", "ms")

DACAPO_SIZES = {"small": "small", "large": "default"}

# The milliseconds of each iteration, and the checksum that they share.
Iterations = tuple[list[float], str | None]


def parse_harness(output: str) -> Iterations:
    lines = re.findall(r"iteration \d+ (\d+) ([0-9a-f]+)$", output, re.MULTILINE)
    checksums = list(dict.fromkeys(checksum for _, checksum in lines))
    if len(checksums) > 1:
        raise RunError(f"the checksum changed between iterations, from {checksums[0]} to {checksums[1]}")
    return [int(nanoseconds) / 1e6 for nanoseconds, _ in lines], next(iter(checksums), None)


def parse_dacapo(output: str) -> Iterations:
    """DaCapo validates its own output, and reports no time for an iteration that fails."""
    times = re.findall(r"===== DaCapo .* (?:completed warmup \d+|PASSED) in (\d+) msec =====", output)
    return [float(time) for time in times], None


def warm_time(times: Sequence[float]) -> float:
    """The median of the last third of the iterations."""
    return statistics.median(times[-math.ceil(len(times) / 3) :])


@dataclass(frozen=True)
class Plan:
    size: str
    iterations: int
    timeout: float

    def workload(self, name: str) -> Benchmark:
        workload = suite.BATCH[name]
        arguments = ["workloads.Harness", workload.java_class, self.size, str(self.iterations)]
        return self._benchmark(name, [*workload.java_options(), *arguments], parse_harness)

    def dacapo(self, jar: Path, name: str) -> Benchmark:
        arguments = ["-jar", str(jar.absolute()), "-s", DACAPO_SIZES[self.size], "-n", str(self.iterations), name]
        return self._benchmark(name, arguments, parse_dacapo)

    def finish(self, process: Process, parse: Callable[[str], Iterations]) -> Iterations:
        process.wait(self.timeout)
        times, checksum = parse(process.output())
        if len(times) != self.iterations:
            raise RunError(f"{len(times)} of {self.iterations} iterations finished")
        return times, checksum

    def _benchmark(self, name: str, arguments: list[str], parse: Callable[[str], Iterations]) -> Benchmark:
        def measure(command: list[str]) -> Sample:
            with started(command) as process:
                times, checksum = self.finish(process, parse)
            values = {FIRST.key: times[0], WARM.key: warm_time(times), PEAK_RSS.key: process.peak_rss_mib}
            return Sample({metric.key: values[metric.key] for metric in metrics}, checksum, times)

        metrics = (FIRST, WARM, PEAK_RSS) if self.iterations > 1 else (FIRST, PEAK_RSS)
        return Benchmark(name, metrics, arguments, measure)


def dacapo_names(jar: Path, reference: Jvm, timeout: float) -> list[str]:
    """Asks the jar for its benchmarks, which it prints on one line."""
    with started([reference.tool("java"), "-jar", str(jar.absolute()), "-l"]) as process:
        process.wait(timeout)
        lines: list[str] = re.findall(r"^[a-z][a-z0-9 -]*$", process.output(), re.MULTILINE)
        if not lines:
            raise RunError(f"{jar} listed no benchmarks")
        return lines[-1].split()
