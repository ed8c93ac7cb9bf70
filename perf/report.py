"""Shows comparisons as tables and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from perf.compare import Comparison, Metric, geometric_means


def _cell(comparison: Comparison, metric: Metric) -> str:
    summary = comparison.summary(metric)
    if summary.reference is None:
        return metric.show(summary.tested)
    ratio = "-" if summary.ratio is None else f"{summary.ratio:.2f}"
    return f"{ratio} ({metric.show(summary.tested).split()[0]} / {metric.show(summary.reference)})"


def _failure(failure: str) -> str:
    return f"FAILED on {failure.splitlines()[0]}"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    # A row's last cell needs no padding, which lets a failure's message run across the columns.
    columns = range(len(rows[0]) - 1)
    widths = [max(len(row[column]) for row in rows if column < len(row) - 1) for column in columns]
    return "\n".join("   ".join([*map(str.ljust, row[:-1], widths), row[-1]]) for row in rows)


def table(comparisons: Sequence[Comparison]) -> str:
    """Of comparisons with the same metrics: a row for each, with the geometric means below."""
    metrics = comparisons[0].benchmark.metrics
    rows = [["workload", *(metric.title for metric in metrics)]]
    for comparison in comparisons:
        if comparison.failure:
            cells = [_failure(comparison.failure)]
        else:
            cells = [_cell(comparison, metric) for metric in metrics]
        rows.append([comparison.benchmark.name, *cells])
    if len(comparisons) > 1 and any(comparison.reference for comparison in comparisons):
        means = [f"{mean:.2f}" for mean in geometric_means(comparisons).values()]
        rows.append(["geometric mean", *(means or ["none, because a workload failed"])])
    return _aligned(rows)


def tall_table(comparisons: Sequence[Comparison]) -> str:
    """For many metrics: a row for each, and a column for each comparison. Failures go below."""
    passed = [comparison for comparison in comparisons if not comparison.failure]
    lines = [f"{each.benchmark.name} {_failure(each.failure)}" for each in comparisons if each.failure]
    if passed:
        rows = [["workload", *(comparison.benchmark.name for comparison in passed)]]
        rows += [[metric.title, *(_cell(each, metric) for each in passed)] for metric in passed[0].benchmark.metrics]
        lines.insert(0, _aligned(rows))
    return "\n".join(lines)


def as_json(comparison: Comparison) -> dict[str, object]:
    metrics = () if comparison.failure else comparison.benchmark.metrics
    return {
        "failure": comparison.failure,
        "summary": {metric.key: asdict(comparison.summary(metric)) for metric in metrics},
        "tested": [asdict(sample) for sample in comparison.tested],
        "reference": [asdict(sample) for sample in comparison.reference],
    }
