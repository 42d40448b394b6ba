"""A folder in which a command runs as the engine would run it. Each file in projects/ holds a small project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import CHECKOUT
from maestroctl.system import test_reports

NODE_PROGRAMS = CHECKOUT / ".ci/venvs/test-runners/node_modules/.bin"
# Those of the pytest that runs these tests.
_OUTER = ("PYTEST_", "PYTHONPATH", "MAESTRO_TEST_", "TOX_", "NODE_OPTIONS", "GOFLAGS")


class Project:
    def __init__(self, folder, sample=None):
        self.root, self.scratch = folder / "check out", str(folder / "scratch space")
        self.logs = [folder / "out", folder / "err"]
        self.root.mkdir(parents=True)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_OUTER)}
        self.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(NODE_PROGRAMS), os.environ["PATH"]])
        self.env.update(PYTHONDONTWRITEBYTECODE="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", TMPDIR=str(folder))
        if sample:
            text = (Path(__file__).parent / "projects" / f"{sample}.txt").read_text()
            pieces = re.split(r"^-- (.*) --\n", text, flags=re.MULTILINE)[1:]
            self.write(dict(zip(pieces[::2], pieces[1::2])))

    def needs(self, *programs):
        for program in programs:
            if not shutil.which(program, path=self.env["PATH"]):
                pytest.skip(f"needs {program}, which .ci/run installs")
        return self

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def run(self, command, reports=(), **variables):
        env = {**self.env, **variables}
        env.update(test_reports.variables(self.scratch, env))
        with open(self.logs[0], "wb") as out, open(self.logs[1], "wb") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self.exit_code = subprocess.call(["sh", "-c", command], cwd=self.root, env=env, timeout=600, **streams)
        return self.read(reports)

    def pretend(self, out="", err="", files=(), reports=()):
        """As if a command had printed this, and written these files."""
        test_reports.variables(self.scratch, {})
        self.write(dict(files))
        for log, text in zip(self.logs, (out, err)):
            log.write_bytes(text.encode())
        return self.read(reports)

    def read(self, reports=()):
        return test_reports.read(self.scratch, str(self.root), [str(log) for log in self.logs], reports)

    @property
    def output(self):
        return "".join(log.read_text(errors="replace") for log in self.logs)

    @property
    def files(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file())


def results(report, without=""):
    """Its tests as sorted lines of a status and a name."""
    return sorted(f"{case.status} {case.name.replace(without, '')}" for case in report.cases)


def lines(text):
    return sorted(line.strip() for line in text.strip().splitlines())


def found(report, name):
    return sorted(case.name for case in test_reports.find(report, name))
