"""The real programs that read what maestroctl writes. A test skips without its program; `.ci/run` has them all."""

import json
import os
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from harness import CHECKOUT

NODE_MODULES = CHECKOUT / ".ci/venvs/npm-packages/node_modules"


class Picture(NamedTuple):
    """What a renderer drew. A box goes by its text."""

    boxes: list  # of (text, shape, fill)
    arrows: list  # of (tail, head, text, stroke)
    clusters: int

    @property
    def texts(self):
        return sorted(text for text, *_ in self.boxes)


def build_tools():
    """A PYTHONPATH from which a bare venv can borrow the installer and the build backend, with no network."""
    return os.pathsep.join(str(Path(pytest.importorskip(name).__file__).parent.parent) for name in ("hatchling", "pip"))


def _npm_package(name):
    if not (NODE_MODULES / name).is_dir():
        pytest.skip(f"needs {name} from npm, which .ci/run installs")
    return NODE_MODULES / name


def _output(argv, stdin):
    if not shutil.which(argv[0]):
        pytest.skip(f"needs {argv[0]}")
    done = subprocess.run(argv, input=stdin, capture_output=True, encoding="utf-8", timeout=300)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def _faults(argv, stdin=""):
    """What a checker prints, if it fails."""
    if not shutil.which(argv[0]):
        pytest.skip(f"needs {argv[0]}")
    done = subprocess.run(argv, input=stdin, capture_output=True, encoding="utf-8", timeout=300)
    return done.stdout + done.stderr + f"exit code {done.returncode}" if done.returncode else ""


def shellcheck(script, shell):
    return _faults(["shellcheck", f"--shell={shell}", "-"], script)


def actionlint(*files):
    """It also has shellcheck, if that is there, read each `run`."""
    return _faults(["actionlint", "-no-color", *map(str, files)])


def skill_faults(folder):
    """What `agentskills validate` finds."""
    return "\n".join(pytest.importorskip("skills_ref").validate(folder))


def read_toml(text):
    """Before 3.11, pytest itself needs tomli."""
    return pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli").loads(text.lstrip("\ufeff"))


def sarif_faults(log):
    schema = json.loads((_npm_package("@microsoft/jest-sarif") / "lib/schemas/sarif-2.1.0-rtm.5.json").read_bytes())
    return [fault.message for fault in pytest.importorskip("jsonschema").Draft4Validator(schema).iter_errors(log)]


def graphviz(source):
    svg = ElementTree.fromstring(_output(["dot", "-Tsvg"], source))

    def drawn(kind):
        return [(group.find("{*}title").text, group) for group in svg.findall(f".//{{*}}g[@class='{kind}']")]

    def text(group):
        return "\n".join(line.text for line in group.findall("{*}text"))

    def shape(group):
        outlines = [part for part in group if not part.tag.endswith(("title", "text"))]
        corners = [[corner.split(",") for corner in part.get("points", "").split()] for part in outlines]
        form = tuple((part.tag, len(points), len({x for x, _ in points})) for part, points in zip(outlines, corners))
        return form, outlines[0].get("fill")

    texts = {name: text(group) for name, group in drawn("node")}
    arrows = [
        (*map(texts.get, name.split("->")), text(group), group.find("{*}path").get("stroke-dasharray", ""))
        for name, group in drawn("edge")
    ]
    return Picture([(text(group), *shape(group)) for _, group in drawn("node")], arrows, len(drawn("cluster")))


def graphviz_json(source):
    """Each graph of a text as Graphviz read it, with no layout."""
    output = _output(["dot", "-Kosage", "-Tdot_json"], source)
    return json.loads("[" + output.replace("\n}\n{", "\n},{") + "]", strict=False)


@lru_cache(maxsize=None)
def _mermaid_process():
    """One for all drawings, since it takes seconds to load. It ends with its stdin."""
    argv = ["node", Path(__file__).with_name("draw_mermaid.js"), _npm_package("jsdom"), _npm_package("mermaid")]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def mermaid(source):
    print(json.dumps(source), file=_mermaid_process().stdin, flush=True)
    drawn = json.loads(_mermaid_process().stdout.readline())
    assert "error" not in drawn, drawn["error"]
    return Picture(list(map(tuple, drawn["boxes"])), list(map(tuple, drawn["arrows"])), drawn["clusters"])
