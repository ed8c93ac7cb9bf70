#!/usr/bin/env python3
"""Runs the Java tests on Merapi and on a stock JDK 25, and compares their output and exit status.

A test is test/java/GROUP/Name.java: a deterministic program that prints what it sees and exits with 0.
Each `// flags:` line in it is one run, and `// javac:` lines give the compiler's flags.
Every run is repeated in each mode of its group. The group jni has its C side in test/native.
"""

import argparse
import difflib
import hashlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "test/java"
SUPPORT = ROOT / "test/support"  # Sources that any test may import.
CACHE = ROOT / "build/java-tests"
RELEASE = ROOT / "build/jdk"
CHECKED = ROOT / "build/checked/jdk"
NATIVE_SOURCES = ROOT / "test/native"
NATIVE_BINARIES = ROOT / "build/release/native-tests"

SUCCESS = "exit status 0"
NAMES_COLLECTOR = re.compile(r"-XX:\+Use\w+GC")
CMS = "-XX:+UseConcMarkSweepGC"
G1 = "-XX:+UseG1GC"
VERIFY = ("-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC")


@dataclass(frozen=True)
class Mode:
    image: Path
    flags: tuple[str, ...] = ()  # For Merapi alone.
    collector: str | None = None  # For both VMs, unless the test names its own.


MODES = {
    "default": Mode(RELEASE),
    "interpreted": Mode(RELEASE, ("-Xint",)),
    "compiled": Mode(RELEASE, ("-Xcomp",)),
    "serial": Mode(RELEASE, collector="-XX:+UseSerialGC"),
    "parallel": Mode(RELEASE, collector="-XX:+UseParallelGC"),
    "cms": Mode(RELEASE, collector=CMS),
    "g1": Mode(RELEASE, collector=G1),
    "checked": Mode(CHECKED, VERIFY, G1),
    "stress": Mode(CHECKED, (*VERIFY, "-XX:CollectEvery=20000"), G1),
}

# Each group runs in the modes that can tell something about its subject.
GROUP_MODES = {
    "core": ("default", "interpreted", "compiled", "stress"),
    "jni": ("default", "interpreted", "compiled", "checked"),
    "jit": ("default", "checked"),
    "threads": ("serial", "g1"),
    "gc": ("serial", "parallel", "cms", "g1", "checked"),
}
OTHER_GROUP_MODES = ("default",)


class SetupError(Exception):
    """Something other than Merapi's behaviour keeps a test from being judged."""


@dataclass(frozen=True)
class Outcome:
    ending: str
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Test:
    source: Path
    classes: Path
    flag_lines: tuple[tuple[str, ...], ...]
    javac_flags: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.source.parent.name}/{self.source.stem}"


@dataclass(frozen=True)
class Run:
    test: Test
    mode: str
    common_flags: tuple[str, ...]  # For both VMs.

    def __str__(self) -> str:
        return " ".join([f"{self.test} [{self.mode}]", *self.common_flags])

    @property
    def reference_flags(self) -> tuple[str, ...]:
        """The stock JDK has no CMS, so its other concurrent collector stands in."""
        return tuple(G1 if flag == CMS else flag for flag in self.common_flags)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def is_native(source: Path) -> bool:
    return source.parent.name == "jni"


def load_test(source: Path, reference: Path) -> Test:
    text = source.read_text(encoding="utf-8")

    def directives(key: str) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(shlex.split(line)) for line in re.findall(rf"^// {key}:(.*)", text, re.MULTILINE))

    native_texts = [path.read_text() for path in sorted(NATIVE_SOURCES.rglob("*.[ch]")) if is_native(source)]
    support_texts = [path.read_text() for path in sorted(SUPPORT.rglob("*.java"))]
    version = digest(text, *native_texts, *support_texts, str(reference), (reference / "release").read_text())
    javac_flags = tuple(flag for line in directives("javac") for flag in line)
    return Test(source, CACHE / f"{source.stem}-{version}", directives("flags") or ((),), javac_flags)


def plan_runs(test: Test, chosen_modes: list[str]) -> list[Run]:
    runs: dict[object, Run] = {}  # A test that names its collector makes some modes the same.
    for name in chosen_modes or GROUP_MODES.get(test.source.parent.name, OTHER_GROUP_MODES):
        mode = MODES[name]
        for flags in test.flag_lines:
            if mode.collector and not any(NAMES_COLLECTOR.fullmatch(flag) for flag in flags):
                flags = (mode.collector, *flags)
            runs.setdefault((mode.image, mode.flags, flags), Run(test, name, flags))
    return list(runs.values())


def execute(command: list[str], timeout: float) -> Outcome:
    """Runs a command in an empty folder. Whatever it started ends with it."""
    # Files take the output, because a child that outlives the program would hold a pipe open.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=0
        ) as process:
            try:
                status = process.wait(timeout)
                ending = f"exit status {status}" if status >= 0 else f"killed: {signal.strsignal(-status)}"
            except subprocess.TimeoutExpired:
                ending = f"still running after {timeout:g} s"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        return Outcome(ending, out.read().decode(errors="backslashreplace"), err.read().decode(errors="replace"))


def java_command(jdk: Path, flags: tuple[str, ...], test: Test) -> list[str]:
    if is_native(test.source):
        flags = (f"-Djava.library.path={NATIVE_BINARIES}", *flags)
    return [str(jdk / "bin/java"), *flags, "-cp", str(test.classes), test.source.stem]


