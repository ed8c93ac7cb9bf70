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

from perf import batch, checksums, gc_suite, report, scaling, suite, tomcat
from perf.compare import Benchmark, Comparison, compare, geometric_means
from perf.jvm import BUILD, COLLECTORS, Jvm, exit_status

NAMES = [*suite.BATCH, tomcat.NAME]
ALL_GC = "gc"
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


def collector_list(text: str) -> list[str]:
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    if not names or not set(names) <= set(COLLECTORS):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list from {','.join(COLLECTORS)}")
    return names


def make_parser() -> argparse.ArgumentParser:
    epilog = f"workloads: {' '.join(NAMES)}; GC workloads, or {ALL_GC} for all: {' '.join(gc_suite.WORKLOADS)}"
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="the workloads to run (default: all but the GC workloads)")
    add("--jdk", type=Path, required=True, help="the JDK under test")
    add("--reference", type=Path, required=True, help="the stock JDK 25")
    add("--size", type=str.lower, choices=list(DEFAULT_ITERATIONS), default="small", help="input (default: small)")
    add("--iterations", type=at_least(1), metavar="N", help="iterations in a process (default: 30 small, 10 large)")
    add("--runs", type=at_least(1), metavar="N", help="processes for each JVM and workload (default: 3, GC 1)")
    add("--alone", action="store_true", help="run Merapi without HotSpot")
    for option, owner in zip(FLAG_OPTIONS, ("Merapi", "HotSpot"), strict=True):
        add(option, type=shlex.split, action="extend", default=[], metavar="FLAGS", help=f"JVM flags for {owner}")
    add("--timeout", type=at_least(1), default=900, metavar="SECONDS", help="limit for a process (default: 900)")
    add("--json", type=Path, default=BUILD / "results.json", metavar="FILE", help="default: build/perf/results.json")
    add("--print-command", action="store_true", help="print each workload's java command instead of running it")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--dacapo", type=Path, metavar="JAR", help="run the benchmarks of DaCapo's jar instead")
    mode("--soak", type=at_least(tomcat.SOAK_MINIMUM_SECONDS), metavar="SECONDS", help="soak Tomcat on Merapi alone")
    mode("--scaling", action="store_true", help="time Parallel's pauses with one worker and with two")
    mode("--checksums", action="store_true", help="only check Merapi's results, under each collector")

    add = parser.add_argument_group("GC workloads").add_argument
    add("--seconds", type=at_least(1), default=30, help="time to measure for (default: 30)")
    add("--live", type=at_least(1), metavar="MEGABYTES", help="live data (default: 1024 for the caches)")
    add("--rate", type=at_least(1), default=100_000, help="operations a second in cache-rate (default: 100000)")

    add = parser.add_argument_group("with --checksums, where --iterations defaults to 1").add_argument
    add("--collectors", type=collector_list, metavar="LIST", help=f"default: {','.join(COLLECTORS)}")
    add("--jobs", type=at_least(1), metavar="N", help="processes at a time (default: 1)")
    add("--tight", action="store_true", help="use 1.5 times each workload's minimum heap")
    return parser


