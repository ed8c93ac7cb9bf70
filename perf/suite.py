"""The table of workloads, their command lines, and their compilation."""

import fcntl
import hashlib
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from perf.jvm import BUILD, ROOT, Jvm, RunError, started

SOURCES = ROOT / "perf" / "workloads"
CLASSES = BUILD / "classes"
JARS = Path("/usr/share/java")
COMPILE_TIMEOUT = 600

# The host's display, language and time zone must not reach a checksum.
PROPERTIES = ("-Djava.awt.headless=true", "-Duser.language=en", "-Duser.country=US", "-Duser.timezone=UTC")


@dataclass(frozen=True)
class Workload:
    java_class: str
    jar_names: tuple[str, ...]

    def jars(self) -> list[Path]:
        return [JARS / f"{name}.jar" for name in self.jar_names]

    def java_options(self) -> list[str]:
        return [*PROPERTIES, "-cp", class_path([CLASSES, SOURCES / "resources", *self.jars()])]


_LUCENE = tuple(f"lucene-{part}-8.7.0" for part in ("core", "analyzers-common", "queryparser", "queries", "sandbox"))
_JACKSON = ("jackson-databind", "jackson-core", "jackson-annotations")
_BATIK = ("batik-all", "xmlgraphics-commons", "xml-apis-ext", "commons-io", "commons-logging")

# The workloads that run under the harness.
BATCH = {
    "h2": Workload("H2", ("h2",)),
    "lucene-index": Workload("LuceneIndex", _LUCENE),
    "lucene-search": Workload("LuceneSearch", _LUCENE),
    "xalan": Workload("Xalan", ("xalan2", "serializer", "xercesImpl")),
    "fop": Workload("Fop", ("fop", "fontbox2", *_BATIK)),
    "batik": Workload("Batik", _BATIK),
    "jython": Workload("Jython", ("jython",)),
    "clojure": Workload("Clojure", ("clojure-1.11",)),
    "sunflow": Workload("Sunflow", ("sunflow", "janino", "commons-compiler")),
    "zxing": Workload("Zxing", ("core",)),
    "jackson": Workload("Jackson", _JACKSON),
    "ecj": Workload("Ecj", ("ecj",)),
    "javac": Workload("Javac", ()),
}
TOMCAT = Workload("TomcatServer", ("tomcat10-embed-core", "jakarta-annotation-api", "h2", *_JACKSON))


def class_path(entries: Iterable[Path]) -> str:
    return ":".join(map(str, entries))


def compile_if_stale(reference: Jvm) -> str:
    """Compiles the workloads unless the classes came from the same sources, jars and compiler.

    Returns a fingerprint of all that decides the workloads' results.
    """
    jars = sorted({jar for workload in (*BATCH.values(), TOMCAT) for jar in workload.jars()})
    if missing := [str(jar) for jar in jars if not jar.exists()]:
        raise RunError(f"missing {', '.join(missing)}: install the Debian packages in perf/packages.txt")
    sources = sorted(SOURCES.rglob("*.java"))
    resources = sorted((SOURCES / "resources").iterdir())
    command = [reference.tool("javac"), "-g", "-proc:none", "-d", str(CLASSES), "-cp", class_path(jars)]
    command += map(str, sources)
    times = [path.stat().st_mtime_ns for path in (Path(command[0]), *sources, *resources, *jars)]
    fingerprint = hashlib.sha256(repr((command, times)).encode()).hexdigest()

    BUILD.mkdir(parents=True, exist_ok=True)
    with (BUILD / "compile.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = CLASSES / f"{fingerprint}.stamp"
        if stamp.exists():
            return fingerprint
        print("compiling the workloads", file=sys.stderr)
        shutil.rmtree(CLASSES, ignore_errors=True)
        with started(command) as javac:
            javac.wait(COMPILE_TIMEOUT)
        stamp.touch()
    return fingerprint
