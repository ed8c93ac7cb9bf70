"""Checks the batch workloads' results under each collector, with no timing.

HotSpot's checksums and the minimum heaps are kept under build/perf until the workloads are compiled anew.
"""

import json
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar, cast

from perf import batch, jvm
from perf.jvm import COLLECTORS, Jvm, Process, RunError, TimedOutError, started

TIGHT_FACTOR = 1.5
PRECISION = 1.15
# In MiB. No workload fits in the smallest heap, and most fit in the first.
SMALLEST_HEAP = 2
FIRST_HEAP = 64
LARGEST_HEAP = 16384
# Just above its minimum, a heap thrashes. A probe gets this many times the first success's time, and the grace.
THRASHING_FACTOR = 5
THRASHING_GRACE_SECONDS = 10

Value = TypeVar("Value")


@dataclass(frozen=True)
class Result:
    workload: str
    collector: str
    minimum_heap_mib: int | None = None
    heap_mib: int | None = None
    failure: str | None = None


def cached(path: Path, compute: Callable[[], Value]) -> Value:
    if not path.exists():
        text = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(text)
        Path(file.name).replace(path)
    return cast(Value, json.loads(path.read_text()))


def smallest_heap(fits: Callable[[int], bool]) -> int:
    """A size in MiB that fits, within PRECISION or 1 MiB of one that does not. Each probe halves their ratio's log."""
    low, high = SMALLEST_HEAP, FIRST_HEAP
    while not fits(high):
        if high >= LARGEST_HEAP:
            raise RunError(f"out of memory even in {high} MiB")
        low, high = high, high * 4
    while high > max(low * PRECISION, low + 1):
        middle = round(math.sqrt(low * high))
        low, high = (low, middle) if fits(middle) else (middle, high)
    return high


def _say(line: str) -> None:
    """One write, so that the lines of parallel jobs do not mingle."""
    print(f"{line}\n", end="", flush=True)


@dataclass(frozen=True)
class Checker:
    plan: batch.Plan
    tested: Jvm
    reference: Jvm
    cache: Path
    tight: bool

    def run(self, names: Sequence[str], collectors: Sequence[str], jobs: int) -> list[Result]:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                # The queue is first in, first out, so a check never waits for a preparation that has no thread.
                prepared = {name: pool.submit(self._prepare, name) for name in names}
                checks = [
                    pool.submit(self._check, name, collector, prepared[name].result)
                    for name in names
                    for collector in collectors
                ]
                return [check.result() for check in checks]
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                jvm.interrupt_all()
                raise

    def _prepare(self, name: str) -> tuple[str | None, int | None]:
        """The expected checksum, and the minimum heap if it is needed."""
        stem = f"{name}-{self.plan.size}"
        expected = cached(self.cache / f"{stem}.checksum", lambda: self._reference_checksum(name))
        if not self.tight:
            return expected, None
        path = self.cache / f"{stem}-{self.plan.iterations}.heap"
        return expected, cached(path, lambda: self._minimum_heap(name, expected))

    def _reference_checksum(self, name: str) -> str | None:
        benchmark = replace(self.plan, iterations=1).workload(name)
        try:
            return benchmark.measure(benchmark.command(self.reference)).checksum
        except RunError as error:
            raise RunError(f"{self.reference.name}: {error}") from error

    def _minimum_heap(self, name: str, expected: str | None) -> int:
        """Under Serial with no other flags, so that one figure serves every collector and every set of flags."""
        plan = self.plan

        def fits(heap: int) -> bool:
            nonlocal plan
            # Some libraries catch OutOfMemoryError and go on to a wrong result.
            flags = (COLLECTORS["serial"], f"-Xmx{heap}m", "-XX:+ExitOnOutOfMemoryError")
            start = time.monotonic()
            with started(plan.workload(name).command(replace(self.tested, flags=flags))) as process:
                try:
                    self._verify(plan, process, expected)
                except RunError as error:
                    thrashed = isinstance(error, TimedOutError) and plan is not self.plan
                    if not thrashed and "OutOfMemoryError" not in process.output():
                        raise RunError(f"in the search for the minimum heap, at {heap} MiB: {error}") from error
                    _say(f"  {name} in {heap} MiB: {error if thrashed else 'out of memory'}")
                    return False
            if plan is self.plan:
                limit = THRASHING_FACTOR * (time.monotonic() - start) + THRASHING_GRACE_SECONDS
                plan = replace(plan, timeout=min(plan.timeout, math.ceil(limit)))
            _say(f"  {name} in {heap} MiB: fits")
            return True

        return smallest_heap(fits)

    def _verify(self, plan: batch.Plan, process: Process, expected: str | None) -> None:
        _, checksum = plan.finish(process, batch.parse_harness)
        if checksum != expected:
            raise RunError(f"checksum {checksum} differs from {self.reference.name}'s {expected}")

    def _check(self, name: str, collector: str, prepared: Callable[[], tuple[str | None, int | None]]) -> Result:
        result = Result(name, collector)
        try:
            expected, minimum = prepared()
            flags = (COLLECTORS[collector], *self.tested.flags)
            if minimum:
                result = replace(result, minimum_heap_mib=minimum, heap_mib=math.ceil(minimum * TIGHT_FACTOR))
                flags += (f"-Xmx{result.heap_mib}m",)
            with started(self.plan.workload(name).command(replace(self.tested, flags=flags))) as process:
                self._verify(self.plan, process, expected)
        except RunError as error:
            result = replace(result, failure=str(error))
        heap = f" in {result.heap_mib} MiB" if result.heap_mib else ""
        _say(f"{name} under {collector}{heap}: {f'FAILED: {result.failure}' if result.failure else 'ok'}")
        return result
