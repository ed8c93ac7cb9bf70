"""Parallel's young and full pauses on a wide heap, with one worker and with two, at generation sizes that are fixed."""

import statistics
from collections.abc import Sequence

from perf import gc_log, suite
from perf.compare import Benchmark, Comparison, Metric, Sample, compare
from perf.jvm import COLLECTORS, Jvm, RunError, started

YOUNG = Metric("young_pause_ms", "young pause", "ms")
FULL = Metric("full_pause_ms", "full pause", "ms")
METRICS = (YOUNG, FULL)
LIVE_MEGABYTES = 256
ROUNDS = 9
LEAST_SPEED_UP = 1.6
FLAGS = (
    *(COLLECTORS["parallel"], "-Xms1g", "-Xmx1g", "-Xmn384m", "-XX:SurvivorRatio=22", "-XX:MaxTenuringThreshold=0"),
    *("-XX:-UseAdaptiveSizePolicy", "-XX:+AlwaysPreTouch", "-XX:+UseTransparentHugePages"),
)


def read_sample(log: str) -> Sample:
    """The medians. The first full collection ends the building of the heap, and is left out."""
    pauses = gc_log.pauses(log)[-2 * ROUNDS :]
    young = [pause.ms for pause in pauses if pause.name.startswith("Young")]
    full = [pause.ms for pause in pauses if pause.name.startswith("Full (System.gc())")]
    if len(young) != ROUNDS or len(full) != ROUNDS:
        raise RunError(f"the last {ROUNDS} rounds did not each have one young and one full pause")
    values = {YOUNG.key: statistics.median(young), FULL.key: statistics.median(full)}
    return Sample(values, details={"young_ms": young, "full_ms": full})


def benchmark(workers: int, timeout: float) -> Benchmark:
    def measure(command: list[str]) -> Sample:
        with started(command) as process:
            process.wait(timeout)
            return read_sample(process.output())

    arguments = [f"-XX:ParallelGCThreads={workers}", "-Xlog:gc", "-cp", str(suite.CLASSES), "workloads.gc.Wide"]
    name = "1 worker" if workers == 1 else f"{workers} workers"
    return Benchmark(name, METRICS, [*arguments, str(LIVE_MEGABYTES), str(ROUNDS)], measure, FLAGS)


def run(tested: Jvm, reference: Jvm | None, runs: int, timeout: float) -> list[Comparison]:
    comparisons = []
    for each in (benchmark(1, timeout), benchmark(2, timeout)):
        print(each.name, flush=True)
        comparisons.append(compare(each, tested, reference, runs))
    return comparisons


def speed_ups(comparisons: Sequence[Comparison]) -> list[str]:
    one, two = comparisons
    if one.failure or two.failure:
        return []
    ratios = {metric.title: one.summary(metric).tested / two.summary(metric).tested for metric in METRICS}
    return [
        f"{title}: two workers are {ratio:.2f} times as fast as one (goal: {LEAST_SPEED_UP})"
        for title, ratio in ratios.items()
    ]
