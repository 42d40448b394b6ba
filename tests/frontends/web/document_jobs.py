"""The builder's document model, run by Node, and the files that it is tried on."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import shipped
from maestroctl.syntax import yaml
from maestroctl.syntax.values import is_number, spells

SEEDS = int(os.environ.get("MAESTRO_SEEDS", "20"))  # the samples grow with it; 1000 makes a long run
HERE = Path(__file__).parent
SHIPPED = {file.name: file.read_text("utf-8") for file in shipped("workflows/*.yaml")}
WORKFLOWS = {name: text for name, text in SHIPPED.items() if not name.endswith(".test.yaml")}
STYLES = (HERE / "document_styles.yaml").read_text("utf-8")


def sample(files):
    """One for each two seeds, and so all of them in a long run."""
    names = random.Random(1).sample(sorted(files), min(SEEDS // 2, len(files)))
    return {name: files[name] for name in names}


def node(*args, stdin=""):
    if not shutil.which("node"):
        pytest.skip("needs node")
    done = subprocess.run(["node", *args], input=stdin, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def chains(jobs):
    """For each (text, calls), the answers. An edit gives its file's text, on which the next call works."""
    return json.loads(node(HERE / "document_bridge.mjs", stdin=json.dumps(list(jobs))))


def each(jobs):
    """For each (text, call), the answer."""
    return [answer for (answer,) in chains((text, [call]) for text, call in jobs)]


def data_of(tree):
    """What the engine reads where any value may stand: a number that would lose its spelling is text."""
    if isinstance(tree, yaml.Mapping):
        return {name: data_of(value) for name, value in tree.values.items()}
    if isinstance(tree, yaml.Sequence):
        return [data_of(item) for item in tree.items]
    return tree.text if is_number(tree.value) and not spells(tree.text, tree.value) else tree.value


def typed(value):
    """For comparing: true is not 1, but JavaScript has only one kind of number."""
    if isinstance(value, dict):
        return {name: typed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return ("number", float(value)) if is_number(value) else value


def paths_in(value, path=()):
    yield path, value
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from paths_in(item, (*path, key))
