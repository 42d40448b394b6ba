"""The rules that keep the package simple and quick, held by its imports."""

import ast
import subprocess
import sys

import pytest

from harness import CHECKOUT

PACKAGE = CHECKOUT / "maestroctl"
LAYERS = ["errors", "wording", "record", "syntax", "core", "system", "features", "verbs", "headless", "packs"]
LAYERS += ["frontends", "api", "__main__"]
CORE = LAYERS[: LAYERS.index("system")]
PURE = {"__future__", "_collections_abc", "_json", "bisect", "collections", "difflib", "functools", "hashlib"}
PURE |= {"heapq", "itertools", "json", "math", "posixpath", "re", "typing", "typing_extensions", "xml", "zlib"}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def layer_of(path):
    return path.relative_to(PACKAGE).with_suffix("").parts[0]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_go_one_way():
    upward = [
        (path.name, ".".join(name))
        for path in MODULES
        for name in imports_of(path)
        if name[0] == "maestroctl" and name[1] in LAYERS[LAYERS.index(layer_of(path)) + 1 :]
    ]
    assert upward == []


def test_the_core_touches_no_file_clock_process_or_random_source():
    core = [path for path in MODULES if layer_of(path) in CORE]
    assert {name[0] for path in core for name in imports_of(path)} - {"maestroctl"} <= PURE
    names = (node for path in core for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    called = {node.func.id for node in names if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    assert not called & {"open", "print", "input", "__import__"}


def loaded_by(repo, program):
    script = f"import sys; sys.path[0] = {str(CHECKOUT)!r}; {program}; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=repo.root, capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


@pytest.mark.parametrize(
    ("call", "allowed", "spared"),
    [
        (["next"], {"_json", "fcntl", "zlib"}, {"maestroctl.core.run.engine", "maestroctl.syntax.condition"}),
        (
            ["complete", "--step", "a", "--outputs", "{}"],
            {"_json", "fcntl", "zlib"},
            {"maestroctl.core.run.transitions.branches"},
        ),
    ],
    ids=["next", "complete"],
)
def test_the_two_common_calls_import_little(repo, call, allowed, spared):
    """Imports are most of a call's time, and unlike time they can be asserted."""
    repo.start("nodes: [{id: a, instruction: x, next: b}, {id: b, instruction: y}]")
    floor = loaded_by(repo, "import __future__, os, time")
    loaded = loaded_by(
        repo, f"from maestroctl.frontends.cli.main import main; assert main({[*call, '--slug', 's']}) == 0"
    )
    ours = {name for name in loaded if name.startswith("maestroctl")}
    assert loaded - floor - ours == allowed
    slow_path = {"maestroctl.syntax.yaml", "maestroctl.core.workflow.compile", "maestroctl.system.processes"}
    assert not ours & (slow_path | spared)
