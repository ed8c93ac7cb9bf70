"""Runs a Java web server on the loopback interface and loads it with wrk, checking every response.

A server prints `listening on http://127.0.0.1:PORT` when it is ready, and ends on SIGTERM.
"""

import contextlib
import http.client
import json
import re
import shutil
import signal
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from perf.jvm import Process, RunError, started

HOST = "127.0.0.1"
CONNECTIONS = 16
RESPONSE_TIMEOUT = 20
POLL_SECONDS = 0.005
SCRIPT = Path(__file__).with_name("checked_load.lua")


@dataclass(frozen=True)
class Exchange:
    """A request and the exact body of its response. No field holds a tab or a line break."""

    method: str
    path: str
    body: str
    expected: str


@dataclass(frozen=True)
class Load:
    """A period of load in which every response was right."""

    requests: int
    requests_per_second: float
    p99_ms: float


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


class Server:
    def __init__(self, process: Process, exchanges: Sequence[Exchange], timeout: float) -> None:
        start = time.monotonic()
        self.process = process
        self._probe = exchanges[0]
        self._port = self._await_port(start, timeout)
        self._check_probe(timeout)
        self.first_response_ms = (time.monotonic() - start) * 1000
        self._exchanges = process.directory / "exchanges.tsv"
        self._exchanges.write_text("".join(f"{e.method}\t{e.path}\t{e.body}\t{e.expected}\n" for e in exchanges))

    def _await_port(self, start: float, timeout: float) -> int:
        while not (match := re.search(rf"listening on http://{re.escape(HOST)}:(\d+)\n", self.process.output())):
            self._check_alive()
            if time.monotonic() - start > timeout:
                raise RunError(f"timed out after {timeout:g} s, before it listened")
            time.sleep(POLL_SECONDS)
        return int(match[1])

    def _check_alive(self) -> None:
        if self.process.has_ended():
            self.process.wait(RESPONSE_TIMEOUT)
            raise RunError("the server ended by itself")

    def _check_probe(self, timeout: float) -> None:
        try:
            with contextlib.closing(http.client.HTTPConnection(HOST, self._port, timeout=timeout)) as connection:
                connection.request(self._probe.method, self._probe.path, self._probe.body or None)
                response = connection.getresponse()
                body = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            self._check_alive()
            raise RunError(f"no response to {self._probe.path}: {error}") from error
        if (response.status, body) != (200, self._probe.expected):
            raise RunError(f"bad response to {self._probe.path}: {response.status} {body[:200]!r}")

    def load(self, seconds: int) -> Load:
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", f"--timeout={RESPONSE_TIMEOUT}s"]
        command += ["-s", str(SCRIPT), f"http://{HOST}:{self._port}", "--", str(self._exchanges)]
        try:
            with started(command) as wrk:
                wrk.wait(seconds + RESPONSE_TIMEOUT)
                load = parse_load(wrk.output())
        finally:
            self._check_alive()  # A crash is the better explanation of wrk's errors.
        self._check_probe(RESPONSE_TIMEOUT)  # wrk does not notice a server that has stopped answering.
        return load

    def stop(self) -> None:
        """The server must run its shutdown hooks and end as a JVM does on SIGTERM."""
        self.process.send(signal.SIGTERM)
        self.process.wait(RESPONSE_TIMEOUT, expected_status=128 + signal.SIGTERM)


def parse_load(output: str) -> Load:
    match = re.search(r"^result (.*)$", output, re.MULTILINE)
    if not match:
        raise RunError("wrk gave no result")
    result = json.loads(match[1])
    if result["bad"] or result["errors"]:
        raise RunError(f"{result['bad']} bad responses and {result['errors']} socket errors or time-outs")
    if not result["requests"]:
        raise RunError("no response under load")
    return Load(result["requests"], result["requests"] / result["duration_us"] * 1e6, result["p99_us"] / 1000)


@contextlib.contextmanager
def serving(command: Sequence[str], exchanges: Sequence[Exchange], timeout: float) -> Iterator[Server]:
    """Yields a server that has answered its first request."""
    if not shutil.which("wrk"):
        raise RunError("wrk is missing: install the Debian package wrk")
    with started(command) as process:
        yield Server(process, exchanges, timeout)
