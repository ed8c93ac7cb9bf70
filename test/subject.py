"""A base for tests that run one small program, the class Subject, on build/jdk with various options."""

import subprocess
import tempfile
import unittest
from pathlib import Path

JDK = Path(__file__).resolve().parent.parent / "build/jdk"


class SubjectTest(unittest.TestCase):
    program = ""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "Subject.java").write_text(cls.program)
        subprocess.run([JDK / "bin/javac", "Subject.java"], cwd=cls.folder, check=True, capture_output=True)

    def java(self, *flags, arguments=()):
        command = [JDK / "bin/java", *flags, "Subject", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60, check=False)
