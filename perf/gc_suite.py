"""The GC workloads: their command lines, and the figures taken from their output and their logs."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from perf import gc_log, suite
from perf.compare import PEAK_RSS, Benchmark, Metric, Sample
from perf.jvm import COLLECTORS, Jvm, RunError, started


@dataclass(frozen=True)
class Workload:
    java_class: str
    live_megabytes: int
    paced: bool = False


WORKLOADS = {
    "cache": Workload("Cache", 1024),
    "cache-rate": Workload("Cache", 1024, paced=True),
    "trees": Workload("Trees", 64),
    "arrays": Workload("LargeArrays", 256),
    "weak": Workload("WeakReferences", 64),
}
DEFAULT_FLAGS = ("-Xmx2g", "-XX:MaxGCPauseMillis=50")
LOG_FILE = "gc.log"

PAUSES = Metric("pauses", "pauses", "")
PAUSE_P50 = Metric("pause_p50_ms", "pause p50", "ms")
PAUSE_P99 = Metric("pause_p99_ms", "pause p99", "ms")
PAUSE_MAX = Metric("pause_max_ms", "pause max", "ms")
OVER_TARGET = Metric("over_target_percent", "over target", "%")
FULL = Metric("full_collections", "full collections", "")
FALLBACKS = Metric("cms_fallbacks", "CMS fallbacks", "")
STALL = Metric("longest_stall_ms", "longest stall", "ms")
GC_CPU = Metric("gc_cpu_s", "GC CPU", "s")
CONCURRENT_CPU = Metric("concurrent_cpu_s", "concurrent GC CPU", "s")
RATE = Metric("operations_per_second", "throughput", "op/s")
METRICS = (
    *(PAUSES, PAUSE_P50, PAUSE_P99, PAUSE_MAX, OVER_TARGET, FULL, FALLBACKS),
    *(STALL, GC_CPU, CONCURRENT_CPU, RATE, PEAK_RSS),
)

# The flags that shape the heap, and that mean the same to both JVMs.
_SHARED_FLAG = re.compile(
    r"-Xm[xsn].*|-XX:[+-](Use(Serial|Parallel|G1|ConcMarkSweep)GC|UseAdaptiveSizePolicy|AlwaysPreTouch)"
    r"|-XX:(MaxGCPauseMillis|GCTimeRatio|(Parallel|Conc)GCThreads|(New|Survivor)Ratio|MaxTenuringThreshold"
    r"|(Max)?NewSize|(Initial|Max)HeapSize)=.*"
)


def counterpart(tested: Jvm, reference: Jvm) -> Jvm:
    """The reference for a GC workload. With no flags of its own it gets the tested heap. G1 stands in for CMS."""
    flags = list(reference.flags or filter(_SHARED_FLAG.fullmatch, tested.flags))
    if COLLECTORS["cms"] in tested.flags and not any(re.fullmatch(r"-XX:\+Use\w+GC", flag) for flag in flags):
        flags.append(COLLECTORS["g1"])
    return replace(reference, flags=tuple(COLLECTORS["g1"] if flag == COLLECTORS["cms"] else flag for flag in flags))


def _reported(pattern: str, output: str) -> re.Match[str]:
    if match := re.search(pattern, output, re.MULTILINE):
        return match
    raise RunError(f"the workload printed no line like '{pattern}'")


def _pause_figures(pauses: Sequence[gc_log.Pause], command: Sequence[str]) -> dict[Metric, float]:
    times = [pause.ms for pause in pauses]
    target = int([flag for flag in command if flag.startswith("-XX:MaxGCPauseMillis=")][-1].partition("=")[2])
    full = sum(pause.name.startswith("Full") for pause in pauses)
    return {
        PAUSES: len(times),
        PAUSE_P50: gc_log.percentile(times, 50),
        PAUSE_P99: gc_log.percentile(times, 99),
        PAUSE_MAX: max(times, default=0),
        OVER_TARGET: 100 * sum(time > target for time in times) / max(len(times), 1),
        FULL: full,
        # No workload calls System.gc(), so CMS has no other reason for a full collection.
        FALLBACKS: full if COLLECTORS["cms"] in command else 0,
    }


def _cpu_figures(window: str, threads: dict[str, float]) -> dict[Metric, float]:
    workers = sum(time for name, time in threads.items() if name.startswith("GC Thread#"))
    concurrent = sum(time for name, time in threads.items() if name.startswith(("G1 ", "CMS ")))
    # The log's time includes the workers', but its steps of 10 ms can lose short pauses.
    return {GC_CPU: max(gc_log.pause_cpu_seconds(window), workers) + concurrent, CONCURRENT_CPU: concurrent}


def read_sample(command: Sequence[str], output: str, log: str, peak_rss_mib: float) -> Sample:
    began, ended = map(int, _reported(r"^measured from nanoTime (\d+) to (\d+)$", output).groups())
    window = gc_log.between(log, began, ended)
    pauses = gc_log.pauses(window)
    stalls = [float(stall) for stall in _reported(r"^longest stalls in ms: (.+)$", output)[1].split()]
    threads = {name: float(time) for time, name in re.findall(r"^thread used (\S+) s: (.*)$", output, re.MULTILINE)}
    figures = {
        **_pause_figures(pauses, command),
        STALL: max(stalls),
        **_cpu_figures(window, threads),
        RATE: float(_reported(r"^operations a second: (\S+)$", output)[1]),
        PEAK_RSS: peak_rss_mib,
    }
    details: dict[str, object] = {
        "command": list(command),
        "uptime_s": [float(time) for time in _reported(r"^measured from uptime (\S+) to (\S+) s$", output).groups()],
        "pauses": [asdict(pause) for pause in pauses],
        "longest_stalls_ms": stalls,
        "thread_cpu_s": threads,
    }
    return Sample({metric.key: value for metric, value in figures.items()}, details=details)


@dataclass(frozen=True)
class Plan:
    seconds: int
    live_megabytes: int | None
    rate: int
    timeout: float

    def workload(self, name: str) -> Benchmark:
        workload = WORKLOADS[name]
        numbers = (self.live_megabytes or workload.live_megabytes, self.seconds, self.rate if workload.paced else 0)
        arguments = [f"-Xlog:gc,gc+cpu:file={LOG_FILE}:uptime,timenanos:filecount=0", "-cp", str(suite.CLASSES)]
        arguments += [f"workloads.gc.{workload.java_class}", *map(str, numbers)]
        return Benchmark(name, METRICS, arguments, self._measure, DEFAULT_FLAGS)

    def _measure(self, command: list[str]) -> Sample:
        with started(command) as process:
            process.wait(self.seconds + self.timeout)
            log = (process.directory / LOG_FILE).read_text(errors="replace")
            return read_sample(command, process.output(), log, process.peak_rss_mib)
