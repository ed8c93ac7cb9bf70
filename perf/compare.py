"""Runs a benchmark on two JVMs by turns, and reduces the samples to ratios."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from perf.jvm import Jvm, RunError


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    unit: str

    def show(self, value: float) -> str:
        return f"{value:.{0 if value >= 100 else 1}f} {self.unit}"


PEAK_RSS = Metric("peak_rss_mib", "peak RSS", "MiB")


@dataclass(frozen=True)
class Sample:
    """What one JVM process measured, by the key of each metric."""

    values: dict[str, float]
    checksum: str | None = None
    iterations_ms: Sequence[float] = ()


@dataclass(frozen=True)
class Benchmark:
    name: str
    metrics: tuple[Metric, ...]
    java_arguments: Sequence[str]
    measure: Callable[[list[str]], Sample]  # Takes the whole command line; raises RunError.


@dataclass(frozen=True)
class Summary:
    """Medians over the runs. The ratio is the median of each run's tested / reference."""

    tested: float
    reference: float
    ratio: float


@dataclass
class Comparison:
    benchmark: Benchmark
    tested: list[Sample] = field(default_factory=list)
    reference: list[Sample] = field(default_factory=list)
    failure: str | None = None

    def summary(self, metric: Metric) -> Summary:
        tested = [sample.values[metric.key] for sample in self.tested]
        reference = [sample.values[metric.key] for sample in self.reference]
        ratios = [ours / theirs for ours, theirs in zip(tested, reference, strict=True)]
        return Summary(statistics.median(tested), statistics.median(reference), statistics.median(ratios))


def compare(benchmark: Benchmark, tested: Jvm, reference: Jvm, runs: int) -> Comparison:
    """Stops at the first failure. The JVMs swap places in each run, so that drift in the machine favours neither."""
    comparison = Comparison(benchmark)
    sides = [(reference, comparison.reference), (tested, comparison.tested)]
    for run in range(1, runs + 1):
        for jvm, samples in sides:
            print(f"  run {run}/{runs} {jvm.name:<8}", end="", flush=True)
            try:
                sample = benchmark.measure(jvm.command(benchmark.java_arguments))
                samples.append(sample)
                expected = comparison.reference[0].checksum
                if sample.checksum != expected:
                    raise RunError(f"checksum {sample.checksum} differs from {reference.name}'s {expected}")
            except RunError as error:
                print(f"FAILED: {error}", flush=True)
                comparison.failure = f"{jvm.name}: {error}"
                return comparison
            figures = (f"{metric.title} {metric.show(sample.values[metric.key])}" for metric in benchmark.metrics)
            print(", ".join(figures), flush=True)
        sides.reverse()
    return comparison


def geometric_means(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """Of comparisons with the same metrics. Empty if any failed: a mean of the survivors would flatter."""
    if not comparisons or any(comparison.failure for comparison in comparisons):
        return {}
    return {
        metric.key: statistics.geometric_mean(comparison.summary(metric).ratio for comparison in comparisons)
        for metric in comparisons[0].benchmark.metrics
    }