@dataclass(frozen=True)
class Runner:
    reference: Path
    more_flags: tuple[str, ...]
    timeout: float

    def check_identity(self, jdk: Path, is_merapi: bool) -> None:
        """An image that fell back to HotSpot would pass every test."""
        if not (jdk / "bin/java").exists():
            raise SetupError(f"{jdk} has no bin/java; ./dev test builds the images")
        outcome = execute([str(jdk / "bin/java"), "-XshowSettings:properties", "-version"], self.timeout)
        name = re.search(r"java\.vm\.name = (.*)", outcome.stderr)
        if not name:
            raise SetupError(f"{jdk} does not start ({outcome.ending}):\n{outcome.stdout}{outcome.stderr}")
        if name[1].startswith("Merapi") != is_merapi:
            raise SetupError(f"{jdk} should be {'Merapi' if is_merapi else 'a stock JDK'}, but runs {name[1]}")

    def compile(self, test: Test) -> None:
        if test.classes.exists():
            return
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            classes = Path(folder) / "classes"
            javac = [str(self.reference / "bin/javac"), "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8"]
            javac += ["-sourcepath", str(SUPPORT)]
            outcome = execute([*javac, *test.javac_flags, "-d", str(classes), str(test.source)], self.timeout)
            if outcome.ending != SUCCESS:
                raise SetupError(f"{test} does not compile:\n{outcome.stderr}")
            with suppress(OSError):  # Another runner was first.
                classes.rename(test.classes)

    def expected_output(self, test: Test, flags: tuple[str, ...]) -> str:
        saved = test.classes / f"{digest(*flags)}.expected"
        if not saved.exists():
            outcome = execute(java_command(self.reference, flags, test), self.timeout)
            if outcome.ending != SUCCESS or not outcome.stdout:
                raise SetupError(f"{test} must print and succeed on the stock JDK: {outcome.ending}\n{outcome.stderr}")
            with tempfile.NamedTemporaryFile(dir=test.classes, delete=False) as partial:
                partial.write(outcome.stdout.encode())
            os.replace(partial.name, saved)
        return saved.read_bytes().decode()

    def judge(self, run: Run) -> bool:
        expected = self.expected_output(run.test, run.reference_flags)
        mode = MODES[run.mode]
        command = java_command(mode.image, (*run.common_flags, *mode.flags, *self.more_flags), run.test)
        start = time.monotonic()
        outcome = execute(command, self.timeout)
        passed = outcome.ending == SUCCESS and outcome.stdout == expected
        lines = [f"{'ok  ' if passed else 'FAIL'} {time.monotonic() - start:5.1f} s  {run}"]
        if not passed:
            difference = difflib.unified_diff(
                expected.splitlines(), outcome.stdout.splitlines(), "stock JDK", "Merapi", n=0, lineterm=""
            )
            lines += [shlex.join(command), outcome.ending, *list(difference)[:20], *outcome.stderr.splitlines()[:40]]
        print("\n        ".join(lines) + "\n", end="", flush=True)
        return passed


def find_sources(names: list[str]) -> list[Path]:
    def names_of(source: Path) -> set[str]:
        return {source.parent.name, source.stem, f"{source.parent.name}/{source.stem}"}

    sources = sorted(TESTS.glob("*/*.java"))
    if unknown := set(names).difference(*map(names_of, sources)):
        raise SetupError(f"no such group or test: {', '.join(sorted(unknown))}")
    return [source for source in sources if not names or names_of(source) & set(names)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="groups or tests (default: all)")
    parser.add_argument("--reference", type=Path, required=True, help="a stock JDK 25; ./dev test passes it")
    parser.add_argument("--mode", action="append", default=[], choices=MODES, help="in place of the groups' modes")
    parser.add_argument("--flags", default="", help="more options for Merapi, as in --flags=-Xss1m")
    parser.add_argument("--jobs", type=int, default=2, help="runs at once (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=180, help="seconds for one run (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def run_tests(arguments: argparse.Namespace) -> bool:
    runner = Runner(arguments.reference.resolve(), tuple(shlex.split(arguments.flags)), arguments.timeout)
    sources = find_sources(arguments.names)
    runner.check_identity(runner.reference, is_merapi=False)
    tests = [load_test(source, runner.reference) for source in sources]
    runs = [run for test in tests for run in plan_runs(test, arguments.mode)]
    for image in sorted({MODES[run.mode].image for run in runs}):
        runner.check_identity(image, is_merapi=True)

    CACHE.mkdir(parents=True, exist_ok=True)
    print(f"{len(runs)} runs of {len(tests)} Java tests", flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(runner.compile, tests))
        references = dict.fromkeys((run.test, run.reference_flags) for run in runs)
        list(pool.map(lambda reference: runner.expected_output(*reference), references))
        verdicts = list(pool.map(runner.judge, runs))

    failed = [run for run, passed in zip(runs, verdicts, strict=True) if not passed]
    print(f"{len(runs) - len(failed)} passed, {len(failed)} failed", *failed, sep="\n    ")
    return not failed


def main() -> int:
    try:
        return 0 if run_tests(parse_arguments()) else 1
    except SetupError as error:
        print(f"run.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
