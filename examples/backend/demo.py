#!/usr/bin/env python3
"""Starts the example backend, loads it for a few seconds, and prints requests a second and GC pauses."""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from perf import gc_log
from perf.jvm import Jvm, RunError, exit_status
from perf.server import CONNECTIONS, Exchange, compact_json, serving

SOURCE = Path(__file__).resolve().with_name("Backend.java")
GC_LOG = "gc.log"
START_TIMEOUT = 120
LOAD_SECONDS = 5
NOTES = 2000
WORDS = ("ash", "basalt", "caldera", "crater", "dome", "lahar", "lava", "magma", "plume", "pumice", "tephra", "vent")


def exchanges() -> list[Exchange]:
    seeded = random.Random(1)
    notes = [seeded.choices(WORDS, k=40) for _ in range(NOTES)]
    return [
        Exchange("PUT", f"/notes/{number}", " ".join(words), compact_json(Counter(sorted(words))))
        for number, words in enumerate(notes)
    ]


def demonstrate(jdk: Path) -> bool:
    jvm = Jvm("tested", jdk, ("-Xmx256m", f"-Xlog:gc:file={GC_LOG}"))
    command = jvm.command([str(SOURCE)])
    print(f"Compiling and starting {SOURCE.name} on {jdk}", flush=True)
    with serving(command, exchanges(), START_TIMEOUT) as server:
        print(f"Loading it for {LOAD_SECONDS} s on {CONNECTIONS} loopback connections", flush=True)
        load = server.load(LOAD_SECONDS)
        server.stop()
        log = server.process.directory / GC_LOG
        if not log.exists():
            raise RunError("the JVM wrote no GC log")
        pauses = gc_log.pauses_ms(log.read_text())
    print(f"Requests a second: {load.requests_per_second:.0f} ({load.requests} responses, all right)")
    print(f"Latency: p99 {load.p99_ms:.2f} ms")
    print(f"GC pauses: {gc_log.describe(pauses)}")
    print(f"Peak RSS: {server.process.peak_rss_mib:.0f} MiB")
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", type=Path, required=True, help="the JDK to run the backend on")
    options = parser.parse_args()
    sys.exit(exit_status(lambda: demonstrate(options.jdk)))
