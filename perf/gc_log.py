"""Reads the pauses from a log that -Xlog:gc wrote."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_PAUSE = re.compile(r"GC\(\d+\) (?:\w: )?Pause (.*?)(?: \d+[KMG]->\S+)? (\d+[.,]\d+)ms$", re.MULTILINE)


@dataclass(frozen=True)
class Pause:
    name: str  # The kind and cause, such as "Full (Allocation Failure)".
    ms: float


def _number(text: str) -> float:
    """HotSpot writes the decimal separator of the host's locale."""
    return float(text.replace(",", "."))


def pauses(log: str) -> list[Pause]:
    """Concurrent phases report a time too, but they stop no thread and are left out."""
    return [Pause(name, _number(time)) for name, time in _PAUSE.findall(log)]


def pauses_ms(log: str) -> list[float]:
    return [pause.ms for pause in pauses(log)]


def pause_cpu_seconds(log: str) -> float:
    """The sum of the lines of -Xlog:gc+cpu."""
    return sum(_number(user) + _number(system) for user, system in re.findall(r"User=(\S+)s Sys=(\S+)s", log))


def between(log: str, began: int, ended: int) -> str:
    """The lines whose `timenanos` decoration, which is the clock of System.nanoTime, lies in the window."""
    lines = re.finditer(r"^.*?\[ *(\d+)ns *\].*$", log, re.MULTILINE)
    return "\n".join(line[0] for line in lines if began <= int(line[1]) <= ended)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so the result is one of the values. 0 if there are none."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1] if values else 0


def describe(times: Sequence[float]) -> str:
    if not times:
        return "0"
    p99 = percentile(times, 99)
    return f"{len(times)}, median {statistics.median(times):.2f} ms, p99 {p99:.2f} ms, max {max(times):.2f} ms"
