"""Reads the pauses from a log that -Xlog:gc wrote."""

import math
import re
import statistics
from collections.abc import Sequence


def pauses_ms(log: str) -> list[float]:
    """Concurrent phases report a time too, but they stop no thread and are left out."""
    return [float(time) for time in re.findall(r"GC\(\d+\) (?:\w: )?Pause .* (\d+\.\d+)ms$", log, re.MULTILINE)]


def describe(pauses: Sequence[float]) -> str:
    if not pauses:
        return "0"
    p99 = sorted(pauses)[math.ceil(len(pauses) * 99 / 100) - 1]
    return f"{len(pauses)}, median {statistics.median(pauses):.2f} ms, p99 {p99:.2f} ms, max {max(pauses):.2f} ms"
