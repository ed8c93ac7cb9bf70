"""Shows comparisons as tables and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from perf.compare import Comparison, Metric, geometric_means


def _cell(comparison: Comparison, metric: Metric) -> str:
    summary = comparison.summary(metric)
    tested = metric.show(summary.tested).split()[0]
    return f"{summary.ratio:.2f} ({tested} / {metric.show(summary.reference)})"


def table(comparisons: Sequence[Comparison]) -> str:
    """Of comparisons with the same metrics: a row for each, with the geometric means below."""
    metrics = comparisons[0].benchmark.metrics
    rows = [["workload", *(metric.title for metric in metrics)]]
    for comparison in comparisons:
        if comparison.failure:
            cells = [f"FAILED on {comparison.failure.splitlines()[0]}"]
        else:
            cells = [_cell(comparison, metric) for metric in metrics]
        rows.append([comparison.benchmark.name, *cells])
    if len(comparisons) > 1:
        means = [f"{mean:.2f}" for mean in geometric_means(comparisons).values()]
        rows.append(["geometric mean", *(means or ["none, because a workload failed"])])
    # A row's last cell needs no padding, which lets a failure's message run across the columns.
    widths = [max(len(row[column]) for row in rows if column < len(row) - 1) for column in range(len(metrics))]
    return "\n".join("   ".join([*map(str.ljust, row[:-1], widths), row[-1]]) for row in rows)


def as_json(comparison: Comparison) -> dict[str, object]:
    metrics = () if comparison.failure else comparison.benchmark.metrics
    return {
        "failure": comparison.failure,
        "summary": {metric.key: asdict(comparison.summary(metric)) for metric in metrics},
        "tested": [asdict(sample) for sample in comparison.tested],
        "reference": [asdict(sample) for sample in comparison.reference],
    }
