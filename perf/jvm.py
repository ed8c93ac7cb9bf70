"""Starts JVMs and sees them end. No process outlives the `with` block that started it."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "perf"
LOG_TAIL_LINES = 12
COLLECTORS = {
    "serial": "-XX:+UseSerialGC",
    "parallel": "-XX:+UseParallelGC",
    "g1": "-XX:+UseG1GC",
    "cms": "-XX:+UseConcMarkSweepGC",
}


class RunError(Exception):
    """Something did not run as it should. The message's first line is a summary for tables."""


class TimedOutError(RunError):
    """A process was killed at its time limit."""


@dataclass(frozen=True)
class Jvm:
    """A JDK with the flags to run it with."""

    name: str
    home: Path
    flags: tuple[str, ...] = ()

    def tool(self, name: str) -> str:
        path = self.home.absolute() / "bin" / name
        if not os.access(path, os.X_OK):
            raise RunError(f"{self.home} is not a JDK: it has no bin/{name}")
        return str(path)

    def command(self, arguments: Sequence[str], default_flags: Sequence[str] = ()) -> list[str]:
        return [self.tool("java"), *default_flags, *self.flags, *arguments]


class Process:
    """A running command. Its output goes to a file, so that it never blocks on a full pipe."""

    def __init__(self, command: Sequence[str], directory: Path) -> None:
        self.directory = directory
        self.peak_rss_mib = 0.0
        self._command = command
        self._log = directory / "output.log"
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(command, cwd=directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self._child.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG) is not None

    def rss_mib(self) -> float:
        pages = int(Path(f"/proc/{self._child.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def send(self, number: signal.Signals) -> None:
        # Popen.send_signal could reap the child, and its resource usage would be lost.
        if self._child.returncode is None:
            os.kill(self._child.pid, number)

    def wait(self, timeout: float, expected_status: int = 0) -> None:
        """Waits for the end, records the peak RSS, and raises RunError unless the status is as expected."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.send(signal.SIGKILL)

        timer = threading.Timer(timeout, expire)
        timer.start()
        try:
            # The child stays a zombie until the timer is gone, so its id cannot pass to another process.
            os.waitid(os.P_PID, self._child.pid, os.WEXITED | os.WNOWAIT)
        finally:
            timer.cancel()
            timer.join()
        _, wait_status, usage = os.wait4(self._child.pid, 0)
        status = self._child.returncode = os.waitstatus_to_exitcode(wait_status)
        self.peak_rss_mib = usage.ru_maxrss / 1024
        if _interrupted.is_set():
            raise KeyboardInterrupt
        if expired.is_set():
            raise TimedOutError(f"timed out after {timeout:g} s")
        if status != expected_status:
            raise RunError(
                f"killed by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"
            )

    def close(self) -> None:
        self._child.kill()
        self._child.wait()

    def evidence(self) -> str:
        tail = [f"    | {line}" for line in self.output().splitlines()[-LOG_TAIL_LINES:]]
        return "\n".join([*tail, f"    command: {shlex.join(self._command)}", f"    output: {self._log}"])


_running: set[Process] = set()
_interrupted = threading.Event()


def interrupt_all() -> None:
    """Signals reach only the main thread. This unwinds the other threads' `started` blocks, now and from now on."""
    _interrupted.set()
    for process in _running.copy():
        with contextlib.suppress(ProcessLookupError):
            process.send(signal.SIGKILL)


@contextlib.contextmanager
def started(command: Sequence[str]) -> Iterator[Process]:
    """Runs a command in a fresh directory, which is kept only if the block raises RunError."""
    runs = BUILD / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as removal:
        directory = Path(tempfile.mkdtemp(dir=runs))
        removal.callback(shutil.rmtree, directory)
        with contextlib.closing(Process(command, directory)) as process:
            _running.add(process)
            try:
                if _interrupted.is_set():
                    raise KeyboardInterrupt
                yield process
            except RunError as error:
                removal.pop_all()
                raise RunError(f"{error}\n{process.evidence()}") from error
            finally:
                _running.remove(process)


def exit_status(program: Callable[[], bool]) -> int:
    """Runs a script's work. SIGTERM and SIGHUP unwind as Ctrl-C does, so that `started` ends its process."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return 0 if program() else 1
    except (RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
