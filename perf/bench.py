#!/usr/bin/env python3
"""Compares Merapi with HotSpot on real programs. See docs/benchmarks.md."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from perf import batch, report, suite, tomcat
from perf.compare import Benchmark, compare, geometric_means
from perf.jvm import BUILD, Jvm, exit_status

NAMES = [*suite.BATCH, tomcat.NAME]
DEFAULT_ITERATIONS = {"small": 30, "large": 10}
FLAG_OPTIONS = ("--flags", "--reference-flags")


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def attach_flags(arguments: Sequence[str]) -> list[str]:
    """Turns `--flags -Xint` into `--flags=-Xint`: argparse would take -Xint for an option."""
    rest = iter(arguments)
    return [f"{argument}={next(rest, '')}" if argument in FLAG_OPTIONS else argument for argument in rest]


def parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"workloads: {' '.join(NAMES)}")
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="the workloads to run (default: all)")
    add("--jdk", type=Path, required=True, help="the JDK under test")
    add("--reference", type=Path, required=True, help="the stock JDK 25")
    add("--size", type=str.lower, choices=list(DEFAULT_ITERATIONS), default="small", help="input (default: small)")
    add("--iterations", type=at_least(1), metavar="N", help="iterations in a process (default: 30 small, 10 large)")
    add("--runs", type=at_least(1), default=3, metavar="N", help="processes for each JVM and workload (default: 3)")
    for option, owner in zip(FLAG_OPTIONS, ("Merapi", "HotSpot"), strict=True):
        add(option, type=shlex.split, action="extend", default=[], metavar="FLAGS", help=f"JVM flags for {owner}")
    add("--timeout", type=at_least(1), default=900, metavar="SECONDS", help="limit for a process (default: 900)")
    add("--json", type=Path, default=BUILD / "results.json", metavar="FILE", help="default: build/perf/results.json")
    add("--print-command", action="store_true", help="print each workload's java command instead of running it")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--dacapo", type=Path, metavar="JAR", help="run the benchmarks of DaCapo's jar instead")
    mode("--soak", type=at_least(tomcat.SOAK_MINIMUM_SECONDS), metavar="SECONDS", help="soak Tomcat on Merapi alone")

    options = parser.parse_intermixed_args(attach_flags(arguments))
    options.iterations = options.iterations or DEFAULT_ITERATIONS[options.size]
    options.workloads = list(dict.fromkeys(name.lower() for name in options.workloads))
    if options.dacapo and not options.dacapo.is_file():
        parser.error(f"no such jar: {options.dacapo}")
    if options.json.is_dir():
        parser.error(f"--json needs a file, and {options.json} is a directory")
    known = [tomcat.NAME] if options.soak else NAMES
    if not options.dacapo and (unknown := [name for name in options.workloads if name not in known]):
        parser.error(f"cannot run {', '.join(unknown)}; choose from: {' '.join(known)}")
    return options


def select(options: argparse.Namespace, reference: Jvm) -> list[Benchmark]:
    plan = batch.Plan(options.size, options.iterations, options.timeout)
    if options.dacapo:
        names = options.workloads or batch.dacapo_names(options.dacapo, reference, options.timeout)
        return [plan.dacapo(options.dacapo, name) for name in names]
    return [
        tomcat.benchmark(options.size, options.timeout) if name == tomcat.NAME else plan.workload(name)
        for name in options.workloads or NAMES
    ]


def describe(jvm: Jvm) -> dict[str, object]:
    return {"home": str(jvm.home), "flags": jvm.flags}


def write_json(path: Path, results: dict[str, object]) -> None:
    path.write_text(json.dumps({"processors": len(os.sched_getaffinity(0)), **results}, indent=2) + "\n")
    print(f"\nwrote {path}")


def run_soak(options: argparse.Namespace, tested: Jvm) -> bool:
    result = tomcat.soak(tested, options.soak, options.timeout)
    if result.failure:
        print(f"FAILED: {result.failure}")
    write_json(options.json, {"tested": describe(tested), "soak": asdict(result)})
    return not result.failure


def run_comparisons(options: argparse.Namespace, tested: Jvm, reference: Jvm) -> bool:
    benchmarks = select(options, reference)
    comparisons = []
    for number, benchmark in enumerate(benchmarks, 1):
        print(f"[{number}/{len(benchmarks)}] {benchmark.name}", flush=True)
        comparisons.append(compare(benchmark, tested, reference, options.runs))

    servers = [comparison for comparison in comparisons if comparison.benchmark.metrics == tomcat.METRICS]
    batches = [comparison for comparison in comparisons if comparison.benchmark.metrics != tomcat.METRICS]
    sides = " / ".join(shlex.join([jvm.name, *jvm.flags]) for jvm in (tested, reference))
    print(f"\n{sides}, {options.size} input. Lower is better, except for rates.")
    for group in filter(None, (batches, servers)):
        print(f"\n{report.table(group)}")
    results: dict[str, object] = {
        "tested": describe(tested),
        "reference": describe(reference),
        "suite": str(options.dacapo or "perf"),
        "size": options.size,
        "iterations": options.iterations,
        "runs": options.runs,
        "workloads": {comparison.benchmark.name: report.as_json(comparison) for comparison in comparisons},
        "geometric_means": geometric_means(batches),
    }
    write_json(options.json, results)
    return not any(comparison.failure for comparison in comparisons)


def run(options: argparse.Namespace) -> bool:
    tested = Jvm("Merapi", options.jdk, tuple(options.flags))
    reference = Jvm("HotSpot", options.reference, tuple(options.reference_flags))
    for jvm in (tested, reference):
        jvm.tool("java")
    if not options.dacapo:
        suite.compile_if_stale(reference)
    if options.print_command:
        commands = [tested.command(benchmark.java_arguments) for benchmark in select(options, reference)]
        print("\n".join(map(shlex.join, [tomcat.soak_command(tested)] if options.soak else commands)))
        return True
    options.json.parent.mkdir(parents=True, exist_ok=True)
    return run_soak(options, tested) if options.soak else run_comparisons(options, tested, reference)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: run(parse_options(sys.argv[1:]))))