def settle_collectors(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if not options.checksums and (options.collectors or options.jobs or options.tight):
        parser.error("--collectors, --jobs and --tight need --checksums")
    if options.checksums and options.print_command:
        parser.error("--print-command does not go with --checksums")
    if options.scaling and (options.workloads or options.print_command):
        parser.error("--scaling takes no workloads and no --print-command")
    in_flags = [name for name, flag in COLLECTORS.items() if flag in options.flags]
    if in_flags and options.collectors:
        parser.error("name collectors in --collectors or in --flags, not in both")
    options.collectors = options.collectors or in_flags or list(COLLECTORS)


def parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_intermixed_args(attach_flags(arguments))
    options.iterations = options.iterations or (1 if options.checksums else DEFAULT_ITERATIONS[options.size])
    groups = (gc_suite.WORKLOADS if name == ALL_GC else [name] for name in map(str.lower, options.workloads))
    options.workloads = list(dict.fromkeys(name for group in groups for name in group))
    settle_collectors(parser, options)
    if options.dacapo and not options.dacapo.is_file():
        parser.error(f"no such jar: {options.dacapo}")
    if options.json.is_dir():
        parser.error(f"--json needs a file, and {options.json} is a directory")
    known = [tomcat.NAME] if options.soak else [*suite.BATCH] if options.checksums else [*NAMES, *gc_suite.WORKLOADS]
    if not options.dacapo and (unknown := [name for name in options.workloads if name not in known]):
        parser.error(f"cannot run {', '.join(unknown)}; choose from: {' '.join(known)}")
    return options


def select(options: argparse.Namespace, reference: Jvm) -> list[Benchmark]:
    plan = batch.Plan(options.size, options.iterations, options.timeout)
    if options.dacapo:
        names = options.workloads or batch.dacapo_names(options.dacapo, reference, options.timeout)
        return [plan.dacapo(options.dacapo, name) for name in names]
    gc_plan = gc_suite.Plan(options.seconds, options.live, options.rate, options.timeout)

    def benchmark(name: str) -> Benchmark:
        if name == tomcat.NAME:
            return tomcat.benchmark(options.size, options.timeout)
        return gc_plan.workload(name) if name in gc_suite.WORKLOADS else plan.workload(name)

    return [benchmark(name) for name in options.workloads or NAMES]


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


def run_checksums(options: argparse.Namespace, tested: Jvm, reference: Jvm, fingerprint: str) -> bool:
    plan = batch.Plan(options.size, options.iterations, options.timeout)
    checker = checksums.Checker(plan, tested, reference, BUILD / "checksums" / fingerprint[:16], options.tight)
    results = checker.run(options.workloads or list(suite.BATCH), options.collectors, options.jobs or 1)
    failed = [f"{result.workload} under {result.collector}" for result in results if result.failure]
    print(f"\n{len(results) - len(failed)} of {len(results)} passed", *failed, sep="\nFAILED: ")
    settings = {"tested": describe(tested), "size": options.size, "iterations": options.iterations}
    write_json(options.json, {**settings, "checksums": [asdict(result) for result in results]})
    return not failed


def heading(jvms: Sequence[Jvm | None], default_flags: Sequence[str] = ()) -> str:
    return " / ".join(shlex.join([jvm.name, *default_flags, *jvm.flags]) for jvm in jvms if jvm)


def run_scaling(options: argparse.Namespace, tested: Jvm, stock: Jvm) -> bool:
    reference = None if options.alone else stock
    comparisons = scaling.run(tested, reference, options.runs or 1, options.timeout)
    print(f"\n{heading([tested, reference])}, with {shlex.join(scaling.FLAGS)}")
    print("", report.tall_table(comparisons), "", *scaling.speed_ups(comparisons), sep="\n")
    results = {comparison.benchmark.name: report.as_json(comparison) for comparison in comparisons}
    write_json(options.json, {"tested": describe(tested), "scaling": results})
    return not any(comparison.failure for comparison in comparisons)


def run_comparisons(options: argparse.Namespace, tested: Jvm, stock: Jvm) -> bool:
    benchmarks = select(options, stock)
    reference = None if options.alone else stock
    gc_reference = None if options.alone else gc_suite.counterpart(tested, stock)
    runs, gc_runs = options.runs or 3, options.runs or 1
    batches: list[Comparison] = []
    servers: list[Comparison] = []
    collections: list[Comparison] = []
    for number, benchmark in enumerate(benchmarks, 1):
        print(f"[{number}/{len(benchmarks)}] {benchmark.name}", flush=True)
        if benchmark.metrics == gc_suite.METRICS:
            collections.append(compare(benchmark, tested, gc_reference, gc_runs))
        else:
            group = servers if benchmark.metrics == tomcat.METRICS else batches
            group.append(compare(benchmark, tested, reference, runs))

    if batches or servers:
        print(f"\n{heading([tested, reference])}, {options.size} input. Lower is better, except for rates.")
    for group in filter(None, (batches, servers)):
        print(f"\n{report.table(group)}")
    if collections:
        print(f"\n{heading([tested, gc_reference], gc_suite.DEFAULT_FLAGS)}, {options.seconds} s.")
        print(f"\n{report.tall_table(collections)}")
    comparisons = [*batches, *servers, *collections]
    results: dict[str, object] = {
        "tested": describe(tested),
        "reference": describe(reference) if reference else None,
        "suite": str(options.dacapo or "perf"),
        "size": options.size,
        "iterations": options.iterations,
        "runs": runs,
        "gc": {"seconds": options.seconds, "live": options.live, "rate": options.rate, "runs": gc_runs},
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
    fingerprint = "" if options.dacapo else suite.compile_if_stale(reference)
    if options.print_command:
        commands = [benchmark.command(tested) for benchmark in select(options, reference)]
        print("\n".join(map(shlex.join, [tomcat.soak_command(tested)] if options.soak else commands)))
        return True
    options.json.parent.mkdir(parents=True, exist_ok=True)
    if options.scaling:
        return run_scaling(options, tested, reference)
    if options.checksums:
        return run_checksums(options, tested, reference, fingerprint)
    return run_soak(options, tested) if options.soak else run_comparisons(options, tested, reference)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: run(parse_options(sys.argv[1:]))))
