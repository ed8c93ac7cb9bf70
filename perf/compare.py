"""Runs a benchmark on two JVMs by turns, and reduces the samples to ratios."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from perf.jvm import Jvm, RunError


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    unit: str  # Empty for a count.

    def show(self, value: float) -> str:
        if not self.unit:
            return f"{value:g}"
        return f"{value:.{0 if value >= 100 else 1}f} {self.unit}"


PEAK_RSS = Metric("peak_rss_mib", "peak RSS", "MiB")


@dataclass(frozen=True)
class Sample:
    """What one JVM process measured, by the key of each metric."""

    values: dict[str, float]
    checksum: str | None = None
    iterations_ms: Sequence[float] = ()
    details: dict[str, object] = field(default_factory=dict)  # What the values came from, for the JSON file.


@dataclass(frozen=True)
class Benchmark:
    name: str
    metrics: tuple[Metric, ...]
    java_arguments: Sequence[str]
    measure: Callable[[list[str]], Sample]  # Takes the whole command line; raises RunError.
    default_flags: Sequence[str] = ()  # The JVM's own flags override these.

    def command(self, jvm: Jvm) -> list[str]:
        return jvm.command(self.java_arguments, self.default_flags)


@dataclass(frozen=True)
class Summary:
    """Medians over the runs. The ratio is the median of each run's tested / reference."""

    tested: float
    reference: float | None  # None if the tested JVM ran alone.
    ratio: float | None  # None also if the reference measured 0.


@dataclass
class Comparison:
    benchmark: Benchmark
    tested: list[Sample] = field(default_factory=list)
    reference: list[Sample] = field(default_factory=list)
    failure: str | None = None

    def summary(self, metric: Metric) -> Summary:
        tested = [sample.values[metric.key] for sample in self.tested]
        reference = [sample.values[metric.key] for sample in self.reference]
        if not reference or not all(reference):
            return Summary(statistics.median(tested), statistics.median(reference) if reference else None, None)
        ratios = [ours / theirs for ours, theirs in zip(tested, reference, strict=True)]
        return Summary(statistics.median(tested), statistics.median(reference), statistics.median(ratios))


def compare(benchmark: Benchmark, tested: Jvm, reference: Jvm | None, runs: int) -> Comparison:
    """Stops at the first failure. The JVMs swap places in each run, so that drift in the machine favours neither."""
    comparison = Comparison(benchmark)
    sides = [(jvm, samples) for jvm, samples in ((reference, comparison.reference), (tested, comparison.tested)) if jvm]
    first_jvm, first_samples = sides[0]
    for run in range(1, runs + 1):
        for jvm, samples in sides:
            print(f"  run {run}/{runs} {jvm.name:<8}", end="", flush=True)
            try:
                sample = benchmark.measure(benchmark.command(jvm))
                samples.append(sample)
                expected = first_samples[0].checksum
                if sample.checksum != expected:
                    raise RunError(f"checksum {sample.checksum} differs from {first_jvm.name}'s {expected}")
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
    means = {}
    for metric in comparisons[0].benchmark.metrics:
        ratios = [ratio for comparison in comparisons if (ratio := comparison.summary(metric).ratio)]
        if len(ratios) < len(comparisons):
            return {}
        means[metric.key] = statistics.geometric_mean(ratios)
    return means
